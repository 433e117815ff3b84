//! Keys of 16 bits. They are held as their bits here, and the reference compares them as `f64`.

use upsweep::{SortKey, SortOptions, bf16, f16};

use crate::generic_scan::offsets;
use crate::harness::paths_for_variants;
use crate::inputs::{Pattern, compare, hash};
use crate::sort::stable_order;

/// The bits that a sort gives, and where each came from.
fn sorted<K: SortKey + Into<f64>>(bits: &[u16], descending: bool) -> (Vec<u16>, Vec<usize>) {
    let sign = if descending { |order: std::cmp::Ordering| order.reverse() } else { |order| order };
    let order = stable_order(bytemuck::cast_slice::<_, K>(bits), |a, b| {
        sign(compare::<f64>(a.into(), b.into()))
    });
    (order.iter().map(|&at| bits[at]).collect(), order)
}

/// Every value, with all zeros, infinities and NaNs, in a seeded order.
fn every_value() -> Vec<u16> {
    let mut bits = Vec::from_iter(0..=u16::MAX);
    bits.sort_by_key(|&bits| hash(1, bits.into()));
    bits
}

#[test]
fn slices_of_half_floats_sort_as_their_values_do() {
    fn test<K: SortKey + Into<f64>>(options: SortOptions, descending: bool) {
        // The last tile of the third is padded, and has the lowest keys of the type.
        let awkward = [0, 0x8000, 0xfc00, 0x7c00, 0xfc01, 0xff80, 0x7f81].repeat(1_001);
        for bits in [every_value(), Pattern::AnyBits.make(200, 1), awkward] {
            let (keys, (expected, order)) =
                (bytemuck::cast_slice::<_, K>(&bits), sorted::<K>(&bits, descending));
            let offsets = offsets(bits.len(), 1);
            let in_segments = Vec::from_iter(offsets.windows(2).flat_map(|ends| {
                let order = sorted::<K>(&bits[ends[0]..ends[1]], descending).1;
                order.into_iter().map(|at| ends[0] + at)
            }));
            for path in paths_for_variants::<u32>() {
                let (mut found, mut places) = (keys.to_vec(), Vec::from_iter(0..bits.len() as u32));
                path.device.sort_pairs_with(&mut found, &mut places, options).unwrap();
                path.assert_same(bytemuck::cast_slice(&found), &expected, "keys");
                assert!(places.into_iter().map(|at| at as usize).eq(order.iter().copied()));
                let (first, places) = path.device.top_k(keys, 150, options).unwrap();
                path.assert_same(bytemuck::cast_slice(&first), &expected[..150], "top");
                path.assert_indices(&places, &order[..150], "top");
                let places = path.device.segmented_argsort(keys, &offsets, options).unwrap();
                path.assert_indices(&places, &in_segments, "segments");
            }
        }
    }
    test::<f16>(SortOptions::new(), false);
    test::<f16>(SortOptions::new().descending(), true);
    test::<bf16>(SortOptions::new().descending(), true);
}

#[cfg(feature = "gpu")]
mod plans {
    use upsweep::{Gpu, Len, SegmentedSort, Sort, TopK};

    use super::*;
    use crate::harness::on_gpu::gpus;
    use crate::recording::{CAPACITY, Placed, SLICE_LEN, record_many, record_on, submit};

    fn words(order: &[usize]) -> Vec<u32> {
        order.iter().map(|&at| at as u32).collect()
    }

    #[test]
    fn packed_keys_are_sorted_at_every_length_and_their_neighbours_stay() {
        let build = |gpu: &Gpu| {
            Sort::<f16>::builder().values::<u32>().descending().capacity(CAPACITY).build(gpu)
        };
        record_many(build, |plan, turn| {
            let (keys, bits) = turn.input::<u16>(Pattern::AnyBits);
            // It starts in the other half of a word than the input does.
            let output = Placed::<u16>::blank(turn.gpu, 1, SLICE_LEN);
            let [apart, in_place] = [(); 2].map(|()| turn.output::<u32>(SLICE_LEN));
            let outputs = (output.cast(), apart.slice());
            plan.record_indices_into(turn.encoder, keys.cast(), outputs, turn.len).unwrap();
            plan.record_indices(turn.encoder, keys.cast(), in_place.slice(), turn.len).unwrap();
            Box::new(move |path| {
                let (expected, order) = sorted::<f16>(&bits, true);
                for (keys, indices) in [(keys, in_place), (output, apart)] {
                    keys.expect(path, &expected);
                    indices.expect(path, &words(&order));
                }
            })
        });
    }

    #[test]
    fn packed_integers_are_sorted_by_one_digit_with_wide_values() {
        let build = |gpu: &Gpu| {
            Sort::<i16>::builder().values::<[u32; 3]>().bits(9..16).capacity(CAPACITY).build(gpu)
        };
        // So many values do not fit a binding under shrunken limits.
        let paths =
            paths_for_variants::<u32>().into_iter().filter(|path| !path.name.contains("shrunken"));
        record_on(paths, build, |plan, turn| {
            let (keys, numbers) = turn.input::<i16>(Pattern::AnyBits);
            let words = Pattern::AnyBits.make::<u32>(3 * SLICE_LEN, 5);
            let values = Placed::new(turn.gpu, 3, &words);
            plan.record_pairs(turn.encoder, keys.slice(), values.records(), turn.len).unwrap();
            Box::new(move |path| {
                let order = stable_order(&numbers, |a, b| (a >> 9).cmp(&(b >> 9)));
                keys.expect(path, &Vec::from_iter(order.iter().map(|&at| numbers[at])));
                let moved = order.iter().flat_map(|&at| &words[3 * at..][..3]);
                values.expect(path, &Vec::from_iter(moved.copied()));
            })
        });
    }

    #[test]
    fn the_top_packed_keys_of_an_array_and_of_odd_rows() {
        // The second ends in sorts, and has blocks that are shorter than a vector.
        const SHAPES: [(usize, usize); 3] = [(50, CAPACITY), (5_001, CAPACITY), (7, 1_875)];
        let build = |gpu: &Gpu| {
            let plan = |&(top, row_len): &(usize, usize)| {
                let builder = TopK::<bf16>::builder(top).capacity(CAPACITY);
                if row_len < CAPACITY { builder.rows(row_len) } else { builder }.build(gpu)
            };
            SHAPES.iter().map(plan).collect::<upsweep::Result<Vec<_>>>()
        };
        record_many(build, |plans, turn| {
            let (keys, bits) = turn.input::<u16>(Pattern::AnyBits);
            // Three keys are not whole rows.
            let shapes = if matches!(turn.len, Len::Exactly(3)) { 2 } else { 3 };
            let outputs = Vec::from_iter(plans[..shapes].iter().map(|plan| {
                let (top, at) = (turn.output::<u16>(SLICE_LEN), turn.output::<u32>(SLICE_LEN));
                plan.record(turn.encoder, keys.cast(), top.cast(), at.slice(), turn.len).unwrap();
                (top, at)
            }));
            Box::new(move |path| {
                for ((found, places), (top, row_len)) in outputs.into_iter().zip(SHAPES) {
                    let first = bits.chunks(row_len).flat_map(|row| {
                        let (bits, order) = sorted::<bf16>(row, false);
                        bits.into_iter().zip(words(&order)).take(top)
                    });
                    let (expected, order): (Vec<_>, Vec<_>) = first.unzip();
                    found.expect(path, &expected);
                    places.expect(path, &order);
                }
            })
        });
    }

    #[test]
    fn segments_of_packed_keys_move_wide_values() {
        let (bits, words) = (&every_value()[..12_000], Pattern::AnyBits.make::<u32>(36_000, 5));
        // Keys before the first offset and after the last stay where they are.
        let ends = [3, 3, 4, 9, 70, 201, 1_000, 11_001];
        let mut order = Vec::from_iter(0..bits.len());
        for ends in ends.windows(2) {
            let own = sorted::<f16>(&bits[ends[0]..ends[1]], false).1;
            order.splice(ends[0]..ends[1], own.into_iter().map(|at| ends[0] + at));
        }
        for (path, gpu) in gpus() {
            let plan = SegmentedSort::<f16>::builder().values::<[u32; 3]>().capacity(bits.len());
            let (plan, offsets) =
                (plan.build(gpu).unwrap(), gpu.upload(&self::words(&ends)).unwrap());
            let (keys, values) = (Placed::new(gpu, 1, bits), Placed::new(gpu, 6, &words));
            submit(gpu, |encoder| {
                plan.record_pairs(encoder, keys.cast(), values.records(), &offsets, Len::All)
            });
            keys.expect(path, &Vec::from_iter(order.iter().map(|&at| bits[at])));
            let moved = order.iter().flat_map(|&at| &words[3 * at..][..3]);
            values.expect(path, &Vec::from_iter(moved.copied()));
        }
    }

    #[test]
    fn packed_keys_take_one_more_copy_and_bytes_are_refused() {
        let gpu = &Gpu::new().unwrap();
        let plan = Sort::<f16>::builder().values::<u32>().descending().capacity(1 << 20);
        assert!(plan.build(gpu).unwrap().scratch_bytes() < (6 << 20) * 115 / 100);
        let error = Sort::<u8>::builder().capacity(8).build(gpu).unwrap_err();
        assert!(error.to_string().contains("16 bits or more, not `u8`"), "{error}");
        let error = SegmentedSort::<u16>::builder().values::<u8>().capacity(8).build(gpu);
        assert!(error.unwrap_err().to_string().contains("not a multiple of 4"));
    }
}
