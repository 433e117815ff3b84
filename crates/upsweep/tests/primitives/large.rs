//! Sizes at which other libraries stop.

use upsweep::{Device, Predicate};

use crate::harness::paths;
use crate::inputs::hash;

fn sort_scan_and_select(device: &Device, len: usize) {
    let input: Vec<_> = (0..len).map(|index| hash(0, index) as u32).collect();
    let sums = device.inclusive_scan(&input).unwrap();
    assert!(
        sums[0] == input[0]
            && sums
                .windows(2)
                .zip(&input[1..])
                .all(|(sums, &x)| sums[0].wrapping_add(x) == sums[1])
    );
    drop(sums);
    let odd = device.select_if(&input, Predicate::any_bits(1)).unwrap();
    assert!(odd.into_iter().eq(input.iter().copied().filter(|x| x % 2 == 1)));

    let checksum =
        |keys: &[u32]| keys.iter().fold(0, |sum, &key| hash(1, key as usize).wrapping_add(sum));
    let (before, mut keys) = (checksum(&input), input);
    device.sort(&mut keys).unwrap();
    assert!(keys.is_sorted() && checksum(&keys) == before, "{len} keys on {device}");
}

#[test]
fn more_than_2_to_the_27_keys_on_the_cpu() {
    // The first path is the CPU.
    for path in paths::<u64>().into_iter().take(1) {
        sort_scan_and_select(&path.device, (1 << 27) + 5);
    }
}

#[cfg(feature = "gpu")]
mod on_gpu {
    use upsweep::{Bins, Device, Gpu};
    use upsweep_gpu::plan::Tuning;

    use super::*;
    use crate::harness::on_gpu::gpus;

    #[test]
    #[ignore = "takes many minutes on a software adapter; run with --include-ignored on a real GPU"]
    fn more_than_2_to_the_26_and_27_keys() {
        for (path, _) in gpus().filter(|(path, _)| path.name.contains("features")) {
            sort_scan_and_select(&path.device, (1 << 26) + 5);
            sort_scan_and_select(&path.device, (1 << 27) + 5);
        }
    }

    #[test]
    #[ignore = "takes 20 GiB of memory; run with --include-ignored on a real GPU"]
    fn more_than_2_to_the_32_bytes() {
        let (device, len) = (Device::gpu().unwrap(), (1 << 30) + (1 << 20) + 5);
        let mut bytes = vec![7_u8; 4 * len];
        bytes[4 * len - 1] = 9;
        let found = device.histogram(&bytes, Bins::per_value()).unwrap();
        assert_eq!(found.counts()[7..10], [4 * len as u64 - 1, 0, 1]);
        drop(bytes);
        sort_scan_and_select(&device, len);
    }

    #[test]
    fn more_than_65535_workgroups() {
        let gpu = Gpu::new().unwrap();
        let mut tiny = Tuning::of(&gpu).clone();
        assert!(
            tiny.set("scan.workgroup", 16)
                && tiny.set("scan.items", 4)
                && tiny.set("scan.window", 16)
        );
        let len = 64 * 65_537 + 3;
        let sums = Device::from(tiny.apply(&gpu)).inclusive_scan(&vec![1_u32; len]).unwrap();
        assert!(sums.into_iter().eq(1..=len as u32));
    }
}
