//! A whole frame with no read-back: cull a million particles, compact them, sort them by depth, and draw them
//! indirectly. The host never learns how many are visible. It writes `particles.png`.

use std::error::Error;

use upsweep::wgpu::{self, BufferUsages, TextureFormat, TextureUsages};
use upsweep::{Condition, Gather, Gpu, Indirect, IndirectArgs, Len, SelectWith, Slice, Sort};

const COUNT: usize = 1_000_000;
const SIDE: u32 = 512;

const IN_VIEW: &str = "
    struct Camera { near: f32, far: f32 }
    fn keep(particle: vec4f, index: u32, camera: Camera) -> bool {
        return camera.near < particle.z && particle.z < camera.far && all(abs(particle.xy) < particle.zz);
    }";

/// x, y, depth and size, along a spiral that the camera looks down.
fn particle(index: usize) -> [f32; 4] {
    let random = |salt: u32| {
        ((index as u32 ^ salt)
            .wrapping_mul(0x9e37_79b9)
            .rotate_left(salt)
            .wrapping_mul(0x85eb_ca6b)
            >> 8) as f32
            / 16_777_216.0
    };
    let (depth, radius) = (40.0 * random(7) - 10.0, 0.6 + 0.3 * random(13));
    let (sine, cosine) = (9.0 * depth + random(19)).sin_cos();
    [radius * cosine, radius * sine, depth, 0.012]
}

fn buffer(gpu: &Gpu, bytes: usize, usage: BufferUsages) -> wgpu::Buffer {
    let usage = usage | BufferUsages::STORAGE;
    gpu.device().create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: bytes as u64,
        usage,
        mapped_at_creation: false,
    })
}

fn render() -> Result<Vec<u8>, Box<dyn Error>> {
    let (gpu, all) = (Gpu::new()?, (0..COUNT).map(particle).collect::<Vec<_>>());
    let (particles, camera) = (gpu.upload(&all)?, gpu.upload(&[1.0_f32, 3.0])?);
    let all_depths = gpu.upload(&all.iter().map(|particle| particle[2]).collect::<Vec<_>>())?;
    let [ids, depths, visible] =
        [COUNT, COUNT, 1].map(|words| buffer(&gpu, 4 * words, BufferUsages::empty()));
    let (draw, pixels) = (
        buffer(&gpu, 16, BufferUsages::INDIRECT),
        gpu.upload(&vec![0_u32; (SIDE * SIDE) as usize])?,
    );

    // Once: plans compile their kernels and allocate their scratch.
    let cull = SelectWith::<[f32; 4]>::builder(Condition::from_wgsl(IN_VIEW).arguments(&camera))
        .capacity(COUNT)
        .build(&gpu)?;
    let gather = Gather::<f32>::builder().capacity(COUNT).build(&gpu)?;
    let sort = Sort::<f32>::builder().values::<u32>().descending().capacity(COUNT).build(&gpu)?;
    let arguments = IndirectArgs::builder().capacity(COUNT).build(&gpu)?;
    let painter = Painter::new(&gpu, [&particles, &ids]);

    // Each frame: the count that the cull leaves is the length of all that follows.
    let (mut encoder, len) = (
        gpu.device().create_command_encoder(&Default::default()),
        Len::OnGpu(Slice::new(&visible)),
    );
    cull.record_indices(&mut encoder, &particles, &ids, &visible, Len::All)?;
    gather.record(&mut encoder, &all_depths, &ids, &depths, len)?;
    sort.record(&mut encoder, &depths, &ids, len)?;
    arguments.record(&mut encoder, &visible, Indirect::DrawInstances { vertices: 4 }, &draw)?;
    painter.draw(&mut encoder, &draw, &pixels);
    gpu.queue().submit([encoder.finish()]);
    Ok(gpu.download(&pixels)?)
}

/// Plain wgpu: an off-screen target, and a pipeline that blends from back to front.
struct Painter {
    target: wgpu::Texture,
    pipeline: wgpu::RenderPipeline,
    buffers: wgpu::BindGroup,
}

impl Painter {
    fn new(gpu: &Gpu, buffers: [&wgpu::Buffer; 2]) -> Self {
        let (device, format) = (gpu.device(), TextureFormat::Rgba8Unorm);
        let module = &device.create_shader_module(wgpu::include_wgsl!("03_particles.wgsl"));
        let targets = &[Some(wgpu::ColorTargetState {
            blend: Some(wgpu::BlendState::ALPHA_BLENDING),
            ..format.into()
        })];
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets,
            }),
            primitive: wgpu::PrimitiveState {
                topology: wgpu::PrimitiveTopology::TriangleStrip,
                ..Default::default()
            },
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let entries = &[0, 1].map(|slot| wgpu::BindGroupEntry {
            binding: slot as u32,
            resource: buffers[slot].as_entire_binding(),
        });
        let target = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
            view_formats: &[],
            #[cfg(feature = "wgpu-31")]
            texture_binding_view_dimension: None,
        });
        let buffers = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries,
        });
        Self { target, pipeline, buffers }
    }

    fn draw(&self, encoder: &mut wgpu::CommandEncoder, draw: &wgpu::Buffer, pixels: &wgpu::Buffer) {
        let view = &self.target.create_view(&Default::default());
        let ops = wgpu::Operations {
            load: wgpu::LoadOp::Clear(wgpu::Color::BLACK),
            store: wgpu::StoreOp::Store,
        };
        let color_attachments = &[Some(wgpu::RenderPassColorAttachment {
            view,
            depth_slice: None,
            resolve_target: None,
            ops,
        })];
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments,
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.buffers, &[]);
        pass.draw_indirect(draw, 0);
        drop(pass);
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(4 * SIDE), ..Default::default() };
        encoder.copy_texture_to_buffer(
            self.target.as_image_copy(),
            wgpu::TexelCopyBufferInfo { buffer: pixels, layout },
            self.target.size(),
        );
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut file = png::Encoder::new(std::fs::File::create("particles.png")?, SIDE, SIDE);
    file.set_color(png::ColorType::Rgba);
    Ok(file.write_header()?.write_image_data(&render()?)?)
}

#[test]
fn near_particles_are_red_and_outside_far_ones_that_are_blue() {
    let pixels = render().unwrap();
    let sum = |columns: std::ops::Range<usize>, channel: usize| {
        columns.map(|x| u32::from(pixels[4 * (256 * 512 + x) + channel])).sum::<u32>()
    };
    assert!(sum(380..500, 0) > 2 * sum(380..500, 2) && sum(300..330, 2) > sum(300..330, 0));
    assert_eq!(sum(220..290, 1), 0);
}
