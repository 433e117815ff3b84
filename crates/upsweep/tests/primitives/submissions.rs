//! The library's own submissions: that they ran, how large and how many they are, and how they are waited for.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use upsweep::{Device, Error, Gpu, GpuError, SortOptions};
use upsweep_gpu::plan::{Program, Scratch, Shape, Steps, Tuning};
use upsweep_gpu::shaders::kernels::count_progress;
use upsweep_gpu::submission::{count, drop_one_after};

use crate::harness::on_gpu::SMALLEST_BINDING;
use crate::inputs::Pattern;

fn with_small_staging() -> Gpu {
    let gpu = Gpu::new().unwrap();
    Tuning { staging_kib: 256, ..Tuning::of(&gpu).clone() }.apply(&gpu)
}

#[test]
fn a_submission_that_fails_in_silence_is_noticed() {
    // An upload, a pass, and a download in two batches, each after work that left its own results behind.
    let [earlier, input] = [1, 2].map(|seed| Pattern::AnyBits.make::<u32>(70_000, seed));
    for dropped in 0..4 {
        let gpu = with_small_staging();
        let device = Device::from(gpu.clone());
        device.inclusive_scan(&earlier).unwrap();
        drop_one_after(&gpu, dropped);
        let outcome = device.inclusive_scan(&input);
        assert!(matches!(outcome, Err(Error::Gpu(GpuError::Lost(_)))), "submission {dropped}");
    }
    let gpu = with_small_staging();
    drop_one_after(&gpu, 2);
    assert!(Device::preferring(gpu).argsort(&input) == Device::cpu().argsort(&input));
}

#[test]
fn long_work_is_cut_into_submissions() {
    let gpu = Gpu::new().unwrap();
    let kernel: count_progress::Kernel = Program::new(&gpu, Shape::new(1, 1)).compile().unwrap();
    for (words, is_heavy, dispatches, submissions) in
        [(64, false, 64, 1), (64, false, 200, 4), (64, true, 3, 3), (10 << 20, false, 7, 3)]
    {
        let (scratch, mut steps) = (Scratch::new(&gpu, "words", words).unwrap(), Steps::default());
        for _ in 0..dispatches {
            steps
                .dispatch(&kernel, 1, count_progress::Args { progress: scratch.span() })
                .is_heavy = is_heavy;
        }
        let before = count(&gpu);
        steps.submit(&gpu).unwrap();
        assert_eq!(count(&gpu) - before, submissions);
        assert_eq!(
            gpu.download::<u32>(upsweep::Slice::new(scratch.buffer()).at(0)),
            Ok(vec![dispatches + count_progress::MARKS])
        );
    }
}

#[test]
fn work_on_two_long_slices_grows_with_their_sum() {
    use upsweep::wgpu::{DeviceDescriptor, Limits};

    let required_limits =
        Limits { max_storage_buffer_binding_size: SMALLEST_BINDING as u64, ..Limits::default() };
    let descriptor = DeviceDescriptor { required_limits, ..Default::default() };
    let (device, queue) =
        pollster::block_on(Gpu::adapters()[0].request_device(&descriptor)).unwrap();
    let gpu = Gpu::from_wgpu(&device, &queue);
    let (device, cpu, chunks) = (Device::from(gpu.clone()), Device::cpu(), 16);

    let len = chunks * SMALLEST_BINDING / 4;
    let input = Pattern::AnyBits.make::<u32>(len, 1);
    let indices: Vec<_> = input.iter().map(|&word| word as usize % len).collect();
    let sorted: Vec<_> = (0..len as u32).map(|at| at / 5000).collect();
    let queries: Vec<_> = input.iter().map(|word| word % 60).collect();
    let scattered = |device: &Device| {
        let mut output = vec![7; len];
        device.scatter(&input, &indices, &mut output).map(|()| output)
    };
    let order = SortOptions::new();
    let cases: [&dyn Fn() -> bool; 4] = [
        &|| device.gather(&input, &indices) == cpu.gather(&input, &indices),
        &|| scattered(&device) == scattered(&cpu),
        &|| {
            device.lower_bound(&sorted, &queries, order)
                == cpu.lower_bound(&sorted, &queries, order)
        },
        &|| {
            device.upper_bound(&sorted, &queries, order)
                == cpu.upper_bound(&sorted, &queries, order)
        },
    ];
    for (number, is_right) in cases.into_iter().enumerate() {
        let before = count(&gpu);
        assert!(is_right(), "case {number}");
        // A chunk takes a few copies and passes. If each met every other, it would take at least 48.
        assert!(count(&gpu) - before <= 9 * chunks as u32, "case {number}");
    }
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::SeqCst);
    }
}

#[test]
fn an_async_call_gives_way_while_it_waits() {
    let (device, input) = (Device::gpu().unwrap(), Pattern::AnyBits.make::<u32>(300_000, 1));
    let woken = Arc::new(Woken::default());
    let (waker, mut waits) = (Waker::from(woken.clone()), 0);
    let mut order = pin!(device.argsort_with_async(&input, SortOptions::new()));
    let order = loop {
        match order.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(order) => break order,
            Poll::Pending => waits += 1,
        }
        // Nothing here polls the device, so the call must wake its task by itself.
        while !woken.0.swap(false, Ordering::SeqCst) {
            std::thread::yield_now();
        }
    };
    assert!(waits > 0 && order == Device::cpu().argsort(&input));
}
