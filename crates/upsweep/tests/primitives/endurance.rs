//! What the tests of faults and the soaks share. The other crates' tests use it too.

#![allow(dead_code, reason = "no crate uses all of it")]

use std::time::{Duration, Instant};

use upsweep::wgpu::{DeviceType, PollType};
use upsweep::{Device, Gpu};

/// Whether a GPU gets fewer repeats. Software adapters do, and a virtual machine's, unless `UPSWEEP_TEST_FULL` is set.
pub fn is_spared(gpu: &Gpu) -> bool {
    let is_slow =
        gpu.info().device_type == DeviceType::Cpu || gpu.info().name.contains("Paravirtual");
    is_slow && std::env::var_os("UPSWEEP_TEST_FULL").is_none()
}

/// How many damaged streams a decoder gets.
pub fn damaged_streams(gpu: &Gpu) -> usize {
    if is_spared(gpu) { 100 } else { 10_000 }
}

/// Flips a bit, overwrites a stretch, copies one over another, or cuts the end off.
pub fn damage(bytes: &mut Vec<u8>, random: impl Fn(usize) -> usize) {
    let (len, at) = (bytes.len(), random(0) % bytes.len());
    let stretch = at..len.min(at + 1 + random(1) % 40);
    match random(2) % 6 {
        0 | 1 => bytes[at] ^= 1 << (random(3) % 8),
        2 => bytes[stretch].fill([0, 0xff][random(3) % 2]),
        3 => stretch.for_each(|at| bytes[at] = random(4 + at) as u8),
        4 => bytes.copy_within(stretch.clone(), random(3) % (len - stretch.len() + 1)),
        _ => bytes.truncate(at),
    }
}

/// Runs `work` on an `auto` device whose GPU is lost from the start.
pub fn after_a_loss<R>(work: impl FnOnce(&Device) -> R) -> R {
    let gpu = Gpu::new().unwrap();
    gpu.device().destroy();
    work(&upsweep::Device::preferring(gpu))
}

/// Runs `round` with rising seeds for five minutes, or `UPSWEEP_SOAK_SECONDS`. Between rounds, the last
/// third must hold no more memory than the second.
pub fn soak(round: impl Fn(&Device, u64)) {
    let seconds = std::env::var("UPSWEEP_SOAK_SECONDS").map_or(300, |text| text.parse().unwrap());
    let (gpu, mut seed) = (Gpu::new().unwrap(), 0);
    let [_, second, last] = [(); 3].map(|()| {
        let (start, mut held) = (Instant::now(), Vec::new());
        while held.is_empty() || start.elapsed() < Duration::from_secs(seconds) / 3 {
            seed += 1;
            round(&gpu.clone().into(), seed);
            gpu.queue().submit([]);
            gpu.device().poll(PollType::wait_indefinitely()).unwrap();
            let report = gpu.device().generate_allocator_report();
            held.push([resident_bytes(), report.map_or(0, |report| report.total_allocated_bytes)]);
        }
        [0, 1].map(|side| held.iter().map(|bytes| bytes[side]).min().unwrap())
    });
    println!("{seed} rounds; bytes on the host and the GPU went from {second:?} to {last:?}");
    assert!(last[0] <= second[0] + second[0] / 10 && last[1] <= second[1]);
}

fn resident_bytes() -> u64 {
    let pages = std::fs::read_to_string("/proc/self/statm").expect("a soak needs Linux");
    4096 * pages.split(' ').nth(1).unwrap().parse::<u64>().unwrap()
}
