//! The block primitives, in kernels of a caller's own.

use upsweep::{BlockShader, Error, Gpu, GpuError, wgpu};
use upsweep_gpu::plan::emulation::Emulation;
use upsweep_gpu::plan::tuning::PORTABLE;
use upsweep_gpu::plan::{Subgroups, Tuning};

use crate::harness::on_gpu::gpus;
use crate::inputs::Pattern;

/// Dispatches a shader whose bindings are `buffers`.
pub fn run(gpu: &Gpu, shader: &BlockShader, buffers: &[&wgpu::Buffer], workgroups: usize) {
    let pipeline = gpu.device().create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: None,
        module: shader.module(),
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let entries = (0..).zip(buffers).map(|(binding, buffer)| wgpu::BindGroupEntry {
        binding,
        resource: buffer.as_entire_binding(),
    });
    let bindings = gpu.device().create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &Vec::from_iter(entries),
    });
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &bindings, &[]);
    pass.dispatch_workgroups(workgroups as u32, 1, 1);
    drop(pass);
    gpu.queue().submit([encoder.finish()]);
}

/// Each path with one workgroup size, and emulated subgroups too. A workgroup of 96 does not fill subgroups of 64.
fn shapes() -> Vec<(String, Gpu, usize)> {
    let real = gpus().zip([256, 32, 96].into_iter().cycle());
    let real = real.map(|((path, gpu), workgroup)| (path.name.to_string(), gpu.clone(), workgroup));
    let emulated = [(4, 64), (32, 256), (64, 96), (128, 256)].map(|(lanes, workgroup)| {
        let subgroups = Subgroups::Emulated(Emulation { lanes, fault: None });
        (
            format!("{lanes} lanes"),
            Tuning { subgroups, ..PORTABLE }.apply(gpus().next().unwrap().1),
            workgroup,
        )
    });
    real.chain(emulated).collect()
}

/// Composing maps x -> a x + b does not commute, so any change of order shows.
const AFFINE: &str = "
    alias Value = vec2<u32>;
    fn identity() -> Value { return vec2(1u, 0u); }
    fn combine(earlier: Value, later: Value) -> Value { return later.x * earlier + vec2(0u, later.y); }";

fn compose([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
    [c.wrapping_mul(a), c.wrapping_mul(b).wrapping_add(d)]
}

fn maps(len: usize) -> Vec<[u32; 2]> {
    Pattern::AnyBits.make::<u32>(2 * len, 5).chunks(2).map(|pair| [pair[0] | 1, pair[1]]).collect()
}

fn exclusive_scan(maps: &[[u32; 2]]) -> Vec<[u32; 2]> {
    maps.iter()
        .scan([1, 0], |so_far, &map| Some(std::mem::replace(so_far, compose(*so_far, map))))
        .collect()
}

#[test]
fn a_workgroup_scans_and_reduces_in_order() {
    let source = format!(
        "import upsweep_gpu::block::{{reduce::block_reduce, scan::block_scan, thread::{{WORKGROUP, thread}}}};
        {AFFINE}
        @group(0) @binding(0) var<storage, read> input: array<Value>;
        @group(0) @binding(1) var<storage, read_write> output: array<array<Value, 3>>;
        fn main(group: u32) {{
            let index = group * WORKGROUP + thread;
            let scanned = block_scan(input[index]);
            output[index] = array(scanned.exclusive, scanned.aggregate, block_reduce(input[index]));
        }}"
    );
    for (name, gpu, workgroup) in shapes() {
        let shader = BlockShader::builder(&source).workgroup(workgroup as u32).build(&gpu).unwrap();
        let input = maps(3 * workgroup);
        let output = gpu.upload(&vec![0_u32; 6 * input.len()]).unwrap();
        run(&gpu, &shader, &[&gpu.upload(&input).unwrap(), &output], 3);
        let expected = input.chunks(workgroup).flat_map(|tile| {
            let all = tile.iter().copied().reduce(compose).unwrap();
            exclusive_scan(tile).into_iter().map(move |before| [before, all, all])
        });
        assert!(
            gpu.download::<[[u32; 2]; 3]>(&output).unwrap() == Vec::from_iter(expected),
            "{name}"
        );
    }
}

#[test]
fn a_workgroup_ranks_and_sorts_stably() {
    let source = "
        import upsweep_gpu::block::radix_rank::{RADIX, block_rank, warp_striped_index};
        import upsweep_gpu::block::{sort::block_sort, thread::{ITEMS, TILE}};
        @group(0) @binding(0) var<storage, read> input: array<u32>;
        @group(0) @binding(1) var<storage, read_write> output: array<array<u32, 3>>;
        fn main(group: u32) {
            var keys: array<u32, ITEMS>;
            var values: array<u32, ITEMS>;
            var digits: array<u32, ITEMS>;
            for (var item = 0u; item < ITEMS; item++) {
                values[item] = warp_striped_index(item);
                keys[item] = input[group * TILE + values[item]];
                digits[item] = keys[item] % 32u;
            }
            let ranks = block_rank(digits);
            block_sort(&keys, &values, 9u);
            for (var item = 0u; item < ITEMS; item++) {
                output[group * TILE + warp_striped_index(item)] = array(ranks[item], keys[item], values[item]);
            }
        }";
    for ((name, gpu, workgroup), items) in shapes().into_iter().zip([3, 1, 8].into_iter().cycle()) {
        let builder = BlockShader::builder(source).workgroup(workgroup as u32).items(items as u32);
        let (shader, tile) = (builder.build(&gpu).unwrap(), workgroup * items);
        let input = [Pattern::AnyBits.make::<u32>(tile, 3), vec![7; tile]].concat();
        let output = gpu.upload(&vec![0_u32; 3 * input.len()]).unwrap();
        run(&gpu, &shader, &[&gpu.upload(&input).unwrap(), &output], 2);
        for (keys, found) in
            input.chunks(tile).zip(gpu.download::<[u32; 3]>(&output).unwrap().chunks(tile))
        {
            let order = |modulus: u32| {
                let mut order = Vec::from_iter(0..tile);
                order.sort_by_key(|&at| keys[at] % modulus);
                order
            };
            assert!(
                order(32).into_iter().zip(0..).all(|(at, rank)| found[at][0] == rank),
                "{name}"
            );
            assert!(
                order(512)
                    .into_iter()
                    .zip(found)
                    .all(|(at, found)| found[1..] == [keys[at], at as u32]),
                "{name}"
            );
        }
    }
}

#[test]
fn a_look_back_joins_tiles_and_its_state_needs_no_clearing() {
    let source = format!(
        "import upsweep_gpu::block::look_back::{{claim_tile, look_back, publish_aggregate}};
        import upsweep_gpu::block::{{reduce::block_reduce, scan::block_scan, thread::{{WORKGROUP, thread}}}};
        {AFFINE}
        const EXACT = true;
        const STATUS_WORDS = 4u;
        fn to_status(value: Value) -> array<u32, 4> {{
            return array(value.x & 0xffffu, value.x >> 16u, value.y & 0xffffu, value.y >> 16u);
        }}
        fn from_status(words: array<u32, 4>) -> Value {{
            return vec2(words[0] | (words[1] << 16u), words[2] | (words[3] << 16u));
        }}
        @group(0) @binding(0) var<storage, read> input: array<Value>;
        @group(0) @binding(1) var<storage, read_write> output: array<Value>;
        @group(0) @binding(2) var<storage, read_write> tile_state: array<atomic<u32>>;
        fn tile_aggregate(tile: u32) -> Value {{ return block_reduce(input[tile * WORKGROUP + thread]); }}
        fn main(group: u32) {{
            let tile = claim_tile();
            let scanned = block_scan(input[tile * WORKGROUP + thread]);
            publish_aggregate(tile, scanned.aggregate);
            output[tile * WORKGROUP + thread] = combine(look_back(tile, scanned.aggregate), scanned.exclusive);
        }}"
    );
    for (name, gpu, workgroup) in shapes() {
        let shader = BlockShader::builder(&source).workgroup(workgroup as u32).build(&gpu).unwrap();
        let state = shader.tile_state(17).unwrap();
        for (tiles, skipped) in [17, 1, 3, 16, 17].into_iter().zip(0..) {
            let input = &maps(tiles * workgroup + skipped)[skipped..];
            let output = gpu.upload(input).unwrap();
            run(&gpu, &shader, &[&gpu.upload(input).unwrap(), &output, &state], tiles);
            assert!(
                gpu.download::<[u32; 2]>(&output).unwrap() == exclusive_scan(input),
                "{name}: {tiles} tiles"
            );
        }
    }
}

#[test]
fn a_mistake_names_its_line() {
    let gpu = gpus().next().unwrap().1;
    let scan = "import upsweep_gpu::block::scan::block_scan;";
    for (source, line, words) in [
        (
            "\nimport upsweep_gpu::block::scan::block_scam;\nfn main(group: u32) { block_scam(1u); }",
            2,
            "block_scam",
        ),
        ("\n\nimport nowhere::thing;\nfn main(group: u32) { thing(); }", 3, "nowhere"),
        ("fn main(group: u32) {\n\n    let a: u32 = 1.5;\n}", 3, "u32"),
        ("fn main(group: u32) {\n    missing();\n}", 2, "missing"),
        ("fn other() {}", 1, "main"),
        (&format!("{scan}\nfn main(group: u32) {{ block_scan(1u); }}"), 1, "kernel"),
    ] {
        let outcome = BlockShader::builder(source).build(gpu).map(drop);
        let Err(Error::Gpu(GpuError::Snippet { line: found, message, .. })) = &outcome else {
            panic!("{source}: {outcome:?}")
        };
        assert!(*found == line && message.contains(words), "{source}: line {found}: {message}");
    }
}

#[test]
fn shapes_that_cannot_work_are_refused() {
    let gpu = &Tuning::as_in_a_browser(gpus().last().unwrap().1);
    let builder = || BlockShader::builder("fn main(group: u32) {}");
    for (builder, words) in [
        (builder().workgroup(0), "workgroup"),
        (builder().workgroup(48), "multiple of 32"),
        (builder().workgroup(2048), "1,024"),
        (builder().items(0), "items"),
        (builder().items(33), "items"),
    ] {
        let error = builder.build(gpu).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
    assert!(builder().build(gpu).unwrap().tile_state(usize::MAX).is_err());
}
