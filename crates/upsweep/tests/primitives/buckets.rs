//! The sort by buckets, and the segmented sort, which shares its kernels. Tiles are small here, so that short inputs
//! have many buckets to a tile, buckets of many tiles, and segments of many runs.

use std::any::Any;
use std::sync::LazyLock;

use proptest::prelude::*;
use upsweep::planning::{Keys, Kind, SortArguments, SortKernels};
use upsweep::shaders::sort::buckets::BUCKETED_LEN;
use upsweep::{Gpu, Len, SegmentedSort, Slice, Sort, SortOptions, Word, wgpu};
use upsweep_gpu::plan::{Length, Shape, Span, Steps, Tuning};

use crate::harness::on_gpu::gpus;
use crate::harness::{Path, paths_for_variants, property};
use crate::inputs::{Number, Pattern, compare, hash};
use crate::ordered::sorted;
use crate::recording::{CAPACITY, Placed, submit};
use crate::sort::stable_order;

const TILE: usize = 384;
/// The keys of a segment's run with that tile.
const RUN: usize = 341;

fn with_small_tiles(gpu: &Gpu, forces_buckets: bool) -> Gpu {
    let tuning = Tuning {
        bucket_len: 1_000,
        bucket_bits: 25,
        forces_buckets,
        tile_sort: Shape { groups: 7, ..Shape::new(128, 3) },
        tile_merge: Shape { groups: 7, ..Shape::new(128, 1) },
        single_tile: Shape::new(256, 3),
        sort: Shape { window: 4, groups: 3, ..Shape::new(256, 4) },
        sort_pairs: Shape { window: 4, groups: 3, ..Shape::new(256, 4) },
        tiny_len: 0,
        short_len: 0,
        medium_len: 0,
        ..Tuning::of(gpu).clone()
    };
    tuning.apply(gpu)
}

/// Each path's GPU with small tiles, on which every sort goes by buckets.
static FORCED: LazyLock<Vec<(&Path, Gpu)>> = LazyLock::new(|| {
    let paths = paths_for_variants::<u32>().into_iter();
    paths.filter_map(|path| Some((path, with_small_tiles(path.gpu.as_ref()?, true)))).collect()
});

fn picked<T: Copy>(items: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&at| items[at]).collect()
}

#[test]
fn buckets_of_every_size_are_sorted_stably() {
    fn test<K: Number + Word>(descending: bool) {
        let options = if descending { SortOptions::new().descending() } else { SortOptions::new() };
        for (path, gpu) in &*FORCED {
            let device = upsweep::Device::from(gpu.clone());
            for (seed, pattern) in (0..).zip(Pattern::ALL) {
                let keys =
                    pattern.make::<K>(TILE * (3 + 2 * seed as usize) + seed as usize % 3, seed);
                let (expected, indices) = sorted(&keys, &[0, keys.len()], descending);
                let (mut found, mut values) = (keys.clone(), Vec::from_iter(0..keys.len() as u32));
                device.sort_pairs_with(&mut found, &mut values, options).unwrap();
                path.assert_same(&values, &indices, pattern);
                path.assert_same(&found, &expected, pattern);
            }
        }
    }
    test::<f32>(true);
    test::<f64>(false);
}

/// Their sweeps need not be stable within a tile whose keys agree in the digits that are already sorted.
#[test]
fn integers_without_values_are_sorted_with_and_without_buckets() {
    for (path, forced) in &*FORCED {
        for gpu in [forced.clone(), with_small_tiles(forced, false)] {
            for mask in [u32::MAX, 0xff00_0000, 0xff01_0101, 0x0101_01ff, 0x00ff_0100] {
                let mut keys =
                    Vec::from_iter((0..CAPACITY).map(|at| (hash(1, at) as u32 & mask) as i32));
                let mut expected = keys.clone();
                expected.sort();
                upsweep::Device::from(gpu.clone()).sort(&mut keys).unwrap();
                path.assert_same(&keys, &expected, mask);
            }
        }
    }
}

/// Five sweeps would end in the spare buffers, and two do not.
#[test]
fn a_plan_takes_buckets_or_not_from_one_recording_to_the_next() {
    let field = |key: u64| key << 21 >> 24;
    for (path, forced) in &*FORCED {
        let gpu = &with_small_tiles(forced, false);
        let plan = Sort::<u64>::builder()
            .values::<u64>()
            .bits(3..43)
            .capacity(CAPACITY)
            .build(gpu)
            .unwrap();
        let cases = [
            (Pattern::AnyBits, CAPACITY),
            (Pattern::TwoValued, 9_001),
            (Pattern::AnyBits, 999),
            (Pattern::AnyBits, 5_003),
            (Pattern::AnyBits, 200),
        ];
        for (pattern, len) in cases {
            let (keys, values) =
                (pattern.make::<u64>(CAPACITY, 1), Pattern::AnyBits.make::<u64>(CAPACITY, 2));
            let own = [Placed::new(gpu, 3, &keys), Placed::new(gpu, 1, &values)];
            let other = [5, 2].map(|start| Placed::<u64>::blank(gpu, start, CAPACITY));
            let word = gpu.upload(&[len as u32]).unwrap();
            submit(gpu, |encoder| {
                let (input, len) =
                    ((own[0].slice(), own[1].slice()), Len::OnGpu(Slice::new(&word)));
                plan.record_pairs_into(encoder, input, (other[0].slice(), other[1].slice()), len)?;
                plan.record_pairs(encoder, input.0, input.1, len)
            });
            let order = stable_order(&keys[..len], |a, b| field(a).cmp(&field(b)));
            for [found_keys, found_values] in [own, other] {
                found_keys.expect(path, &picked(&keys, &order));
                found_values.expect(path, &picked(&values, &order));
            }
        }
    }
}

/// Either choice gives the same result, so this reads the choice itself.
#[test]
fn the_sample_takes_buckets_only_for_keys_that_suit_them() {
    const LEN: usize = 50_000;
    let gpu = &with_small_tiles(gpus().next().unwrap().1, false);
    let kernels = SortKernels::new(gpu, Keys::plain(Kind::Unsigned, 1), 0, LEN).unwrap();
    let takes_buckets = |key: fn(u32) -> u32| {
        let keys = gpu.upload(&Vec::from_iter((0..LEN).map(|at| key(hash(3, at) as u32)))).unwrap();
        let (mut steps, pairs) =
            (Steps::default(), [Span::new::<u32>("keys", &keys).unwrap(), Span::default()]);
        kernels.add(&mut steps, SortArguments::in_place(pairs, Length::exactly(LEN)));
        let choice = steps
            .dispatches
            .iter()
            .find(|step| step.kernel.name.ends_with("choose_buckets"))
            .unwrap();
        let state =
            choice.bindings(gpu).unwrap().into_iter().find(|binding| binding.number == 1).unwrap();
        let state: &wgpu::Buffer = (state.buffer.unwrap() as &dyn Any).downcast_ref().unwrap();
        submit(gpu, |encoder| Ok(steps.record(gpu, encoder)?));
        assert!(gpu.download::<u32>(&keys).unwrap().is_sorted());
        gpu.download::<u32>(state).unwrap()[BUCKETED_LEN as usize] > 0
    };
    assert!(takes_buckets(|random| random), "uniform");
    assert!(takes_buckets(|random| 0x7ff0_0000 + (random >> 11)), "a narrow range");
    assert!(!takes_buckets(|_| 7), "all equal");
    assert!(!takes_buckets(|random| if random % 10 == 0 { 7 } else { random }), "one common value");
    assert!(
        !takes_buckets(|random| if random % 20 == 0 { random } else { random >> 20 }),
        "a cluster with outliers"
    );
    assert!(!takes_buckets(|random| hash(4, random as usize % 400) as u32), "many equals");
}

#[test]
fn segments_around_whole_runs_are_sorted_stably() {
    let near_runs =
        (0..10_usize, 0..3_usize).prop_map(|(runs, more)| (runs * RUN + more).saturating_sub(1));
    let lens = prop::collection::vec(prop_oneof![0..3_usize, 0..100_usize, near_runs], 1..24);
    property((lens, prop::sample::select(&Pattern::ALL[..])), |(lens, pattern)| {
        let mut offsets = vec![0];
        lens.iter().for_each(|len| offsets.push(offsets[offsets.len() - 1] + len));
        let keys = pattern.make::<f32>(offsets[lens.len()], 5);
        let (expected, indices) = sorted(&keys, &offsets, false);
        for (path, gpu) in &*FORCED {
            let (mut found, mut values) = (keys.clone(), Vec::from_iter(0..keys.len() as u32));
            let device = upsweep::Device::from(gpu.clone());
            device
                .segmented_sort_pairs(&mut found, &mut values, &offsets, SortOptions::new())
                .unwrap();
            path.assert_same(&values, &indices, &lens);
            path.assert_same(&found, &expected, &lens);
        }
    });
}

/// Each cluster lies within one bin of the cluster around it, so a tile needs many rounds of distributing.
#[test]
fn nested_clusters_are_sorted_in_one_tile() {
    let keys =
        Vec::from_iter((0..500).map(|at| hash(6, at) >> (at % 64) & !(hash(7, at) % 2 * 0xffff)));
    for (path, _) in gpus() {
        path.assert_indices(
            &path.device.argsort(&keys).unwrap(),
            &stable_order(&keys, compare),
            "nested",
        );
    }
}

#[test]
fn offsets_that_do_not_rise_stay_within_the_keys() {
    for (path, gpu) in &*FORCED {
        let plan =
            SegmentedSort::<f32>::builder().values::<u32>().capacity(5_000).build(gpu).unwrap();
        for seed in 0..8 {
            let offsets = Vec::from_iter(
                (0..1 << seed).map(|at| (hash(seed, at) % 6_000) as u32).chain([u32::MAX]),
            );
            // All keys are the same, and so are all values. Whatever moves within a slice then leaves it as it was.
            let (keys, values) =
                (Placed::new(gpu, 3, &[0.0_f32; 5_000]), Placed::new(gpu, 9, &[0_u32; 5_000]));
            let offsets = gpu.upload(&offsets).unwrap();
            submit(gpu, |encoder| {
                plan.record(encoder, keys.slice(), values.slice(), &offsets, Len::All)
            });
            keys.expect(path, &[]);
            values.expect(path, &[]);
        }
    }
}
