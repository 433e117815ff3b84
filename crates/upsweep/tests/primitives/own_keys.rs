//! Sorts by the caller's keys, the variables of a snippet, expansion, and where keys start.

use upsweep::wgpu::util::{BufferInitDescriptor, DeviceExt};
use upsweep::wgpu::{Buffer, BufferUsages};
use upsweep::*;

use crate::harness::on_gpu::gpus;
use crate::inputs::{Pattern, compare, hash};
use crate::recording::{CAPACITY, Placed, SLICE_LEN, record_many, record_many_once, submit};
use crate::sort::stable_order;

fn uniform(gpu: &Gpu, words: &[u32]) -> Buffer {
    let (contents, usage) = (bytemuck::cast_slice(words), BufferUsages::UNIFORM);
    gpu.device().create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
}

const CULLED: &str = "
    @group(1) @binding(0) var<uniform> modulus: u32;
    @group(1) @binding(3) var<storage, read> depths: array<f32>;
    fn keep(id: u32, index: u32) -> bool { return (id ^ index) % modulus != 0u; }
    fn key(id: u32) -> f32 { return depths[id % arrayLength(&depths)]; }";

#[test]
fn each_recording_culls_and_sorts_by_its_own_arguments() {
    let build =
        |gpu: &Gpu| SortBy::<u32, f32>::builder(CULLED).descending().capacity(CAPACITY).build(gpu);
    let depths = Pattern::Moderate.make::<f32>(1_000, 1);
    record_many(build, |plan, turn| {
        let (records, ids) = turn.input::<u32>(Pattern::AnyBits);
        let shared = Arguments::new().buffer("depths", &turn.gpu.upload(&depths).unwrap());
        let given = [
            (3, shared.clone().buffer("modulus", &uniform(turn.gpu, &[3]))),
            (50, shared.clone().bytes("modulus", &50_u32.to_ne_bytes())),
            (1, shared.bytes("modulus", &1_u32.to_ne_bytes()).bytes("unused", &[])),
        ];
        let outputs = given.map(|(modulus, arguments)| {
            let (indices, count) = (turn.output::<u32>(SLICE_LEN), turn.output::<u32>(1));
            let mut recording = Recording::new(&mut *turn.encoder).arguments(&arguments);
            plan.record(&mut recording, records.slice(), indices.slice(), count.slice(), turn.len)
                .unwrap();
            let mut order = stable_order(&ids, |a, b| {
                compare(depths[b as usize % 1_000], depths[a as usize % 1_000])
            });
            order.retain(|&at| !(ids[at] ^ at as u32).is_multiple_of(modulus));
            (indices, count, Vec::from_iter(order.into_iter().map(|at| at as u32)))
        });
        Box::new(move |path| {
            for (indices, count, order) in outputs {
                indices.expect(path, &order);
                count.expect(path, &[order.len() as u32]);
            }
        })
    });
}

#[test]
fn wide_keys_of_all_records_are_sorted_and_their_ranges_found() {
    let build = |gpu: &Gpu| {
        let wgsl =
            "fn key(word: u32, index: u32) -> vec2u { return vec2(word, index % 37u * 3u); }";
        let search = |bits| Search::<u64>::builder().bits(bits).capacity(CAPACITY).build(gpu);
        let sort = SortBy::<u32, u64>::builder(wgsl).bits(0..39).capacity(CAPACITY).build(gpu)?;
        Ok((sort, [(32, search(32..39)?), (30, search(30..39)?)]))
    };
    record_many_once(build, |(sort, searches), turn| {
        let (records, words) = turn.input::<u32>(Pattern::AnyBits);
        let (keys, indices, count) =
            (turn.output::<u64>(SLICE_LEN), turn.output::<u32>(SLICE_LEN), turn.output::<u32>(1));
        let outputs = (keys.slice(), indices.slice());
        sort.record_with_keys(turn.encoder, records.slice(), outputs, count.slice(), turn.len)
            .unwrap();
        // There are more starts than the first has values of its bits.
        let starts = searches.each_ref().map(|(shift, search)| {
            let starts = turn.output::<u32>(500);
            search
                .record_starts(
                    turn.encoder,
                    keys.slice(),
                    starts.slice(),
                    Len::OnGpu(count.slice()),
                )
                .unwrap();
            (*shift, starts)
        });
        Box::new(move |path| {
            let all = Vec::from_iter(
                words.iter().zip(0..).map(|(&word, at)| (at % 37 * 3) << 32 | u64::from(word)),
            );
            let order = stable_order(&all, |a, b| a.cmp(&b));
            keys.expect(path, &Vec::from_iter(order.iter().map(|&at| all[at])));
            indices.expect(path, &Vec::from_iter(order.iter().map(|&at| at as u32)));
            for (shift, starts) in starts {
                let below = |key| all.iter().filter(|&&own| own >> shift < key).count() as u32;
                starts.expect(path, &Vec::from_iter((0..500).map(below)));
            }
        })
    });
}

#[test]
fn records_of_320_bytes_are_keyed_and_reduced() {
    let (path, gpu) = gpus().next().unwrap();
    let words = Pattern::AnyBits.make::<u32>(80 * 300, 1);
    let records: &[[u32; 80]] = words.as_chunks().0;
    let wgsl = "
        struct Large { first: u32, rest: array<u32, 79> }
        fn key(own: Large) -> u32 { return own.first ^ own.rest[78]; }
        fn transform(own: Large) -> u32 { return key(own); }
        fn combine(a: u32, b: u32) -> u32 { return a + b; }";
    let sort = SortBy::<[u32; 80], u32>::builder(wgsl).capacity(300).build(gpu).unwrap();
    let sum = ReduceWith::builder(Operator::<[u32; 80], u32>::from_wgsl(wgsl, 0));
    let (sum, input) = (sum.capacity(300).build(gpu).unwrap(), gpu.upload(&words).unwrap());
    let [indices, count, total] = [300, 1, 1].map(|len| Placed::<u32>::blank(gpu, 1, len));
    submit(gpu, |encoder| {
        sort.record(encoder, &input, indices.slice(), count.slice(), Len::All)?;
        sum.record(encoder, &input, total.slice(), Len::All)
    });
    let keys = Vec::from_iter(records.iter().map(|own| own[0] ^ own[79]));
    indices.expect(
        path,
        &Vec::from_iter(stable_order(&keys, |a, b| a.cmp(&b)).into_iter().map(|at| at as u32)),
    );
    total.expect(path, &[keys.into_iter().fold(0, u32::wrapping_add)]);

    let error = SortBy::<[u32; 512], u32>::builder(wgsl).capacity(1).build(gpu).unwrap_err();
    assert!(error.to_string().contains("at most 1024 bytes, not 2048"), "{error}");
}

#[test]
fn scans_leave_room_for_the_arrays_that_the_docs_promise() {
    let (path, gpu) = gpus().next().unwrap();
    assert_eq!(gpu.device().limits().max_storage_buffers_per_shader_stage, 8);
    let names = ["a", "b", "c", "d"];
    let sum_of = |arrays: usize| {
        let declare =
            |(name, at)| format!("@group(1) @binding({at}) var<storage, read> {name}: array<u32>;");
        let (declared, terms) = (
            String::from_iter(names[..arrays].iter().zip(0..).map(declare)),
            names[..arrays].join("[id] + "),
        );
        let combine = "fn combine(x: u32, y: u32) -> u32 { return x + y; }";
        Operator::<u32>::from_wgsl(
            format!("{declared} {combine} fn transform(id: u32) -> u32 {{ return {terms}[id]; }}"),
            0,
        )
    };
    let scan = ScanWith::builder(sum_of(4)).capacity(3).build(gpu).unwrap();
    let segmented = SegmentedReduce::builder(sum_of(2)).capacity(3).build(gpu).unwrap();
    ReduceByKey::<u32, _>::builder(sum_of(2)).capacity(3).build(gpu).unwrap();
    let table = gpu.upload(&[1_u32, 10]).unwrap();
    let arguments = names.into_iter().fold(Arguments::new(), |all, name| all.buffer(name, &table));
    let (ids, offsets) = (gpu.upload(&[1_u32, 0, 1]).unwrap(), gpu.upload(&[0_u32, 1, 3]).unwrap());
    let [running, sums] = [3, 2].map(|len| Placed::<u32>::blank(gpu, 1, len));
    submit(gpu, |encoder| {
        let recording = &mut Recording::new(encoder).arguments(&arguments);
        scan.record(recording, &ids, running.slice(), Len::All)?;
        segmented.record(recording, &ids, &offsets, sums.slice(), Len::All)
    });
    running.expect(path, &[40, 44, 84]);
    sums.expect(path, &[20, 22]);
}

#[test]
fn a_missing_or_wrong_argument_is_named() {
    let (_, gpu) = gpus().next().unwrap();
    let plan = SortBy::<u32, f32>::builder(CULLED).descending().capacity(4).build(gpu).unwrap();
    let [records, indices, count, depths] = [(); 4].map(|()| gpu.upload(&[0_u32; 4]).unwrap());
    let right = || Arguments::new().buffer("depths", &depths).bytes("modulus", &[1; 4]);
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    for (arguments, cause) in [
        (Arguments::new().buffer("depths", &depths), "argument `modulus`: none was given"),
        (right().bytes("modulus", &[1; 3]), "argument `modulus`: it needs 4 to"),
        (right().buffer("modulus", &depths), "without the UNIFORM usage"),
        (right().buffer("depths", &records), "argument `depths`: its buffer also holds a slice"),
    ] {
        let mut recording = Recording::new(&mut encoder).arguments(&arguments);
        let error = plan.record(&mut recording, &records, &indices, &count, Len::All).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    // The refusals left the encoder valid.
    gpu.queue().submit([encoder.finish()]);

    for (wgsl, cause) in [
        ("fn keep(id: u32) -> bool { return true; }", "does not define `fn key`"),
        ("fn key(id: u32) -> vec2u { return vec2(id); }", "where the caller's type has 4"),
        (
            "fn key(id: u32, at: u32, scale: f32) -> f32 { return scale; }",
            "declare a variable in `@group(1)`",
        ),
        (
            "@group(0) @binding(0) var<uniform> a: f32; fn key(id: u32) -> f32 { return a; }",
            "in `@group(1)`",
        ),
        (
            "@group(1) @binding(0) var<storage, read_write> a: f32; fn key(id: u32) -> f32 { return a; }",
            "read-only",
        ),
    ] {
        let error = SortBy::<u32, f32>::builder(wgsl).capacity(4).build(gpu).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn uneven_items_are_expanded_in_order_as_far_as_there_is_room() {
    const ROOM: usize = 25_000;
    let build = |gpu: &Gpu| Expand::builder().item_capacity(CAPACITY).capacity(ROOM).build(gpu);
    // Most items have no output or one, and a few have thousands.
    let size = |at| match hash(1, at) % 4_000 {
        0 => 3_000,
        other => other as u32 % 2,
    };
    let sizes = Vec::from_iter((0..SLICE_LEN).map(size));
    record_many(build, |plan, turn| {
        let len = turn.input::<u32>(Pattern::Equal).1.len();
        let (input, output, count) = (
            Placed::new(turn.gpu, 3, &sizes),
            Placed::<u32>::blank(turn.gpu, 6, 2 * SLICE_LEN),
            turn.output::<u32>(1),
        );
        plan.record(turn.encoder, input.slice(), output.records(), count.slice(), turn.len)
            .unwrap();
        let all = sizes[..len]
            .iter()
            .zip(0..)
            .flat_map(|(&size, item)| (0..size).map(move |rank| [item, rank]));
        let all = Vec::from_iter(all);
        assert!(len < CAPACITY || all.len() > ROOM);
        Box::new(move |path| {
            output.expect(path, all[..all.len().min(ROOM)].as_flattened());
            count.expect(path, &[all.len() as u32]);
        })
    });
}
