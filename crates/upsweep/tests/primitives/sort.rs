use std::cmp::Ordering;

use upsweep::{Error, SortOptions};

use crate::harness::{LONG, Path, cpu_paths, for_all_types, paths, paths_for_variants, property};
use crate::inputs::{Number, Pattern, any_input, compare};

pub fn stable_order<T: Copy>(keys: &[T], compare: impl Fn(T, T) -> Ordering) -> Vec<usize> {
    let mut order: Vec<_> = (0..keys.len()).collect();
    order.sort_by(|&a, &b| compare(keys[a], keys[b]));
    order
}

fn check_by<T: Number>(
    path: &Path,
    keys: &[T],
    options: SortOptions,
    compare: impl Fn(T, T) -> Ordering,
) {
    let order = stable_order(keys, compare);
    let mut sorted = keys.to_vec();
    path.device.sort_with(&mut sorted, options).unwrap();
    path.assert_same(&sorted, &order.iter().map(|&index| keys[index]).collect::<Vec<_>>(), options);
    path.assert_indices(&path.device.argsort_with(keys, options).unwrap(), &order, options);
}

fn check<T: Number>(path: &Path, keys: &[T], descending: bool) {
    if descending {
        check_by(path, keys, SortOptions::new().descending(), |a, b| compare(b, a));
    } else {
        check_by(path, keys, SortOptions::new(), compare);
    }
}

#[test]
fn keys_at_every_length() {
    for path in paths::<u32>() {
        for len in path.lengths() {
            check(path, &Pattern::AnyBits.make::<u32>(len, 1), false);
        }
    }
}

/// `Equal` is all bits set, which is what a partial tile is padded with.
#[test]
fn every_pattern() {
    for path in paths::<u32>() {
        for pattern in Pattern::ALL {
            check(path, &pattern.make::<u32>(20_001, 2), false);
            check(path, &pattern.make::<f32>(9_001, 2), true);
        }
    }
}

#[test]
fn every_type_both_ways() {
    fn test<T: Number>() {
        for path in paths_for_variants::<T>() {
            // The first length fits a single tile.
            for len in [201, 5_001] {
                check(path, &Pattern::Awkward.make::<T>(len, 3), false);
                check(path, &Pattern::AnyBits.make::<T>(len, 3), true);
            }
        }
    }
    for_all_types!(test);
}

/// Long enough for threads to share, and to be split by the top digit more than once.
#[test]
fn long_and_skewed_keys_on_the_cpu() {
    fn test<T: Number>() {
        // The widest vectors compare keys, and the narrowest leave them to the radix sort.
        for path in cpu_paths().take(1).chain(cpu_paths().skip(1).last()) {
            for pattern in [
                Pattern::AnyBits,
                Pattern::Moderate,
                Pattern::Runs,
                Pattern::Equal,
                Pattern::Falling,
            ] {
                check(path, &pattern.make::<T>(400_000, 4), T::IS_FLOAT);
            }
        }
    }
    for_all_types!(test: u8 i16 u32 f32 i64 f64);
}

/// The lengths take every size of network, and every remainder of a partition.
#[test]
fn every_short_length_with_every_instruction_set() {
    fn test<T: Number>() {
        for path in cpu_paths() {
            for len in (0..70).chain((70..1200).step_by(13)) {
                check(path, &Pattern::AnyBits.make::<T>(len, len as u64), len % 3 == 0);
                check(path, &Pattern::Awkward.make::<T>(len, len as u64), len % 2 == 0);
            }
        }
    }
    for_all_types!(test: i8 u16 f32 u32 i64 f64);
}

/// Threads share the first partitions, and 16-bit keys are counted.
#[test]
fn megabytes_of_keys_on_the_cpu() {
    for path in cpu_paths().take(1) {
        check(path, &Pattern::AnyBits.make::<i16>(600_000, 1), true);
        check(path, &Pattern::Awkward.make::<f64>(700_001, 1), false);
        check(path, &Pattern::Falling.make::<u32>(1_200_003, 1), false);
    }
}

/// An argsort first drops the low bits of wide keys, to make room for their places.
#[test]
fn wide_keys_that_differ_only_in_their_lowest_bits() {
    for (path, len) in cpu_paths().flat_map(|path| [(path, 90), (path, LONG)]) {
        let low_bits = Pattern::AnyBits.make::<u8>(len, 1).into_iter().map(u64::from);
        let keys = Vec::from_iter(low_bits.zip(0..).map(|(low, at)| (at % 3) << 62 | low));
        check(path, &keys, false);
    }
}

#[test]
fn zeros_and_nans_keep_their_order() {
    let keys = [0.0, f32::NAN, -0.0, f32::NEG_INFINITY, 0.0, -1.0, -f32::NAN];
    for path in paths::<f32>() {
        path.assert_indices(
            &path.device.argsort(&keys).unwrap(),
            &[3, 5, 0, 2, 4, 1, 6],
            "ascending",
        );
        let descending = path.device.argsort_with(&keys, SortOptions::new().descending()).unwrap();
        path.assert_indices(&descending, &[1, 6, 0, 2, 4, 5, 3], "descending");
    }
}

#[test]
fn values_follow_their_keys_across_chunks() {
    let (keys, values) =
        (Pattern::Moderate.make::<i16>(LONG, 5), Pattern::AnyBits.make::<f32>(LONG, 6));
    let expected: Vec<_> =
        stable_order(&keys, compare).into_iter().map(|index| values[index]).collect();
    for path in paths::<f32>() {
        let (mut keys, mut values) = (keys.clone(), values.clone());
        path.device.sort_pairs(&mut keys, &mut values).unwrap();
        assert!(keys.is_sorted());
        path.assert_same(&values, &expected, "values");
    }
}

#[test]
fn values_are_any_plain_data() {
    fn test<V: upsweep::Item + PartialEq>(value_of: fn(u32) -> V) {
        let keys = Pattern::Moderate.make::<u32>(5_001, 5);
        let order = stable_order(&keys, compare);
        for path in paths_for_variants::<u32>() {
            let (mut keys, mut values) = (keys.clone(), Vec::from_iter((0..5_001).map(value_of)));
            path.device.sort_pairs(&mut keys, &mut values).unwrap();
            assert!(
                keys.is_sorted()
                    && values.into_iter().eq(order.iter().map(|&at| value_of(at as u32)))
            );
        }
    }
    test(|at| [at as u8, (at >> 8) as u8, 7]);
    test(|at| [at as u16, 7]);
    test(|at| [at]);
    test(|at| [at as f32; 14]);
    test(|_| ());
}

#[test]
fn only_the_chosen_bits_count() {
    property((0..32_u32, 1..=32_u32, 0..9000_usize), |(start, width, len)| {
        let end = (start + width).min(32);
        let field = |image: u32| image << (32 - end) >> (32 - end + start);
        let options = SortOptions::new().bits(start..end);
        let float_image = |key: f32| match key.abs().to_bits() {
            _ if key.is_nan() => u32::MAX,
            magnitude if key < 0.0 => (1 << 31) - magnitude,
            magnitude => (1 << 31) + magnitude,
        };
        for path in paths::<u32>() {
            check_by(path, &Pattern::AnyBits.make::<u32>(len, 7), options, |a, b| {
                field(a).cmp(&field(b))
            });
            let floats = Pattern::AnyBits.make::<f32>(len, 7);
            check_by(path, &floats, options.descending(), |a, b| {
                field(float_image(b)).cmp(&field(float_image(a)))
            });
        }
    });
}

#[test]
fn any_keys() {
    property(any_input(), |(pattern, len, seed)| {
        paths_for_variants::<f32>()
            .into_iter()
            .for_each(|path| check(path, &pattern.make::<f32>(len, seed), seed % 2 == 1));
    });
}

#[test]
fn bad_arguments_leave_the_keys_alone() {
    for path in paths::<u16>() {
        let mut keys = [2_u16, 1];
        let error = path.device.sort_pairs(&mut keys, &mut [0_u32]).unwrap_err();
        assert!(matches!(error, Error::LengthMismatch { first: "keys", second: "values", .. }));
        for bits in [4..4, 8..17] {
            let error =
                path.device.sort_with(&mut keys, SortOptions::new().bits(bits)).unwrap_err();
            assert!(matches!(error, Error::Invalid { setting: "bits", .. }));
        }
        assert_eq!(keys, [2, 1]);
    }
}
