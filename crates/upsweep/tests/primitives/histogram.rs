use upsweep::{Bins, Counts, Error, HistogramOptions};

use crate::harness::{LONG, Path, for_all_types, paths, paths_for_variants, property};
use crate::inputs::{Number, Pattern, any_input};

/// Counts by the definition: between each pair of edges, in the sorted samples.
pub fn count_between<T: Number>(samples: impl IntoIterator<Item = T>, edges: &[f64]) -> Vec<u64> {
    let mut sorted: Vec<_> = samples.into_iter().map(T::real).filter(|x| !x.is_nan()).collect();
    sorted.sort_by(f64::total_cmp);
    let mut below: Vec<_> =
        edges.iter().map(|&edge| sorted.partition_point(|&x| x < edge)).collect();
    below[edges.len() - 1] = sorted.partition_point(|&x| x <= edges[edges.len() - 1]);
    below.windows(2).map(|pair| (pair[1] - pair[0]) as u64).collect()
}

/// The samples of one channel, in rows of `width` pixels that are `stride` samples apart.
pub fn channel_of<T: Number>(
    input: &[T],
    channel: usize,
    [channels, width, stride]: [usize; 3],
) -> Vec<T> {
    input
        .chunks(stride)
        .flat_map(|row| row.iter().take(width * channels).skip(channel).step_by(channels))
        .copied()
        .collect()
}

fn check<T: Number>(path: &Path, input: &[T], bins: Bins) -> Counts {
    let found = path.device.histogram(input, bins.clone()).unwrap();
    path.assert_same(found.counts(), &count_between(input.iter().copied(), found.edges()), &bins);
    found
}

#[test]
fn cases_that_other_libraries_get_wrong() {
    fn case<T: Number>(input: &[T], bins: Bins, expected: &[u64]) {
        for path in paths::<T>() {
            path.assert_same(check(path, input, bins.clone()).counts(), expected, input);
        }
    }
    case(&[0_u32, 1, 3, 5, 5, 8, 10, 11, 400], Bins::even(7, 0.0, 11.0), &[2, 1, 0, 2, 0, 1, 2]);
    case(&[i16::MIN, -1, 0, i16::MAX], Bins::even(4, -32768.0, 32767.0), &[1; 4]);
    case(&[i16::MIN, -1, 0, i16::MAX], Bins::spanning(4), &[1; 4]);
    case(&[-100_i8, -3, 7, 90], Bins::even(4, -100.0, 100.0), &[1; 4]);
    case(&[1.0_f32], Bins::even(10, 0.9, 1.1), &[0, 0, 0, 0, 0, 1, 0, 0, 0, 0]);
    case(&[1.0_f64], Bins::even(10, 0.9, 1.1), &[0, 0, 0, 0, 0, 1, 0, 0, 0, 0]);
    case(&[7_u32; 3], Bins::spanning(4), &[0, 0, 3, 0]);
    case(&[f32::MIN, 0.0, f32::MAX, f32::INFINITY, f32::NAN], Bins::spanning(2), &[1, 2]);
    case::<f32>(&[], Bins::spanning(2), &[0, 0]);
}

/// The expected edges are what `numpy.histogram_bin_edges` gives.
#[test]
fn edges_are_numpys_to_the_last_bit() {
    fn edges<T: Number>(input: &[T], bins: Bins, expected: &[f64]) {
        for path in paths::<T>() {
            path.assert_same(check(path, input, bins.clone()).edges(), expected, &bins);
        }
    }
    edges(
        &[0.1_f32, 0.83],
        Bins::spanning(7),
        &[
            0.10000000149011612,
            0.20428571105003357,
            0.3085714280605316,
            0.4128571152687073,
            0.5171428322792053,
            0.6214285492897034,
            0.7257142663002014,
            0.8299999833106995,
        ],
    );
    edges(
        &[0.5_f32],
        Bins::even(7, 0.1, 0.83),
        &[
            0.10000000149011612,
            0.20428571105003357,
            0.3085714280605316,
            0.41285714507102966,
            0.5171428322792053,
            0.6214285492897034,
            0.7257142663002014,
            0.8299999833106995,
        ],
    );
    edges(
        &[0.1_f64, 0.83],
        Bins::spanning(7),
        &[
            0.1,
            0.2042857142857143,
            0.3085714285714286,
            0.4128571428571428,
            0.5171428571428571,
            0.6214285714285714,
            0.7257142857142856,
            0.83,
        ],
    );
    edges(
        &[-3_i32, 8],
        Bins::spanning(7),
        &[
            -3.0,
            -1.4285714285714286,
            0.1428571428571428,
            1.7142857142857144,
            3.2857142857142856,
            4.857142857142857,
            6.428571428571429,
            8.0,
        ],
    );
    edges(
        &[0.3_f32],
        Bins::spanning(3),
        &[-0.19999998807907104, 0.13333335518836975, 0.46666669845581055, 0.800000011920929],
    );
}

#[test]
fn bytes_at_every_length() {
    for path in paths::<u8>() {
        for len in path.lengths() {
            let found =
                check(path, &Pattern::AnyBits.make::<u8>(4 * len + len % 4, 1), Bins::per_value());
            assert_eq!(found.edges(), (0..=256).map(f64::from).collect::<Vec<_>>());
        }
    }
}

/// With so many samples, the CPU counts each value and then adds up each bin's.
#[test]
fn many_narrow_samples_between_awkward_edges() {
    fn test<T: Number>() {
        let (input, far) = (Pattern::AnyBits.make::<T>(300_000, 3), f64::INFINITY);
        let kinds = [
            Bins::edges([-far, -7e4, -100.5, -1.0, 0.0, 0.0, 0.1, 0.2, 2.0, 127.0, 7e4, far]),
            Bins::edges([-3.0, 0.5, 100.0, 100.0]),
            Bins::edges([-1e300, -1e9]),
            Bins::even(700, -20.3, 99.5),
        ];
        for (bins, channels) in kinds.iter().flat_map(|bins| (1..=4).map(move |n| (bins, n))) {
            let options = HistogramOptions::new(bins.clone()).channels(channels);
            let found = upsweep::Device::cpu().histogram(&input, options).unwrap();
            for (channel, counts) in found.channels().enumerate() {
                let samples = input.iter().copied().skip(channel).step_by(channels);
                assert_eq!(counts, count_between(samples, found.edges()), "{bins:?}, {channels}");
            }
        }
    }
    test::<u8>();
    test::<i8>();
    test::<u16>();
    test::<i16>();
}

#[test]
fn every_type_with_every_kind_of_bins() {
    fn test<T: Number>() {
        let uneven =
            [f64::NEG_INFINITY, -700.5, -1.0, 0.0, 0.0, 0.1, 2.0, 100.0, 1e10, f64::INFINITY];
        for path in paths_for_variants::<T>() {
            for (pattern, len) in [(Pattern::Moderate, 2 * LONG), (Pattern::Awkward, 500)] {
                let input = pattern.make::<T>(len, 2);
                let finite = input.iter().map(|x| x.real()).filter(|x| x.is_finite());
                let range =
                    [finite.clone().fold(f64::MAX, f64::min), finite.fold(f64::MIN, f64::max)];
                let spanning = check(path, &input, Bins::spanning(37));
                assert_eq!([spanning.edges()[0], spanning.edges()[37]], range, "{}", path.name);
                check(path, &input, Bins::even(50, -333.3, 470.0));
                check(path, &input, Bins::edges(uneven));
            }
            let awkward = T::awkward();
            for [low, high] in
                [[-9e20, -8e20], [8e20, 9e20], [-1e10, 1e10], [0.25, 0.75], [2.0, 2.0]]
            {
                check(path, &awkward, Bins::even(5, low, high));
            }
        }
    }
    for_all_types!(test);
}

#[test]
fn a_bin_for_each_narrow_value() {
    fn test<T: Number>() {
        for path in paths::<T>() {
            for pattern in [Pattern::AnyBits, Pattern::Equal] {
                let found = check(path, &pattern.make::<T>(2 * LONG, 3), Bins::per_value());
                assert_eq!(
                    (found.bins(), found.edges()[0]),
                    (1 << (8 * size_of::<T>()), T::LEAST.real())
                );
            }
        }
    }
    for_all_types!(test: u8 i8 u16 i16);
}

#[test]
fn from_one_bin_to_the_most() {
    for path in paths::<f32>() {
        for bins in [1, 1024, 3000, 8000, 50_000, Bins::MAX] {
            for pattern in [Pattern::Moderate, Pattern::TwoValued] {
                let (input, bins) =
                    (pattern.make::<f32>(LONG / 2, 4), Bins::even(bins, -900.0, 1000.0));
                match path.device.histogram(&input, bins.clone()) {
                    // No real device has bindings as small as this path's.
                    Err(error) if path.name.contains("shrunken") => {
                        assert!(
                            error.to_string().contains("needs 4194324 bytes in one binding"),
                            "{error}"
                        );
                    }
                    _ => drop(check(path, &input, bins)),
                }
            }
        }
    }
}

#[test]
fn channels_and_padded_rows() {
    fn test<T: Number>() {
        let bins = if size_of::<T>() == 1 { Bins::per_value() } else { Bins::spanning(100) };
        for path in paths_for_variants::<T>() {
            for channels in 1..=4 {
                // No padding; narrow rows; ordinary ones; and rows longer than a chunk.
                for (width, padding, rows) in
                    [(9000, 0, 1), (1, 1, 9000), (333, 5, 70), (70_000, 3, 2)]
                {
                    let stride = width * channels + padding;
                    let input = Pattern::AnyBits.make::<T>(rows * stride - padding, 5);
                    let options = HistogramOptions::new(bins.clone()).channels(channels);
                    let options = if padding > 0 { options.rows(width, stride) } else { options };
                    let found = path.device.histogram(&input, options).unwrap();
                    assert_eq!(found.channels().len(), channels);
                    for (channel, counts) in found.channels().enumerate() {
                        let samples = channel_of(&input, channel, [channels, width, stride]);
                        path.assert_same(
                            counts,
                            &count_between(samples, found.edges()),
                            (channel, channels, width),
                        );
                    }
                }
            }
        }
    }
    for_all_types!(test: u8 u16);
}

#[test]
fn padding_is_no_part_of_the_range() {
    for path in paths::<f32>() {
        let options = HistogramOptions::new(Bins::spanning(2)).channels(2).rows(1, 3);
        let found = path.device.histogram(&[1.0_f32, 5.0, 99.0, 2.0, 4.0, -99.0], options).unwrap();
        assert_eq!((found.edges(), found.counts()), (&[1.0, 3.0, 5.0][..], &[2, 0, 0, 2][..]));
        assert_eq!(found.cumulative().counts(), [2, 2, 0, 2]);
    }
}

#[test]
fn more_equal_values_than_a_float_can_count() {
    let input = vec![9_u8; (1 << 24) + 1];
    for path in paths::<u8>() {
        let found = path.device.histogram(&input, Bins::per_value()).unwrap();
        assert_eq!(found.counts()[8..11], [0, (1 << 24) + 1, 0], "{}", path.name);
    }
}

#[test]
fn histograms_of_any_input() {
    property(
        (any_input(), 1..2000_usize, -1500.0..500.0, 0.0..2000.0),
        |((pattern, len, seed), bins, low, width)| {
            for path in paths::<f32>() {
                check(path, &pattern.make::<f32>(len, seed), Bins::even(bins, low, low + width));
                check(path, &pattern.make::<i32>(len, seed), Bins::spanning(bins));
            }
        },
    );
}

#[test]
fn senseless_options_are_refused_by_name() {
    let ten = || HistogramOptions::new(Bins::spanning(10));
    let cases: [(HistogramOptions, &str, &str); 12] = [
        (Bins::even(0, 0.0, 1.0).into(), "bins", "not 0"),
        (Bins::spanning(usize::MAX).into(), "bins", "1 to 1048576"),
        (Bins::per_value().into(), "bins", "not u32"),
        (Bins::edges([1.0]).into(), "bins", "not 0"),
        (Bins::even(4, 2.0, 1.0).into(), "range", "inverted"),
        (Bins::even(4, 0.0, f64::NAN).into(), "range", "not finite"),
        (Bins::edges([0.0, 2.0, 1.0]).into(), "edges", "edge 1 is 2"),
        (Bins::edges([0.0, f64::NAN]).into(), "edges", "NaN"),
        (ten().channels(5), "channels", "not 5"),
        (ten().channels(2), "channels", "within a pixel"),
        (ten().rows(0, 4), "rows", "width is 0"),
        (ten().channels(3).rows(2, 5), "rows", "stride of 5"),
    ];
    for path in paths::<u32>() {
        for (options, blamed, cause) in cases.clone() {
            let error = path.device.histogram(&[1_u32, 2, 3], options).unwrap_err();
            assert!(
                matches!(error, Error::Invalid { setting, .. } if setting == blamed),
                "{error}"
            );
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}

/// The weights are small integers, so their sums are exact in any order.
#[test]
fn weights_add_up_in_their_samples_bins() {
    fn test<T: Number, W: Number + upsweep::Word + From<u8>>(len: usize, bins: Bins) {
        let input = Pattern::Awkward.make::<T>(len, 1);
        let masses =
            Vec::from_iter(Pattern::AnyBits.make::<u8>(len, 2).into_iter().map(|bits| bits % 4));
        let weights = Vec::from_iter(masses.iter().map(|&mass| W::from(mass)));
        let repeated =
            input.iter().zip(&masses).flat_map(|(&sample, &mass)| vec![sample; mass.into()]);
        for path in paths_for_variants::<T>() {
            let found = path.device.weighted_histogram(&input, &weights, bins.clone()).unwrap();
            let sums = Vec::from_iter(found.sums.iter().map(|sum| sum.real() as u64));
            path.assert_same(&sums, &count_between(repeated.clone(), &found.edges), &bins);
            let error = path.device.weighted_histogram(&input, &[W::from(1)], bins.clone());
            assert!(matches!(error, Err(Error::LengthMismatch { second: "weights", .. })));
        }
    }
    test::<f32, f32>(LONG, Bins::even(7, -1.0, 1.0));
    test::<f32, f32>(5_001, Bins::edges([f64::NEG_INFINITY, -1.0, 0.0, 0.0, 1e-40, f64::INFINITY]));
    test::<f32, f32>(0, Bins::spanning(3));
    test::<i8, u32>(5_001, Bins::per_value());
    test::<u32, u32>(5_001, Bins::spanning(1000));
}
