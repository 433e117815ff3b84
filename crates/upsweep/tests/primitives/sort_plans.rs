//! Sorts into other slices and with values of any size, and the first keys of a sort.

use upsweep::{Gpu, Len, Slice, Sort, TopK};

use crate::harness::on_gpu::gpus;
use crate::inputs::{Pattern, compare};
use crate::recording::{CAPACITY, Placed, SLICE_LEN, record_many, submit};
use crate::sort::stable_order;

fn picked<T: Copy>(items: &[T], order: &[usize]) -> Vec<T> {
    order.iter().map(|&at| items[at]).collect()
}

#[test]
fn a_sort_into_other_slices_leaves_its_input() {
    let build = |gpu: &Gpu| {
        let floats = || Sort::<f32>::builder().descending().capacity(CAPACITY);
        // Three sweeps, so the first one writes to the output.
        let partial = Sort::<u32>::builder().values::<f32>().bits(4..24).capacity(CAPACITY);
        Ok((floats().build(gpu)?, floats().values::<u32>().build(gpu)?, partial.build(gpu)?))
    };
    record_many(build, |(keys_alone, argsort, pairs), turn| {
        let ((keys, words), (depths, floats)) =
            (turn.input::<u32>(Pattern::AnyBits), turn.input::<f32>(Pattern::Zeros));
        let [alone, indexed, values] = [(); 3].map(|()| turn.output::<f32>(SLICE_LEN));
        let [indices, sorted] = [(); 2].map(|()| turn.output::<u32>(SLICE_LEN));
        let (encoder, len) = (turn.encoder, turn.len);
        keys_alone.record_into(encoder, depths.slice(), alone.slice(), len).unwrap();
        argsort
            .record_indices_into(encoder, depths.slice(), (indexed.slice(), indices.slice()), len)
            .unwrap();
        let (input, output) = ((keys.slice(), depths.slice()), (sorted.slice(), values.slice()));
        pairs.record_pairs_into(encoder, input, output, len).unwrap();
        Box::new(move |path| {
            keys.expect(path, &[]);
            depths.expect(path, &[]);
            let order = stable_order(&floats, |a, b| compare(b, a));
            alone.expect(path, &picked(&floats, &order));
            indexed.expect(path, &picked(&floats, &order));
            indices.expect(path, &Vec::from_iter(order.iter().map(|&at| at as u32)));
            let order = stable_order(&words, |a, b| (a & 0xff_fff0).cmp(&(b & 0xff_fff0)));
            sorted.expect(path, &picked(&words, &order));
            values.expect(path, &picked(&floats, &order));
        })
    });
}

#[test]
fn values_of_several_words_follow_their_keys() {
    fn test<const N: usize>(bits: u32) {
        // The bindings on the path with shrunken limits hold this many.
        let capacity = 12_000;
        let (keys, words) =
            (Pattern::AnyBits.make::<u32>(capacity, 1), Pattern::AnyBits.make(N * capacity, 2));
        let values: &[[u32; N]] = words.as_chunks().0;
        for (path, gpu) in gpus() {
            let plan = Sort::<u32>::builder().values::<[u32; N]>().bits(0..bits).capacity(capacity);
            let plan = plan.build(gpu).unwrap();
            for len in [200, 9_001, capacity] {
                let on_gpu = gpu.upload(&[len as u32]).unwrap();
                let given = if len < capacity { Len::OnGpu(Slice::new(&on_gpu)) } else { Len::All };
                let (own_keys, sorted_keys) =
                    (Placed::new(gpu, 3, &keys), Placed::blank(gpu, 5, capacity));
                let (own_values, sorted_values) =
                    (Placed::new(gpu, 7 * N, &words), Placed::<u32>::blank(gpu, N, words.len()));
                let input = (own_keys.slice(), own_values.records::<N>());
                submit(gpu, |encoder| {
                    plan.record_pairs_into(
                        encoder,
                        input,
                        (sorted_keys.slice(), sorted_values.records()),
                        given,
                    )?;
                    plan.record_pairs(encoder, input.0, input.1, given)
                });
                let order =
                    stable_order(&keys[..len], |a, b| (a << (32 - bits)).cmp(&(b << (32 - bits))));
                for (found_keys, found_values) in
                    [(own_keys, own_values), (sorted_keys, sorted_values)]
                {
                    found_keys.expect(path, &picked(&keys, &order));
                    found_values.expect(path, picked(values, &order).as_flattened());
                }
            }
        }
    }
    test::<2>(8);
    test::<3>(8);
    test::<5>(32);
}

#[test]
fn a_single_tile_sorts_wide_keys_by_some_of_their_bits() {
    let keys = Pattern::AnyBits.make::<u64>(250, 3);
    for (path, gpu) in gpus() {
        for bits in [0..64, 3..45, 30..36, 40..64] {
            let field = |key: u64| key << (64 - bits.end) >> (64 - bits.end + bits.start);
            let plan =
                Sort::<u64>::builder().bits(bits.clone()).capacity(keys.len()).build(gpu).unwrap();
            let placed = Placed::new(gpu, 1, &keys);
            submit(gpu, |encoder| plan.record(encoder, placed.slice(), Len::All));
            placed
                .expect(path, &picked(&keys, &stable_order(&keys, |a, b| field(a).cmp(&field(b)))));
        }
    }
}

#[test]
fn top_keys_by_selecting_by_sorting_and_in_rows() {
    // The second has too many for a radix select.
    const SHAPES: [(usize, usize); 3] = [(50, CAPACITY), (1_500, CAPACITY), (20, 1_000)];
    let build = |gpu: &Gpu| {
        let plan = |&(top, row_len): &(usize, usize)| {
            let builder = TopK::<f32>::builder(top).descending().capacity(CAPACITY);
            if row_len < CAPACITY { builder.rows(row_len) } else { builder }.build(gpu)
        };
        SHAPES.iter().map(plan).collect::<upsweep::Result<Vec<_>>>()
    };
    record_many(build, |plans, turn| {
        let mut checks = Vec::new();
        for pattern in [Pattern::Awkward, Pattern::Equal] {
            for (plan, (top, row_len)) in plans.iter().zip(SHAPES) {
                let (input, keys) = turn.input::<f32>(pattern);
                let (best, indices) =
                    (turn.output::<f32>(SLICE_LEN), turn.output::<u32>(SLICE_LEN));
                let outcome = plan.record(
                    turn.encoder,
                    input.slice(),
                    best.slice(),
                    indices.slice(),
                    turn.len,
                );
                if row_len < CAPACITY && matches!(turn.len, Len::Exactly(3)) {
                    assert!(
                        outcome
                            .unwrap_err()
                            .to_string()
                            .contains("3 keys are not whole rows of 1000")
                    );
                    continue;
                }
                outcome.unwrap();
                let (mut expected, mut places) = (Vec::new(), Vec::new());
                for row in keys.chunks(row_len) {
                    let order = stable_order(row, |a, b| compare(b, a));
                    expected.extend(order.iter().take(top).map(|&at| row[at]));
                    places.extend(order.iter().take(top).map(|&at| at as u32));
                }
                checks.push((best, expected, indices, places));
            }
        }
        Box::new(move |path| {
            for (best, expected, indices, places) in checks {
                best.expect(path, &expected);
                indices.expect(path, &places);
            }
        })
    });
}

#[test]
fn rows_that_a_plan_cannot_take_are_refused() {
    let (_, gpu) = gpus().next().unwrap();
    for (top, row_len, cause) in
        [(1, 0, "it is 0"), (1, 3_000, "not whole rows"), (1_025, 2_000, "at most 1024")]
    {
        let error = TopK::<u32>::builder(top).rows(row_len).capacity(4_000).build(gpu).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn outputs_that_are_short_or_overlap_are_refused() {
    let (_, gpu) = gpus().next().unwrap();
    let (plan, buffer) =
        (Sort::<u32>::builder().capacity(8).build(gpu).unwrap(), gpu.upload(&[0_u32; 16]).unwrap());
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    let part = |range| Slice::<u32>::new(&buffer).range(range);
    for (output, cause) in [(7..15, "`sorted_keys` overlaps `keys`"), (8..15, "sorted_keys")] {
        let error = plan.record_into(&mut encoder, part(0..8), part(output), Len::All).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    let error = plan.record_pairs(&mut encoder, part(0..8), &buffer, Len::All).unwrap_err();
    assert!(error.to_string().contains("call `values`"), "{error}");
}
