//! The frame. All splats are sorted by depth once, so a stable sort of their tiles needs only the tiles' few bits.

use upsweep::wgpu::{self, Buffer, BufferUsages, ComputePass};
use upsweep::{
    Arguments, Expand, Gpu, Indirect, IndirectArgs, Len, Recording, Result, Search, SharedScratch,
    Slice, SortBy,
};

use crate::scene::{Camera, Splat};

const SHARED: &str = include_str!("camera.wgsl");

const BY_DEPTH: &str = "
    fn key(splat: Splat) -> f32 { return splat.position.z - camera.position.z; }
    fn keep(splat: Splat) -> bool {
        // The margin keeps splats that reach into the picture from outside it.
        let aside = abs(splat.position.xy - camera.position.xy) * camera.focal;
        return key(splat) > 0.01 && all(aside < 0.65 * vec2f(camera.size) * key(splat));
    }";

const BY_TILE: &str = "
    @group(1) @binding(1) var<storage, read> footprints: array<Footprint>;
    fn key(pair: vec2u) -> u32 {
        let columns = footprints[pair.x].columns;
        let tile = footprints[pair.x].first_tile + vec2(pair.y % columns, pair.y / columns);
        return tile.y * camera.tiles.x + tile.x;
    }";

/// The stages of a frame, and whether each is upsweep's.
pub const STAGES: [(&str, bool); 4] = [
    ("cull and sort by depth", true),
    ("project", false),
    ("expand, sort by tile, find ranges", true),
    ("blend", false),
];

pub struct Renderer {
    gpu: Gpu,
    tiles: [u32; 2],
    by_depth: SortBy<Splat, f32>,
    dispatch: IndirectArgs,
    expand: Expand,
    by_tile: SortBy<[u32; 2], u32>,
    search: Search<u32>,
    project: wgpu::ComputePipeline,
    blend: wgpu::ComputePipeline,

    camera: Buffer,
    splats: Buffer,
    near_first: Buffer,
    visible: Buffer,
    workgroups: Buffer,
    footprints: Buffer,
    tile_counts: Buffer,
    pairs: Pairs,
    tile_starts: Buffer,
    /// The number of pairs that a frame needed, if they did not fit.
    overflow: Buffer,
    pub pixels: Buffer,
}

/// The buffers with an element for each pair of a splat and a tile. Only the GPU knows how many those are.
struct Pairs {
    listed: Buffer,
    listed_count: Buffer,
    tiles: Buffer,
    by_tile: Buffer,
    sorted_count: Buffer,
}

fn buffer(gpu: &Gpu, words: usize, usage: BufferUsages) -> Buffer {
    let (size, usage) = (4 * words as u64, usage | BufferUsages::STORAGE | BufferUsages::COPY_SRC);
    gpu.device().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    })
}

impl Pairs {
    fn new(gpu: &Gpu, capacity: usize) -> Self {
        let [listed, tiles, by_tile, listed_count, sorted_count] =
            [2 * capacity, capacity, capacity, 1, 1]
                .map(|words| buffer(gpu, words, BufferUsages::empty()));
        Self { listed, listed_count, tiles, by_tile, sorted_count }
    }
}

impl Renderer {
    /// For cameras of the same size as this one.
    pub fn new(gpu: &Gpu, splats: &[Splat], Camera { size, tiles, .. }: Camera) -> Result<Self> {
        let (count, tile_count) = (splats.len(), tiles[0] * tiles[1]);
        let [near_first, visible, footprints, tile_counts, tile_starts, overflow, pixels] =
            [count, 1, 12 * count, count, tile_count as usize + 1, 1, (size[0] * size[1]) as usize]
                .map(|words| buffer(gpu, words, BufferUsages::empty()));
        let kernel = |source: &str| {
            let source = wgpu::ShaderSource::Wgsl(format!("{source}\n{SHARED}").into());
            gpu.device().create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: None,
                layout: None,
                module: &gpu
                    .device()
                    .create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source }),
                entry_point: None,
                compilation_options: Default::default(),
                cache: None,
            })
        };

        // The plans run one after another, so they can work in the same memory. There is room for one pair a splat at first.
        let (scratch, bits) = (SharedScratch::new(), 0..tile_count.ilog2() + 1);
        let by_depth = SortBy::builder(format!("{BY_DEPTH}\n{SHARED}")).label("splats by depth");
        let by_tile =
            SortBy::builder(format!("{BY_TILE}\n{SHARED}")).label("pairs by tile").bits(bits);
        let expand =
            Expand::builder().label("tiles of splats").item_capacity(count).overflow(&overflow);
        Ok(Self {
            gpu: gpu.clone(),
            tiles,
            by_depth: by_depth.scratch(&scratch).capacity(count).build(gpu)?,
            dispatch: IndirectArgs::new(gpu)?,
            expand: expand.scratch(&scratch).capacity(count).build(gpu)?,
            by_tile: by_tile.scratch(&scratch).capacity(count).build(gpu)?,
            search: Search::builder().label("ranges of tiles").capacity(count).build(gpu)?,
            project: kernel(include_str!("project.wgsl")),
            blend: kernel(include_str!("blend.wgsl")),
            camera: buffer(
                gpu,
                size_of::<Camera>() / 4,
                BufferUsages::UNIFORM | BufferUsages::COPY_DST,
            ),
            splats: gpu.upload(splats)?,
            near_first,
            visible,
            workgroups: buffer(gpu, 3, BufferUsages::INDIRECT),
            footprints,
            tile_counts,
            pairs: Pairs::new(gpu, count),
            tile_starts,
            overflow,
            pixels,
        })
    }

    /// Submits a frame, and reads nothing back. With `timestamps`, each stage writes two.
    pub fn render(&self, camera: Camera, timestamps: Option<&wgpu::QuerySet>) -> Result<()> {
        self.gpu.queue().write_buffer(&self.camera, 0, bytemuck::bytes_of(&camera));
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        // One pass would do for the whole frame. Each stage has its own only so that it can be timed.
        let stages = [Self::sort_by_depth, Self::project, Self::sort_by_tile, Self::blend];
        for (index, stage) in (0..).zip(stages) {
            let timestamp_writes = timestamps.map(|query_set| wgpu::ComputePassTimestampWrites {
                query_set,
                beginning_of_pass_write_index: Some(2 * index),
                end_of_pass_write_index: Some(2 * index + 1),
            });
            let label = Some(STAGES[index as usize].0);
            stage(
                self,
                &mut encoder
                    .begin_compute_pass(&wgpu::ComputePassDescriptor { label, timestamp_writes }),
            )?;
        }
        self.gpu.queue().submit([encoder.finish()]);
        Ok(())
    }

    /// Makes room if a frame has dropped its farthest pairs, and says whether it did. An engine would read the word a few
    /// frames late, and so never wait for it.
    pub fn grow(&mut self) -> Result<bool> {
        let needed = self.gpu.download::<u32>(&self.overflow)?[0] as usize;
        let is_short = needed > self.expand.capacity();
        if is_short {
            let capacity = needed + needed / 4;
            self.by_tile.reserve(capacity)?;
            self.expand.reserve(capacity)?;
            self.search.reserve(capacity)?;
            self.pairs = Pairs::new(&self.gpu, capacity);
        }
        Ok(is_short)
    }

    fn sort_by_depth(&self, pass: &mut ComputePass) -> Result<()> {
        let camera = Arguments::new().buffer("camera", &self.camera);
        let pass = &mut Recording::new(pass).arguments(&camera);
        self.by_depth.record(pass, &self.splats, &self.near_first, &self.visible, Len::All)?;
        self.dispatch.record(
            pass,
            &self.visible,
            Indirect::Dispatch { per_workgroup: 256 },
            &self.workgroups,
        )
    }

    fn project(&self, pass: &mut ComputePass) -> Result<()> {
        let buffers =
            [&self.splats, &self.near_first, &self.visible, &self.footprints, &self.tile_counts];
        self.bind(pass, &self.project, &buffers);
        pass.dispatch_workgroups_indirect(&self.workgroups, 0);
        Ok(())
    }

    fn sort_by_tile(&self, pass: &mut ComputePass) -> Result<()> {
        let Pairs { listed, listed_count, tiles, by_tile, sorted_count } = &self.pairs;
        let arguments =
            Arguments::new().buffer("camera", &self.camera).buffer("footprints", &self.footprints);
        let (pass, len) = (&mut Recording::new(pass).arguments(&arguments), |count| {
            Len::OnGpu(Slice::new(count))
        });
        self.expand.record(pass, &self.tile_counts, listed, listed_count, len(&self.visible))?;
        self.by_tile.record_with_keys(
            pass,
            listed,
            (tiles, by_tile),
            sorted_count,
            len(listed_count),
        )?;
        self.search.record_starts(pass, tiles, &self.tile_starts, len(sorted_count))
    }

    fn blend(&self, pass: &mut ComputePass) -> Result<()> {
        let buffers = [
            &self.footprints,
            &self.pairs.listed,
            &self.pairs.by_tile,
            &self.tile_starts,
            &self.pixels,
        ];
        self.bind(pass, &self.blend, &buffers);
        pass.dispatch_workgroups(self.tiles[0], self.tiles[1], 1);
        Ok(())
    }

    /// Sets one of this example's own kernels, with its buffers and the camera.
    fn bind(&self, pass: &mut ComputePass, pipeline: &wgpu::ComputePipeline, buffers: &[&Buffer]) {
        pass.set_pipeline(pipeline);
        for (group, buffers) in (0..).zip([buffers, &[&self.camera]]) {
            let entries = (0..).zip(buffers).map(|(binding, buffer)| wgpu::BindGroupEntry {
                binding,
                resource: buffer.as_entire_binding(),
            });
            let entries = &Vec::from_iter(entries);
            let layout = &pipeline.get_bind_group_layout(group);
            let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries };
            pass.set_bind_group(group, &self.gpu.device().create_bind_group(&descriptor), &[]);
        }
    }
}
