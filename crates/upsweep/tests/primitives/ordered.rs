//! What rests on an order: segmented sort, top K, merge, bounds and unique.

use std::cmp::Ordering;

use upsweep::SortOptions;

use crate::generic_scan::{offsets, runs};
use crate::harness::{LONG, Path, cpu_paths, paths, paths_for_variants};
use crate::inputs::{Number, Pattern, compare};

pub fn order<K: Number>(descending: bool) -> impl Fn(&K, &K) -> Ordering + Copy {
    move |&a, &b| if descending { compare(b, a) } else { compare(a, b) }
}

/// The keys of each segment in order, and where each came from.
pub fn sorted<K: Number>(keys: &[K], offsets: &[usize], descending: bool) -> (Vec<K>, Vec<u32>) {
    let mut pairs: Vec<_> = keys.iter().copied().zip(0..).collect();
    offsets
        .windows(2)
        .for_each(|pair| pairs[pair[0]..pair[1]].sort_by(|a, b| order(descending)(&a.0, &b.0)));
    pairs.into_iter().unzip()
}

/// Runs `$test` with floats on every path, and with a wide and a narrow type where variants run. It gets the
/// paths, keys, a seed, and whether they descend.
macro_rules! for_some_keys {
    ($test:ident) => {
        let cases = [
            (Pattern::Awkward, 0),
            (Pattern::Zeros, 1),
            (Pattern::Awkward, 3000),
            (Pattern::Runs, LONG),
            (Pattern::AnyBits, 9000),
            (Pattern::Equal, 961),
        ];
        for (seed, (pattern, len)) in (0..).zip(cases) {
            $test::<f32>(paths::<u32>(), pattern.make(len, seed), seed, false);
            $test::<f64>(paths_for_variants::<u32>(), pattern.make(len / 4, seed), seed, true);
            $test::<i8>(paths_for_variants::<u32>(), pattern.make(len / 4, seed), seed, true);
        }
    };
}

fn options(descending: bool) -> SortOptions {
    if descending { SortOptions::new().descending() } else { SortOptions::new() }
}

/// Sorts each segment with the keys' indices as values, on every path.
fn check_segments<K: Number>(
    paths: &[&Path],
    keys: &[K],
    offsets: &[usize],
    descending: bool,
    seed: u64,
) {
    let (expected, indices) = sorted(keys, offsets, descending);
    for path in paths {
        let (mut own, mut values) = (keys.to_vec(), Vec::from_iter(0..keys.len() as u32));
        path.device
            .segmented_sort_pairs(&mut own, &mut values, offsets, options(descending))
            .unwrap();
        path.assert_same(&values, &indices, seed);
        path.assert_same(&own, &expected, seed);
    }
}

/// The CPU sorts a segment in one of three ways, by its length and the width of its vectors.
#[test]
fn segments_of_every_kind_of_length_on_the_cpu() {
    fn test<K: Number>(descending: bool) {
        let lens = [15, 16, 0, 256, 257, 1024, 1025, 17, 1 << 14, (1 << 14) + 1];
        let offsets = Vec::from_iter((0..=lens.len()).map(|count| lens[..count].iter().sum()));
        let keys = Pattern::Awkward.make::<K>(offsets[lens.len()], 1);
        check_segments(&Vec::from_iter(cpu_paths()), &keys, &offsets, descending, 1);
    }
    test::<f32>(false);
    test::<f64>(true);
    test::<i8>(true);
}

#[test]
fn each_segment_is_sorted_stably() {
    fn test<K: Number>(paths: Vec<&Path>, keys: Vec<K>, seed: u64, descending: bool) {
        for offsets in [offsets(keys.len(), seed), offsets(keys.len(), seed + 2)] {
            check_segments(&paths, &keys, &offsets, descending, seed);
        }
    }
    for_some_keys!(test);
    for path in paths_for_variants::<u32>() {
        let (mut keys, mut wide) = ([0x21_u32, 0x13, 0x11, 0x32], [1.0_f64, 2.0, 3.0, 4.0]);
        path.device
            .segmented_sort_pairs(&mut keys, &mut wide, &[0, 3, 4], SortOptions::new().bits(0..4))
            .unwrap();
        assert_eq!(wide, [1.0, 3.0, 2.0, 4.0]);
        path.device.segmented_sort(&mut keys, &[0, 4], SortOptions::new()).unwrap();
        assert_eq!(keys, [0x11, 0x13, 0x21, 0x32]);
        let (mut keys, mut names) = ([2_u32, 1, 0], [*b"two", *b"one", *b"nil"]);
        path.device
            .segmented_sort_pairs(&mut keys, &mut names, &[0, 2, 3], SortOptions::new())
            .unwrap();
        assert_eq!((keys, names), ([1, 2, 0], [*b"one", *b"two", *b"nil"]));
    }
}

#[test]
fn the_top_keys_are_the_first_of_a_sort() {
    fn tops(path: &Path) -> &[usize] {
        if path.is_spared() && !path.name.contains("shrunken") {
            &[100]
        } else {
            &[0, 1, 100, 5000]
        }
    }
    fn test<K: Number>(paths: Vec<&Path>, keys: Vec<K>, _: u64, descending: bool) {
        let (expected, indices) = sorted(&keys, &[0, keys.len()], descending);
        for (path, top) in
            paths.into_iter().flat_map(|path| tops(path).iter().map(move |&top| (path, top)))
        {
            let ((found, places), len) =
                (path.device.top_k(&keys, top, options(descending)).unwrap(), top.min(keys.len()));
            path.assert_same(
                &places.into_iter().map(|index| index as u32).collect::<Vec<_>>(),
                &indices[..len],
                top,
            );
            path.assert_same(&found, &expected[..len], top);
        }
    }
    for_some_keys!(test);
}

#[test]
fn each_rows_top_keys_are_the_first_of_its_sort() {
    fn test<K: Number>(paths: Vec<&Path>, keys: Vec<K>, _: u64, descending: bool) {
        let shapes =
            [(1, 1), (37, 40), (1_001, 50), (2_050, 1_024), (3_000, 1_025), (keys.len().max(1), 7)];
        for (row_len, top) in shapes {
            // At most so many rows, since each takes a workgroup.
            let keys = &keys[..(keys.len() / row_len).min(150) * row_len];
            let offsets = Vec::from_iter((0..=keys.len()).step_by(row_len));
            let (all, order) = sorted(keys, &offsets, descending);
            let is_first = |at: &usize| at % row_len < top;
            let expected = Vec::from_iter((0..keys.len()).filter(is_first).map(|at| all[at]));
            let places = Vec::from_iter(
                (0..keys.len()).filter(is_first).map(|at| order[at] as usize % row_len),
            );
            for path in &paths {
                let found =
                    path.device.top_k_rows(keys, row_len, top, options(descending)).unwrap();
                path.assert_indices(&found.1, &places, (row_len, top));
                path.assert_same(&found.0, &expected, (row_len, top));
            }
        }
    }
    for_some_keys!(test);
}

#[test]
fn a_merge_is_a_stable_sort_of_both_and_bounds_count_keys() {
    fn test<K: Number>(paths: Vec<&Path>, keys: Vec<K>, _: u64, descending: bool) {
        let (len, options) = (keys.len(), options(descending));
        let ((halves, indices), (merged, moved)) =
            (sorted(&keys, &[0, len / 3, len], descending), sorted(&keys, &[0, len], descending));
        let queries = [K::awkward(), keys[..len / 2].to_vec()].concat();
        let bounds = |most| {
            queries
                .iter()
                .map(|query| merged.partition_point(|key| order(descending)(key, query) <= most))
                .collect::<Vec<_>>()
        };
        for path in paths {
            let found = path
                .device
                .merge_pairs(
                    halves.split_at(len / 3).into(),
                    indices.split_at(len / 3).into(),
                    options,
                )
                .unwrap();
            path.assert_same(&found.1, &moved, len);
            path.assert_same(
                &path.device.merge(halves.split_at(len / 3).into(), options).unwrap(),
                &merged,
                len,
            );
            path.assert_indices(
                &path.device.lower_bound(&merged, &queries, options).unwrap(),
                &bounds(Ordering::Less),
                len,
            );
            path.assert_indices(
                &path.device.upper_bound(&merged, &queries, options).unwrap(),
                &bounds(Ordering::Equal),
                len,
            );
        }
    }
    for_some_keys!(test);
}

#[test]
fn unique_takes_all_zeros_and_all_nans_as_one() {
    let keys = Pattern::Awkward.make::<f32>(5000, 1);
    let (in_order, _) = sorted(&keys, &[0, keys.len()], false);
    let (values, counts): (Vec<_>, Vec<_>) =
        runs(&in_order).windows(2).map(|pair| (in_order[pair[0]], pair[1] - pair[0])).unzip();
    for path in paths_for_variants::<f32>() {
        let found = path.device.unique(&keys).unwrap();
        path.assert_same(&found.values, &values, "values");
        assert_eq!(found.lengths, counts);
    }
}
