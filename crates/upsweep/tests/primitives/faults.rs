//! A GPU that is lost, one that many threads share, and one that runs for long.

use std::sync::Mutex;
use std::time::Instant;

use upsweep::{Bins, Device, Gpu, Method, Predicate, SortOptions};
use upsweep_gpu::plan::Tuning;
use upsweep_gpu::plan::tuning::{AMD, APPLE, INTEL};

use crate::endurance::{after_a_loss, soak};
use crate::harness::on_gpu::gpus;
use crate::inputs::{Pattern, hash};
use crate::refusals::says;

const OPERATIONS: u64 = 11;

/// One operation on seeded input, checked against the standard library.
fn check(device: &Device, operation: u64, len: usize, seed: u64) {
    let pattern = Pattern::ALL[hash(seed, 0) as usize % Pattern::ALL.len()];
    let input = pattern.make::<u32>(len, seed);
    let order = |offsets: &[usize]| {
        let mut order: Vec<_> = (0..len).collect();
        offsets.windows(2).for_each(|ends| order[ends[0]..ends[1]].sort_by_key(|&at| input[at]));
        order
    };
    let in_order = |order: Vec<usize>| order.into_iter().map(|at| input[at]);
    let mut keys = input.clone();
    let is_right = match operation {
        0 => device.sum(&input) == Ok(input.iter().fold(0, |sum, x| x.wrapping_add(sum))),
        1 => {
            (1..len).for_each(|at| keys[at] = keys[at].wrapping_add(keys[at - 1]));
            device.inclusive_scan(&input).unwrap() == keys
        }
        2 => {
            keys.retain(|key| key % 2 == 1);
            device.select_if(&input, Predicate::any_bits(1)).unwrap() == keys
        }
        3 => {
            let (bytes, mut counts) = (bytemuck::cast_slice::<_, u8>(&input), [0; 256]);
            bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
            device.histogram(bytes, Bins::per_value()).unwrap().counts() == counts
        }
        4 => {
            device.sort(&mut keys).unwrap();
            keys.into_iter().eq(in_order(order(&[0, len])))
        }
        5 => device.argsort(&input).unwrap() == order(&[0, len]),
        6 => {
            let step = 1 + hash(seed, 1) as usize % (1 << (seed % 18));
            let offsets: Vec<_> = (0..len).step_by(step).chain([len]).collect();
            device.segmented_sort(&mut keys, &offsets, SortOptions::new()).unwrap();
            keys.into_iter().eq(in_order(order(&offsets)))
        }
        7 => {
            let found = device.top_k(&input, len.min(50), SortOptions::new()).unwrap();
            found.1 == order(&[0, len])[..len.min(50)]
        }
        8 => {
            let runs = device.rle_encode(&input).unwrap();
            runs.lengths.iter().copied().eq(input.chunk_by(u32::eq).map(<[_]>::len))
                && device.rle_decode(&runs.values, &runs.lengths).unwrap() == input
        }
        _ => {
            let bytes = bytemuck::cast_slice(&input);
            let method = if operation == 9 { Method::Ans } else { Method::Rle32 };
            let file = device.compress(bytes, method).unwrap();
            file == Device::cpu().compress(bytes, method).unwrap()
                && device.decompress(&file).unwrap() == bytes
        }
    };
    assert!(is_right, "operation {operation} on {len} of {pattern:?}, seed {seed}, on {device}");
}

#[test]
fn the_rows_for_other_vendors_give_right_results() {
    let (_, gpu) = gpus().next().unwrap();
    for row in [AMD, INTEL, APPLE] {
        let device =
            Device::from(Tuning { subgroups: Tuning::of(gpu).subgroups, ..row }.apply(gpu));
        for operation in [1, 2, 4, 5, 8] {
            check(&device, operation, 30_001, operation);
        }
        let sums = device.segmented_reduce(&[1_u32; 30_001], &[0, 7, 30_001], upsweep::Op::Sum);
        assert_eq!(sums, Ok(vec![7, 29_994]));
    }
}

#[test]
fn many_threads_share_a_device() {
    let (path, _) = gpus().next().unwrap();
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || {
                for seed in (0..OPERATIONS).map(|turn| 100 * thread + turn) {
                    let len =
                        hash(seed, 2) as usize % if path.is_spared() { 9000 } else { 900_000 };
                    check(&path.device, seed % OPERATIONS, len, seed);
                }
            });
        }
    });
}

#[test]
#[ignore = "takes five minutes; run it alone, on a real GPU"]
fn soak_in_random_operations() {
    soak(|device, seed| {
        let len = hash(seed, 2) as usize % (1 << (hash(seed, 3) % 25));
        check(device, hash(seed, 4) % OPERATIONS, len, seed);
    });
}

#[test]
fn a_lost_device_is_an_error() {
    let gpu = Gpu::new().unwrap();
    let device = Device::from(gpu.clone());
    assert_eq!(device.sum(&[1_u32, 2]), Ok(3));
    gpu.device().destroy();
    says(device.sum(&[1_u32, 2]), "the GPU was lost");
    says(device.sort(&mut vec![1_u32; 300_000]), "the GPU was lost");
}

struct Warnings(Mutex<Vec<(std::thread::ThreadId, String)>>);

impl log::Log for Warnings {
    fn enabled(&self, about: &log::Metadata) -> bool {
        about.target() == "upsweep"
    }

    fn log(&self, record: &log::Record) {
        if self.enabled(record.metadata()) {
            self.0.lock().unwrap().push((std::thread::current().id(), record.args().to_string()));
        }
    }

    fn flush(&self) {}
}

#[test]
fn auto_finishes_on_the_cpu_and_warns_once() {
    static WARNINGS: Warnings = Warnings(Mutex::new(Vec::new()));
    log::set_logger(&WARNINGS).unwrap();
    log::set_max_level(log::LevelFilter::Warn);
    for operation in [3, 4, 5, 6, 9] {
        after_a_loss(|device| (0..2).for_each(|seed| check(device, operation, 5000, seed)));
    }
    let file = Device::cpu().compress(b"abracadabra", Method::Ans).unwrap();
    assert_eq!(after_a_loss(|device| device.decompress(&file)).unwrap(), b"abracadabra");

    let mut own = WARNINGS.0.lock().unwrap().clone();
    own.retain(|(thread, _)| *thread == std::thread::current().id());
    assert!(own.len() == 6 && own.iter().all(|(_, text)| text.ends_with("the CPU")), "{own:?}");
}

#[test]
fn a_loss_during_a_sort_loses_no_pair() {
    let input = Pattern::AnyBits.make::<u32>(200_000, 1);
    let expected = Device::cpu().argsort(&input).unwrap();
    for share in [0.1, 0.6, 0.9, 0.97] {
        let gpu = Gpu::new().unwrap();
        let gpu = Tuning { staging_kib: 256, ..Tuning::of(&gpu).clone() }.apply(&gpu);
        let (device, mut start) = (Device::preferring(gpu.clone()), Instant::now());
        let sort = || assert!(device.argsort(&input).unwrap() == expected, "lost at {share}");
        for _ in 0..2 {
            start = Instant::now();
            sort();
        }
        let delay = start.elapsed().mul_f64(share);
        std::thread::scope(|scope| {
            scope.spawn(sort);
            std::thread::sleep(delay);
            gpu.device().destroy();
        });
    }
}
