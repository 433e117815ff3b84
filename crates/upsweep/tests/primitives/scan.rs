use upsweep::{Op, ScanOptions};

use crate::harness::{LONG, Path, for_all_types, paths, paths_for_variants, property};
use crate::inputs::{Number, Pattern, any_input, beats};

/// The exclusive scan, followed by the total.
pub fn running<T: Number>(input: &[T], op: Op) -> Vec<T> {
    let mut results = vec![match op {
        Op::Min => T::GREATEST,
        Op::Max => T::LEAST,
        _ => T::default(),
    }];
    for &element in input {
        let so_far = results[results.len() - 1];
        results.push(match op {
            Op::Sum => so_far.add_wrapping(element),
            _ if beats(op, element, so_far) => element,
            _ => so_far,
        });
    }
    results
}

fn check<T: Number>(path: &Path, input: &[T], op: Op) {
    let (options, expected, len) = (ScanOptions::new().op(op), running(input, op), input.len());
    path.assert_same(&path.device.scan(input, options).unwrap(), &expected[1..], (op, "inclusive"));
    let mut data = input.to_vec();
    let total = path.device.scan_in_place(&mut data, options.exclusive()).unwrap();
    path.assert_same(&data, &expected[..len], (op, "exclusive"));
    path.assert_same(&[total], &expected[len..], (op, "total"));
}

#[test]
fn sums_at_every_length() {
    for path in paths::<u32>() {
        for len in path.lengths() {
            check(path, &Pattern::AnyBits.make::<u32>(len, 1), Op::Sum);
        }
    }
}

#[test]
fn every_type_and_operator() {
    fn test<T: Number>() {
        for path in paths_for_variants::<T>() {
            // Sums of these floats are exact, so they too can be compared bit for bit.
            let summed = if T::IS_FLOAT { Pattern::TwoValued } else { Pattern::AnyBits };
            if path.sums::<T>() {
                check(path, &summed.make::<T>(LONG, 2), Op::Sum);
            }
            for op in [Op::Min, Op::Max] {
                for (pattern, len) in [
                    (Pattern::Zeros, LONG / 2),
                    (Pattern::Awkward, 99),
                    (Pattern::Moderate, 9000),
                    (Pattern::Equal, 0),
                ] {
                    check(path, &pattern.make::<T>(len, 3), op);
                }
            }
        }
    }
    for_all_types!(test);
}

#[test]
fn scans_of_any_input() {
    property(any_input(), |(pattern, len, seed)| {
        for path in paths_for_variants::<u32>() {
            check(path, &pattern.make::<i32>(len, seed), Op::Sum);
            check(path, &pattern.make::<f32>(len, seed), [Op::Min, Op::Max][seed as usize % 2]);
        }
    });
}

#[test]
fn a_float_sum_has_the_same_bits_every_time() {
    let input = vec![0.1_f32; 300_000];
    for path in paths::<f32>() {
        let first = path.device.inclusive_scan(&input).unwrap();
        for run in 1..if path.is_spared() { 5 } else { 100 } {
            path.assert_same(&path.device.inclusive_scan(&input).unwrap(), &first, run);
        }
    }
}

#[test]
fn a_float_sum_is_no_worse_than_a_plain_loop() {
    for input in
        [vec![0.1_f32; 300_000], Pattern::Moderate.make(LONG, 4), Pattern::Rising.make(LONG, 0)]
    {
        let exact = running(&input.iter().map(|&x| f64::from(x)).collect::<Vec<_>>(), Op::Sum);
        let worst = |sums: &[f32]| {
            sums.iter()
                .zip(&exact[1..])
                .map(|(&sum, exact)| (f64::from(sum) - exact).abs())
                .fold(0.0, f64::max)
        };
        let plain = worst(&running(&input, Op::Sum)[1..]);
        for path in paths::<f32>() {
            let error = worst(&path.device.inclusive_scan(&input).unwrap());
            assert!(error <= plain, "{error} against {plain} on {}", path.name);
        }
    }
}
