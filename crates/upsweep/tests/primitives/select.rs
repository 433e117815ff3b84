use upsweep::{Error, Predicate};

use crate::harness::{LONG, Path, for_all_types, paths, property};
use crate::inputs::{Number, Pattern, any_input, hash};

fn expected<T: Number>(input: &[T], keeps: impl Fn(usize) -> bool) -> (Vec<usize>, Vec<T>) {
    (0..input.len()).filter(|&index| keeps(index)).map(|index| (index, input[index])).unzip()
}

fn check_predicate<T: Number>(
    path: &Path,
    input: &[T],
    predicate: Predicate<T>,
    keeps: impl Fn(T) -> bool,
) {
    let (indices, values) = expected(input, |index| keeps(input[index]));
    path.assert_same(&path.device.select_if(input, predicate).unwrap(), &values, predicate);
    path.assert_indices(
        &path.device.select_indices_if(input, predicate).unwrap(),
        &indices,
        predicate,
    );
}

/// Keeps about `percent` in a hundred.
fn check_mask<T: Number>(path: &Path, input: &[T], percent: u64) {
    let mask: Vec<_> = (0..input.len()).map(|index| hash(percent, index) % 100 < percent).collect();
    let (indices, values) = expected(input, |index| mask[index]);
    path.assert_same(&path.device.select(input, &mask).unwrap(), &values, percent);
    path.assert_indices(&path.device.select_indices(&mask).unwrap(), &indices, percent);
}

#[test]
fn odd_values_and_masks_at_every_length() {
    for path in paths::<u32>() {
        for len in path.lengths() {
            let input = Pattern::AnyBits.make::<u32>(len, 1);
            check_predicate(path, &input, Predicate::any_bits(1), |x| x % 2 == 1);
            check_mask(path, &input, 50);
        }
    }
}

#[test]
fn masks_of_every_density_on_every_type() {
    fn test<T: Number>() {
        for path in paths::<T>() {
            for percent in [0, 1, 60, 100] {
                check_mask(path, &Pattern::AnyBits.make::<T>(LONG / 2, 2), percent);
            }
        }
    }
    for_all_types!(test);
}

#[test]
fn predicates_compare_as_rust_does() {
    fn test<T: Number>() {
        let input = Pattern::Awkward.make::<T>(200, 3);
        for path in paths::<T>() {
            for bound in T::awkward() {
                check_predicate(path, &input, Predicate::less(bound), |x| x < bound);
                check_predicate(path, &input, Predicate::less_or_equal(bound), |x| x <= bound);
                check_predicate(path, &input, Predicate::greater(bound), |x| x > bound);
                check_predicate(path, &input, Predicate::greater_or_equal(bound), |x| x >= bound);
                check_predicate(path, &input, Predicate::equal(bound), |x| x == bound);
                check_predicate(path, &input, Predicate::not_equal(bound), |x| x != bound);
                let range = T::default()..bound;
                check_predicate(path, &input, !Predicate::within(range.clone()), |x| {
                    !range.contains(&x)
                });
            }
        }
    }
    for_all_types!(test);
}

#[test]
fn bit_tests_see_the_sign_bit() {
    let input = Pattern::AnyBits.make::<i16>(5000, 4);
    for path in paths::<i16>() {
        for bits in [0, 6, i16::MIN, i16::MIN + 1] {
            check_predicate(path, &input, Predicate::any_bits(bits), |x| x & bits != 0);
            check_predicate(path, &input, Predicate::all_bits(bits), |x| x & bits == bits);
        }
    }
}

#[test]
fn selections_from_any_input() {
    property((any_input(), -1000.0..1000.0_f32), |((pattern, len, seed), bound)| {
        let input = pattern.make::<f32>(len, seed);
        for path in paths::<f32>() {
            check_predicate(path, &input, Predicate::less(bound), |x| x < bound);
            check_mask(path, &input, seed % 101);
        }
    });
}

#[test]
fn a_mask_of_another_length_is_refused() {
    for path in paths::<u32>() {
        let error = path.device.select(&[1_u32, 2, 3], &[true, false]).unwrap_err();
        assert!(matches!(error, Error::LengthMismatch { .. }));
        assert_eq!(error.to_string(), "`input` has 3 elements, but `mask` has 2");
    }
}
