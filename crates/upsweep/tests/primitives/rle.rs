use std::iter::repeat_n;

use upsweep::Error;

use crate::harness::{LONG, Path, for_all_types, paths, property};
use crate::inputs::{Number, Pattern, any_input, hash};

pub fn runs<T: Number>(input: &[T]) -> (Vec<T>, Vec<usize>) {
    let runs = input.chunk_by(|a, b| bytemuck::bytes_of(a) == bytemuck::bytes_of(b));
    runs.map(|run| (run[0], run.len())).unzip()
}

fn check<T: Number>(path: &Path, input: &[T]) {
    let (values, lengths) = runs(input);
    let found = path.device.rle_encode(input).unwrap();
    path.assert_same(&found.values, &values, "values");
    path.assert_indices(&found.lengths, &lengths, "lengths");
    path.assert_same(&path.device.rle_decode(&values, &lengths).unwrap(), input, "decoded");
}

#[test]
fn runs_at_every_length() {
    for path in paths::<u32>() {
        for len in path.lengths() {
            for pattern in [Pattern::Runs, Pattern::Equal, Pattern::Rising] {
                check(path, &pattern.make::<u32>(len, 1));
            }
        }
    }
}

#[test]
fn runs_of_every_type_keep_their_bits() {
    fn test<T: Number>() {
        for path in paths::<T>() {
            check(path, &Pattern::Runs.make::<T>(LONG, 2));
            check(path, &[T::cast(f64::NAN)]);
            check(path, &[0.0, -0.0, f64::NAN, f64::NAN].map(T::cast));
        }
    }
    for_all_types!(test);
}

#[test]
fn runs_of_any_input() {
    property(any_input(), |(pattern, len, seed)| {
        paths::<f32>().into_iter().for_each(|path| check(path, &pattern.make::<f32>(len, seed)));
    });
}

#[test]
fn decoding_takes_floods_of_empty_runs_beside_huge_ones() {
    let length = |run| match run {
        0..90_000 | 110_000.. => usize::from(hash(3, run).is_multiple_of(5000)),
        100_000 => 700_000,
        _ => hash(3, run) as usize % 4,
    };
    let (values, lengths): (Vec<u32>, Vec<_>) =
        (0..LONG).map(|run| (run as u32, length(run))).unzip();
    let expected: Vec<_> =
        values.iter().zip(&lengths).flat_map(|(&value, &n)| repeat_n(value, n)).collect();
    for path in paths::<u32>() {
        path.assert_same(&path.device.rle_decode(&values, &lengths).unwrap(), &expected, "uneven");
        path.assert_same(&path.device.rle_decode(&[1_u32, 2], &[0, 0]).unwrap(), &[], "all empty");
    }
}

#[test]
fn impossible_runs_are_refused() {
    for path in paths::<u32>() {
        let decode = |lengths: &[usize]| path.device.rle_decode(&[1_u32, 2], lengths).unwrap_err();
        assert!(matches!(decode(&[1]), Error::LengthMismatch { .. }));
        assert!(matches!(decode(&[usize::MAX, 2]), Error::OutOfMemory { .. }));
        assert!(matches!(decode(&[usize::MAX / 16, 2]), Error::OutOfMemory { .. }));
    }
}
