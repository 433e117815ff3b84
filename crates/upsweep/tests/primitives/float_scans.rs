//! Running sums of floats can be searched: they never decrease, and a 0 repeats the sum before it.

use upsweep::{Op, Operator, Prefix, ScanOptions};

use crate::harness::{LONG, Path, paths, paths_for_variants};
use crate::inputs::{Number, hash};

/// Half are 0. The others span so many powers of two that sums round in `f64` too.
fn weights<T: Number>(len: usize, seed: u64) -> Vec<T> {
    let weight = |at: u64| {
        let bits = hash(seed, at as _);
        (bits % 2) as f64 * (bits >> 11) as f64 * 0.5_f64.powi((bits / 2 % 40) as i32)
    };
    (0..len as u64).map(|at| T::cast(weight(at))).collect()
}

/// `sums` are inclusive.
#[track_caller]
fn assert_searchable<T: Number>(path: &Path, input: &[T], sums: &[T]) {
    let (mut before, mut exact) = (0.0, 0.0);
    for (at, (own, sum)) in input.iter().zip(sums).enumerate() {
        let (own, sum) = (own.real(), sum.real());
        exact += own;
        let is_ordered = if own == 0.0 { sum == before } else { sum >= before };
        assert!(is_ordered, "{before} + {own} gave {sum} at {at} on {}", path.name);
        assert!((sum - exact).abs() <= 1e-4 * exact, "{sum} for {exact} at {at} on {}", path.name);
        before = sum;
    }
}

fn check_scans<T: Number>(path: &Path, input: &[T]) {
    let sums = path.device.inclusive_scan(input).unwrap();
    assert_searchable(path, input, &sums);
    let mut earlier = input.to_vec();
    let total = path.device.scan_in_place(&mut earlier, ScanOptions::new().exclusive()).unwrap();
    earlier.push(total);
    path.assert_same(&earlier[1..], &sums, "exclusive");
}

#[test]
fn a_million_weights_of_which_half_are_zero() {
    for path in paths::<f32>() {
        let len =
            if path.is_spared() && !path.name.contains("all features") { LONG } else { 1_000_000 };
        check_scans(path, &weights::<f32>(len, 1));
        check_scans(path, &[1e8_f32, 0.0, 0.0, 3.0, 0.0].repeat(len / 5));
    }
}

#[test]
fn weights_of_64_bits() {
    for path in paths_for_variants::<f64>().into_iter().filter(|path| path.sums::<f64>()) {
        check_scans(path, &weights::<f64>(LONG, 2));
    }
}

#[test]
fn segments_keys_and_own_sums() {
    let (input, offsets) = (weights::<f32>(LONG, 3), [0, 1, 1, 700, 9000, 140_000, LONG]);
    let keys: Vec<_> =
        (0..LONG).map(|at| offsets.partition_point(|&start| start <= at) as u32).collect();
    let own =
        Operator::new("fn combine(a: f32, b: f32) -> f32 { return a + b; }", 0.0, |a: f32, b| {
            a + b
        });
    for path in paths::<f64>() {
        let by_offsets =
            path.device.segmented_scan(&input, &offsets, Op::Sum, Prefix::Inclusive).unwrap();
        let earlier = path.device.scan_by_key(&keys, &input, &own, Prefix::Exclusive).unwrap();
        for segment in
            offsets.windows(2).map(|ends| ends[0]..ends[1]).filter(|part| !part.is_empty())
        {
            assert_searchable(path, &input[segment.clone()], &by_offsets[segment.clone()]);
            assert_eq!(earlier[segment.start], 0.0);
            assert_searchable(
                path,
                &input[segment.clone()],
                &earlier[segment.start + 1..segment.end],
            );
        }
    }
}

/// The owner of a tile and a look-back that falls back must round alike, or the bits would depend on timing.
#[cfg(feature = "gpu")]
#[test]
fn a_fallback_changes_no_bit() {
    use upsweep::Device;
    use upsweep_gpu::plan::Tuning;

    let (path, stalling) = crate::harness::on_gpu::gpus().next().unwrap();
    let steady = Tuning { withhold: false, polls: 1000, ..Tuning::of(stalling).clone() };
    let input: Vec<_> =
        weights::<f32>(LONG, 4).chunks(2).map(|pair| pair[0] - pair[pair.len() - 1]).collect();
    let expected = Device::from(steady.apply(stalling)).inclusive_scan(&input).unwrap();
    path.assert_same(&path.device.inclusive_scan(&input).unwrap(), &expected, "stalled");
}
