//! Any operator, over everything, segments and runs of keys.

use bytemuck::{Pod, Zeroable};
use upsweep::{Op, Operator, Prefix};

use crate::harness::{LONG, paths, paths_for_variants, property};
use crate::inputs::{Number, Pattern, any_input, beats, compare, hash};

/// Empty, tiny and huge segments, in a mix that the seed picks.
pub fn offsets(len: usize, seed: u64) -> Vec<usize> {
    let (longest, mut offsets) = ([3, 40, 700, 200_000][seed as usize % 4], vec![0, 0]);
    while offsets[offsets.len() - 1] < len {
        let random = hash(seed, offsets.len()) as usize;
        offsets.push(len.min(
            offsets[offsets.len() - 1]
                + (random >> 8) % if random.is_multiple_of(4) { longest } else { 3 },
        ));
    }
    offsets.push(len);
    offsets
}

pub fn runs<K: Number>(keys: &[K]) -> Vec<usize> {
    (0..=keys.len())
        .filter(|&at| at == 0 || at == keys.len() || compare(keys[at - 1], keys[at]).is_ne())
        .collect()
}

/// The reductions, the inclusive scan and the exclusive one.
pub fn plain<V: Copy>(
    values: &[V],
    offsets: &[usize],
    identity: V,
    combine: impl Fn(V, V) -> V,
) -> [Vec<V>; 3] {
    let [mut totals, mut inclusive, mut exclusive] = [const { Vec::new() }; 3];
    for pair in offsets.windows(2) {
        let mut total = identity;
        for &value in &values[pair[0]..pair[1]] {
            exclusive.push(total);
            total = combine(total, value);
            inclusive.push(total);
        }
        totals.push(total);
    }
    [totals, inclusive, exclusive]
}

/// The map x ↦ slope·x + offset, and the last index in it.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Map {
    slope: u32,
    offset: u32,
    last: i32,
}

pub const NO_MAP: Map = Map { slope: 1, offset: 0, last: -1 };

pub fn map_of(word: u32, index: usize) -> Map {
    Map { slope: word | 1, offset: word >> 3, last: index as i32 }
}

pub fn compose(f: Map, g: Map) -> Map {
    Map {
        slope: f.slope.wrapping_mul(g.slope),
        offset: f.offset.wrapping_mul(g.slope).wrapping_add(g.offset),
        last: f.last.max(g.last),
    }
}

/// It does not commute, and its names are ones that the kernel has too.
pub fn maps() -> Operator<u32, Map> {
    let wgsl = "
        struct Value { slope: u32, main: u32, last: i32 } /* fn len { */
        const TILE = 3u;
        fn main(word: u32) -> u32 { return word >> TILE; }
        fn transform(input: u32, thread: u32) -> Value { return Value(input | 1u, main(input), i32(thread)); }
        fn combine(f: Value, g: Value) -> Value { return Value(f.slope * g.slope, f.main * g.slope + g.main, max(f.last, g.last)); }";
    Operator::with_transform(wgsl, NO_MAP, map_of, compose)
}

#[test]
fn segments_at_every_length_are_combined_in_order() {
    for path in paths::<u32>() {
        for (seed, len) in
            (0..).zip([0, 1, 511, 512, 513, 1024, 2049, 9000, LONG, LONG, LONG, LONG])
        {
            let (input, offsets) = (Pattern::AnyBits.make::<u32>(len, seed), offsets(len, seed));
            let values: Vec<_> =
                input.iter().zip(0..).map(|(&word, index)| map_of(word, index)).collect();
            let [totals, _, exclusive] = plain(&values, &offsets, NO_MAP, compose);
            assert!(
                path.device.segmented_reduce(&input, &offsets, maps()).unwrap() == totals,
                "{len} on {}",
                path.name
            );
            assert!(
                path.device.segmented_scan(&input, &offsets, maps(), Prefix::Exclusive).unwrap()
                    == exclusive,
                "{len} on {}",
                path.name
            );
        }
    }
}

#[test]
fn the_callers_operator_reduces_and_scans_in_order() {
    property(any_input(), |(pattern, len, seed)| {
        let input = pattern.make::<u32>(len, seed);
        let values: Vec<_> =
            input.iter().zip(0..).map(|(&word, index)| map_of(word, index)).collect();
        let [totals, inclusive, _] = plain(&values, &[0, len], NO_MAP, compose);
        for path in paths_for_variants::<u32>() {
            assert_eq!(path.device.reduce_with(&input, maps()), Ok(totals[0]), "{}", path.name);
            assert!(
                path.device.scan_with(&input, maps(), Prefix::Inclusive).unwrap() == inclusive,
                "{}",
                path.name
            );
        }
    });
}

#[test]
fn a_value_of_eight_words_with_padding_and_a_loop_is_combined() {
    let wgsl = "
        struct Box { low: vec3f, sums: array<u32, 1>, turn: mat2x2f }
        fn combine(a: Box, b: Box) -> Box {
            var both = Box(min(a.low, b.low), a.sums, a.turn + b.turn);
            for (var at = 0; at < 1; at++) { both.sums[at] += b.sums[at]; }
            return both;
        }";
    let combine = |a: [f32; 8], b: [f32; 8]| {
        std::array::from_fn(|at| match at {
            0..3 => a[at].min(b[at]),
            3 => f32::from_bits(a[at].to_bits() + b[at].to_bits()),
            _ => a[at] + b[at],
        })
    };
    let identity = [99.0, 99.0, 99.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    let element = |index| {
        std::array::from_fn(|at| {
            if at == 3 { f32::from_bits(1) } else { (hash(at as u64, index) % 90) as f32 }
        })
    };
    let input: Vec<[f32; 8]> = (0..5000).map(element).collect();
    for path in paths_for_variants::<u32>() {
        let found =
            path.device.reduce_with(&input, Operator::new(wgsl, identity, combine)).unwrap();
        path.assert_same(&found, &input.iter().copied().fold(identity, combine), "boxes");
    }
}

#[test]
fn runs_of_keys_are_reduced_and_scanned() {
    fn test<K: Number, V: Number>(op: Op, everywhere: bool) {
        let combine = |a: V, b: V| {
            if op == Op::Sum {
                a.add_wrapping(b)
            } else if beats(op, b, a) {
                b
            } else {
                a
            }
        };
        let identity = if op == Op::Sum { V::default() } else { V::LEAST };
        for (pattern, len) in [
            (Pattern::Runs, LONG),
            (Pattern::Equal, LONG),
            (Pattern::Awkward, 4096),
            (Pattern::Rising, 5),
            (Pattern::Runs, 0),
        ] {
            let (keys, input) = (pattern.make::<K>(len, 1), Pattern::Awkward.make::<V>(len, 2));
            let offsets = runs(&keys);
            let [totals, inclusive, _] = plain(&input, &offsets, identity, combine);
            for path in if everywhere { paths::<u32>() } else { paths_for_variants::<u32>() } {
                let (firsts, found) = path.device.reduce_by_key(&keys, &input, op).unwrap();
                path.assert_same(
                    &firsts,
                    &offsets[..totals.len()].iter().map(|&at| keys[at]).collect::<Vec<_>>(),
                    pattern,
                );
                path.assert_same(&found, &totals, pattern);
                path.assert_same(
                    &path.device.scan_by_key(&keys, &input, op, Prefix::Inclusive).unwrap(),
                    &inclusive,
                    pattern,
                );
            }
        }
    }
    test::<f32, u32>(Op::Sum, true);
    test::<f64, i16>(Op::Max, false);
    test::<i8, f64>(Op::Max, false);
}

#[test]
fn float_sums_of_segments_are_accurate_and_repeat() {
    let (input, offsets) = (vec![0.1_f32; LONG], [0, 7, LONG]);
    for path in paths_for_variants::<u32>() {
        let [first, again] =
            [0; 2].map(|_| path.device.segmented_reduce(&input, &offsets, Op::Sum).unwrap());
        assert!(
            first == again && (first[1] / (0.1 * (LONG - 7) as f32) - 1.0).abs() < 1e-5,
            "{first:?} on {}",
            path.name
        );
    }
}

#[test]
fn offsets_that_do_not_rise_from_nothing_to_all_are_refused() {
    let cases: [(&[usize], _); 4] = [
        (&[], "none"),
        (&[1, 3], "first is 1"),
        (&[0, 2, 1, 3], "fall from 2 to 1"),
        (&[0, 2], "3 elements"),
    ];
    for (path, (offsets, words)) in
        paths::<u32>().into_iter().flat_map(|path| cases.map(|case| (path, case)))
    {
        let errors = [
            path.device.segmented_reduce(&[1, 2, 3], offsets, Op::Sum).unwrap_err(),
            path.device.segmented_sort(&mut [1, 2, 3], offsets, Default::default()).unwrap_err(),
            path.device.select_records(&[1, 2, 3], offsets, &[]).unwrap_err(),
        ];
        assert!(errors.iter().all(|error| error.to_string().contains(words)), "{errors:?}");
    }
}
