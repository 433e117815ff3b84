//! What an engine needs of every plan: its own pass, labels, growth, shared scratch and no hitch.

use std::sync::Mutex;

use upsweep::wgpu::{self, DeviceDescriptor, Features};
use upsweep::*;
use upsweep_gpu::plan::{Shape, Tuning};
use upsweep_gpu::{bind_groups_made, compiled_kernels};

use crate::harness::on_gpu::gpus;
use crate::inputs::Pattern;
use crate::recording::submit;

fn keys(len: usize, seed: u64) -> (Vec<u32>, Vec<u32>) {
    let keys = Pattern::AnyBits.make::<u32>(len, seed);
    let mut sorted = keys.clone();
    sorted.sort();
    (keys, sorted)
}

/// A device of this test's own, so that no other test adds to its counts.
fn own_gpu(wanted: Features) -> Gpu {
    let adapter = Gpu::adapters().remove(0);
    let required_features = wanted & adapter.features();
    let descriptor = DeviceDescriptor { required_features, ..Default::default() };
    let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
    Gpu::from_wgpu(&device, &queue)
}

#[test]
fn plans_follow_each_other_in_the_callers_pass() {
    let (words, _) = keys(9_001, 1);
    let mut expected = Vec::from_iter(words.iter().copied().filter(|word| word % 2 == 1));
    expected.sort();
    for (path, gpu) in gpus() {
        let select =
            Select::<u32>::builder().label("cull").capacity(words.len()).build(gpu).unwrap();
        let sort = Sort::<u32>::builder().capacity(words.len()).build(gpu).unwrap();
        let [input, kept, count] = [&words[..], &words, &[0]].map(|data| gpu.upload(data).unwrap());
        submit(gpu, |encoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            let odd = Keep::when(&input, Predicate::any_bits(1));
            // The turbofish, and a wrapper that dereferences to the target, are as they were with encoders alone.
            select.record::<u32>(&mut pass, &input, odd, &kept, &count, Len::All)?;
            let wrapped = Mutex::new(Box::new(pass));
            sort.record(&mut wrapped.lock().unwrap(), &kept, Len::OnGpu(Slice::new(&count)))
        });
        let found = gpu.download::<u32>(Slice::new(&kept).range(..expected.len())).unwrap();
        path.assert_same(&found, &expected, "in a pass");
    }
}

#[test]
fn a_label_is_in_the_errors_of_building_recording_and_growing() {
    let (_, gpu) = gpus().next().unwrap();
    let builder = Sort::<u32>::builder().label("splats").values::<u32>();
    let error = builder.build(gpu).unwrap_err();
    assert!(error.to_string().starts_with("splats: invalid capacity"), "{error}");
    let mut sort = builder.capacity(2).build(gpu).unwrap();
    let error = sort.reserve(usize::MAX).unwrap_err();
    assert!(error.to_string().starts_with("splats: invalid capacity"), "{error}");
    assert_eq!(sort.capacity(), 2);

    let (three, mut encoder) = (
        gpu.upload(&[0_u32; 3]).unwrap(),
        gpu.device().create_command_encoder(&Default::default()),
    );
    let Err(Error::InPlan { label, cause, .. }) =
        sort.record(&mut encoder, &three, &three, Len::All)
    else {
        panic!("three keys are past the capacity");
    };
    assert!(label == "splats" && matches!(*cause, Error::PastCapacity { len: 3, .. }), "{cause}");
}

#[test]
fn a_recording_writes_timestamps_around_its_pass() {
    let gpu = own_gpu(Features::TIMESTAMP_QUERY);
    let descriptor =
        wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
    let query_set = &gpu.device().create_query_set(&descriptor);
    let writes = wgpu::ComputePassTimestampWrites {
        query_set,
        beginning_of_pass_write_index: Some(0),
        end_of_pass_write_index: Some(1),
    };
    let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
    let descriptor =
        wgpu::BufferDescriptor { label: None, size: 16, usage, mapped_at_creation: false };
    let (stamps, words) =
        (gpu.device().create_buffer(&descriptor), gpu.upload(&keys(2_000, 1).0).unwrap());
    let sort = Sort::<u32>::builder().capacity(2_000).build(&gpu).unwrap();
    submit(&gpu, |encoder| {
        sort.record(
            &mut Recording::new(encoder).timestamp_writes(writes.clone()),
            &words,
            Len::All,
        )?;
        encoder.resolve_query_set(query_set, 0..2, &stamps, 0);
        let mut pass = encoder.begin_compute_pass(&Default::default());
        let refused =
            sort.record(&mut Recording::new(&mut pass).timestamp_writes(writes), &words, Len::All);
        assert_eq!(refused, Err(GpuError::TimestampsInPass.into()));
        Ok(())
    });
    let stamps = gpu.download::<u64>(&stamps).unwrap();
    assert!(stamps[0] < stamps[1], "{stamps:?}");
}

#[test]
fn growing_compiles_nothing() {
    let gpu = own_gpu(Features::empty());
    // Short inputs have shapes of their own here, as on NVIDIA.
    let short = Shape { items: 4, ..Tuning::of(&gpu).short };
    let gpu = &Tuning {
        short_len: 1_000,
        short,
        tiny_len: 100,
        tiny_sort: Shape::new(256, 4),
        bucket_len: 1 << 21,
        bucket_bits: 25,
        ..Tuning::of(&gpu).clone()
    }
    .apply(&gpu);
    macro_rules! grown {
        ($builder:expr) => {{
            let mut plan = $builder.capacity(10).build(gpu).unwrap();
            let compiled = compiled_kernels(gpu);
            for capacity in [5_000, 3 << 20, 7] {
                plan.reserve(capacity).unwrap();
            }
            assert_eq!((plan.capacity(), compiled_kernels(gpu)), (3 << 20, compiled), "{plan:?}");
            plan
        }};
    }
    grown!(Scan::<u32>::builder());
    grown!(Select::<u32>::builder());
    grown!(RleEncode::<u32>::builder());
    grown!(RleDecode::<u32>::builder());
    grown!(SegmentedSort::<u32>::builder());
    grown!(Histogram::<u8>::builder());
    let (sort, top) = (grown!(Sort::<u32>::builder()), grown!(TopK::<u32>::builder(900)));

    let (words, sorted) = keys(100_000, 2);
    let [all, first, places] = [(); 3].map(|()| gpu.upload(&words).unwrap());
    submit(gpu, |encoder| {
        top.record(encoder, &all, &first, &places, Len::All)?;
        sort.record(encoder, &all, Len::All)
    });
    assert!(gpu.download::<u32>(&all).unwrap() == sorted);
    assert!(gpu.download::<u32>(&first).unwrap()[..900] == sorted[..900]);
}

#[test]
fn the_longest_clamped_length_is_left_for_the_host() {
    for (_, gpu) in gpus() {
        let [of_sort, of_segments] = [(); 2].map(|()| gpu.upload(&[7_u32, 0]).unwrap());
        let second = |buffer| Slice::new(buffer).at(1);
        let mut sort =
            Sort::<u32>::builder().overflow(second(&of_sort)).capacity(100).build(gpu).unwrap();
        let segmented =
            SegmentedSort::<u32>::builder().overflow(second(&of_segments)).capacity(100);
        let segmented = segmented.build(gpu).unwrap();
        let (words, sorted) = keys(300, 3);
        let (words, lens) =
            (gpu.upload(&words).unwrap(), gpu.upload(&[0_u32, 100, 300, 101]).unwrap());
        let sorted_by = |sort: &Sort<u32>, places: &[usize]| {
            let len = |&at| Len::OnGpu(Slice::new(&lens).at(at));
            submit(gpu, |encoder| {
                places.iter().try_for_each(|at| sort.record(encoder, &words, len(at)))
            });
            gpu.download::<u32>(&of_sort).unwrap()
        };
        assert_eq!(sorted_by(&sort, &[0, 1]), [7, 0]);
        assert_eq!(sorted_by(&sort, &[2, 3, 1]), [7, 300]);
        submit(gpu, |encoder| segmented.record(encoder, &words, &lens, Len::Exactly(2)));
        assert_eq!(gpu.download::<u32>(&of_segments).unwrap(), [7, 300]);

        sort.reserve(300).unwrap();
        gpu.queue().write_buffer(&of_sort, 4, &[0; 4]);
        assert_eq!(sorted_by(&sort, &[2]), [7, 0]);
        assert_eq!(gpu.download::<u32>(&words).unwrap(), sorted);
    }
}

#[test]
fn plans_take_turns_in_a_shared_scratch() {
    for (path, gpu) in gpus() {
        let scratch = SharedScratch::new();
        let pairs = Sort::<u32>::builder().values::<u32>().scratch(&scratch).capacity(30_000);
        let pairs = pairs.build(gpu).unwrap();
        let bytes = scratch.bytes();
        assert!((240_000..=pairs.scratch_bytes()).contains(&bytes), "{bytes}");
        let segmented = SegmentedSort::<u32>::builder().scratch(&scratch).capacity(20_000);
        let decode = RleDecode::<u32>::builder().scratch(&scratch).capacity(20_000);
        let scatter = Scatter::<u32>::builder().scratch(&scratch).capacity(20_000);
        let (segmented, decode, scatter) = (
            segmented.build(gpu).unwrap(),
            decode.build(gpu).unwrap(),
            scatter.build(gpu).unwrap(),
        );
        assert_eq!(scratch.bytes(), bytes);

        let (words, sorted) = keys(20_000, 4);
        let [first, second, third, order, copied, restored] =
            [(); 6].map(|()| gpu.upload(&words).unwrap());
        let [ends, ones, count] =
            [&[0_u32, 20_000][..], &[1; 20_000], &[0]].map(|data| gpu.upload(data).unwrap());
        submit(gpu, |encoder| {
            pairs.record_indices(encoder, &first, &order, Len::All)?;
            segmented.record(encoder, &second, &ends, Len::All)?;
            decode.record(encoder, &second, &ones, &copied, &count, Len::All)?;
            pairs.record_indices(encoder, &third, &order, Len::All)?;
            scatter.record(encoder, &copied, &order, &restored, Len::All)
        });
        for (buffer, expected) in
            [(first, &sorted), (third, &sorted), (copied, &sorted), (restored, &words)]
        {
            path.assert_same(&gpu.download(&buffer).unwrap(), expected, "shared");
        }
        drop((pairs, segmented, decode, scatter));
        assert_eq!(scratch.bytes(), 0);
    }
}

#[test]
fn recording_again_makes_no_bind_group() {
    // Without immediates, the parameters are in a buffer, which is made with the bind groups.
    let gpu = &own_gpu(Features::empty());
    let sort = Sort::<u32>::builder().capacity(5_000).build(gpu).unwrap();
    let buffers = Vec::from_iter((0..17).map(|_| gpu.upload(&[0_u32; 5_000]).unwrap()));
    let made_by = |buffers: &[wgpu::Buffer], len: usize| {
        let (words, sorted) = keys(len, buffers.len() as u64);
        buffers
            .iter()
            .for_each(|own| gpu.queue().write_buffer(own, 0, bytemuck::cast_slice(&words)));
        let before = bind_groups_made(gpu);
        submit(gpu, |encoder| {
            buffers.iter().try_for_each(|own| sort.record(encoder, own, Len::Exactly(len)))
        });
        let made = bind_groups_made(gpu) - before;
        for buffer in buffers {
            assert!(gpu.download::<u32>(Slice::new(buffer).range(..len)).unwrap() == sorted);
        }
        made
    };
    assert!(made_by(&buffers[..4], 5_000) > 0);
    assert_eq!(made_by(&buffers[..4], 5_000), 0);
    assert!(made_by(&buffers[..1], 4_999) > 0, "another length has other parameters");
    // Only so many recordings are kept, so that the plan does not keep every buffer alive.
    made_by(&buffers, 5_000);
    assert_eq!(made_by(&buffers[1..], 5_000), 0);
    assert!(made_by(&buffers[..1], 5_000) > 0);
}

#[test]
fn a_plan_keeps_only_a_few_large_buffers_alive() {
    let gpu = &own_gpu(Features::empty());
    let plan = Scan::<u32>::builder().capacity(1).build(gpu).unwrap();
    let usage = wgpu::BufferUsages::STORAGE;
    let descriptor =
        wgpu::BufferDescriptor { label: None, size: 100 << 20, usage, mapped_at_creation: false };
    let buffers = [(); 4].map(|()| gpu.device().create_buffer(&descriptor));
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    let was_kept = [0, 1, 2, 3, 1, 0].map(|at| {
        let before = bind_groups_made(gpu);
        plan.record(&mut encoder, &buffers[at], &buffers[at], Len::Exactly(1)).unwrap();
        bind_groups_made(gpu) == before
    });
    assert_eq!(was_kept, [false, false, false, false, true, false]);
}

#[test]
fn plans_are_built_in_the_background_and_through_a_pipeline_cache() {
    let mut gpu = own_gpu(Features::PIPELINE_CACHE);
    // Only Vulkan has such caches.
    let has_cache = gpu.device().features().contains(Features::PIPELINE_CACHE);
    assert_eq!(has_cache, gpu.info().backend == wgpu::Backend::Vulkan);
    if has_cache {
        let descriptor = wgpu::PipelineCacheDescriptor { label: None, data: None, fallback: true };
        // SAFETY: there is no data to trust.
        let cache = unsafe { gpu.device().create_pipeline_cache(&descriptor) };
        gpu = gpu.with_pipeline_cache(&cache);
    }
    let (go, wait) = std::sync::mpsc::channel();
    let mut building = gpu.in_background(move |gpu| {
        wait.recv().unwrap();
        Sort::<u32>::builder().capacity(9).build(gpu)
    });
    assert!(building.try_take().is_none());
    go.send(()).unwrap();
    let (sort, (words, sorted)) = (pollster::block_on(&mut building).unwrap(), keys(9, 5));
    assert!(building.try_take().is_none());
    let words = gpu.upload(&words).unwrap();
    submit(&gpu, |encoder| sort.record(encoder, &words, Len::All));
    assert_eq!(gpu.download::<u32>(&words).unwrap(), sorted);
}
