use upsweep::Op;

use crate::harness::{LONG, Path, cpu_paths, for_all_types, paths, paths_for_variants, property};
use crate::inputs::{Number, Pattern, any_input, beats};

pub fn first_extreme<T: Number>(input: &[T], op: Op) -> Option<usize> {
    (0..input.len())
        .reduce(|best, index| if beats(op, input[index], input[best]) { index } else { best })
}

fn check_extremes<T: Number>(path: &Path, input: &[T]) {
    let device = &path.device;
    let (lowest, highest) = (first_extreme(input, Op::Min), first_extreme(input, Op::Max));
    path.assert_indices(device.argmin(input).unwrap().as_slice(), lowest.as_slice(), "arg-min");
    path.assert_indices(device.argmax(input).unwrap().as_slice(), highest.as_slice(), "arg-max");
    path.assert_same(
        device.min(input).unwrap().as_slice(),
        lowest.map(|at| input[at]).as_slice(),
        "min",
    );
    path.assert_same(
        device.max(input).unwrap().as_slice(),
        highest.map(|at| input[at]).as_slice(),
        "max",
    );
}

#[test]
fn integer_sums_wrap_and_wide_ones_do_not() {
    fn test<T: Number + Into<i128>>() {
        for path in if size_of::<T>() == 4 { paths::<T>() } else { paths_for_variants::<T>() } {
            for len in path.lengths() {
                let input = Pattern::AnyBits.make::<T>(len, 1);
                let wrapped = input.iter().fold(T::default(), |sum, &x| sum.add_wrapping(x));
                path.assert_same(&[path.device.sum(&input).unwrap()], &[wrapped], len);
                let exact: i128 = input.iter().map(|&x| x.into()).sum();
                assert_eq!(
                    path.device.wide_sum(&input).unwrap().to_string(),
                    exact.to_string(),
                    "{}",
                    path.name
                );
            }
        }
    }
    for_all_types!(test: u8 i8 u16 i16 u32 i32 u64 i64);
}

#[test]
fn float_sums_are_accurate_and_repeat_exactly() {
    fn test<T: Number<Sum = f64>>() {
        for path in paths::<T>().into_iter().filter(|path| path.sums::<T>()) {
            for len in path.lengths() {
                let input = Pattern::Moderate.make::<T>(len, 2);
                let exact: f64 = input.iter().map(|x| x.real()).sum();
                let magnitudes: f64 = input.iter().map(|x| x.real().abs()).sum();
                let (sum, wide) =
                    (path.device.sum(&input).unwrap(), path.device.wide_sum(&input).unwrap());
                assert!(
                    (sum.real() - exact).abs() <= 1e-7 * magnitudes,
                    "{sum} for {exact} on {}",
                    path.name
                );
                assert!(
                    (wide - exact).abs() <= 1e-13 * magnitudes,
                    "{wide} for {exact} on {}",
                    path.name
                );
                path.assert_same(&[path.device.wide_sum(&input).unwrap()], &[wide], "again");
            }
        }
    }
    for_all_types!(test: f32 f64);
}

#[test]
fn wide_float_sums_cover_the_whole_range() {
    let (tiny, infinity) = (f32::from_bits(1), f32::INFINITY);
    let cases: [&[f32]; 9] = [
        &[f32::MAX; 3],
        &[-f32::MAX, -f32::MAX, 1e30],
        &[tiny; 5],
        &[1.0, -1e-30],
        &[1e8, 1.0, -1e8],
        &[2.5, -2.5],
        &[1.0, infinity],
        &[-infinity, f32::MAX],
        &[-0.1],
    ];
    for path in paths::<f32>() {
        for input in cases {
            let exact: f64 = input.iter().map(|&x| f64::from(x)).sum();
            path.assert_same(&[path.device.wide_sum(input).unwrap()], &[exact], input);
        }
        for input in [[1.0, f32::NAN], [infinity, -infinity]] {
            assert!(path.device.wide_sum(&input).unwrap().is_nan(), "{input:?} on {}", path.name);
        }
    }
}

#[test]
fn extremes_are_the_first_of_their_kind() {
    fn test<T: Number>() {
        for path in paths_for_variants::<T>() {
            for pattern in Pattern::ALL {
                check_extremes(path, &pattern.make::<T>(LONG / 2, 3));
            }
        }
    }
    for_all_types!(test);
}

#[test]
fn extremes_at_every_length() {
    for path in paths::<f32>() {
        for len in path.lengths() {
            check_extremes(path, &Pattern::Falling.make::<f32>(len, 0));
        }
    }
}

/// The lengths take less than a vector, a last one that overlaps, and more of them than a byte can number.
#[test]
fn short_extremes_with_every_instruction_set() {
    fn test<T: Number>() {
        for path in cpu_paths() {
            for len in (1..70).chain((70..9000).step_by(331)) {
                for pattern in [Pattern::AnyBits, Pattern::Awkward, Pattern::Falling] {
                    check_extremes(path, &pattern.make::<T>(len, len as u64));
                }
            }
        }
    }
    for_all_types!(test);
}

#[test]
fn extremes_of_any_input() {
    property(any_input(), |(pattern, len, seed)| {
        for path in paths_for_variants::<f32>() {
            check_extremes(path, &pattern.make::<f32>(len, seed));
            check_extremes(path, &pattern.make::<i32>(len, seed));
        }
    });
}
