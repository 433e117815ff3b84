//! The plans of wide elements, segments, keys and orders, recorded many times on slices between guards.

use upsweep::*;

use crate::generic_scan::{offsets, plain, runs};
use crate::inputs::{Number, Pattern, compare};
use crate::ordered::sorted;
use crate::recording::{CAPACITY, Placed, SLICE_LEN, Turn, record_many_once};

fn words(numbers: &[usize]) -> Vec<u32> {
    numbers.iter().map(|&number| number as u32).collect()
}

/// The turn's length counts segments, of which those past the elements are empty.
fn segments(turn: &Turn, count: usize) -> (Placed<u32>, Vec<usize>) {
    let mut all = offsets(CAPACITY, 2);
    all.resize(CAPACITY + 1, CAPACITY);
    (Placed::new(turn.gpu, 5, &words(&all)), all[..=count].to_vec())
}

#[test]
fn wide_elements_are_reduced_scanned_in_place_sorted_and_partitioned() {
    let build = |gpu: &Gpu| {
        Ok((
            Reduce::<i64>::builder().wide_sum().capacity(CAPACITY).build(gpu)?,
            Scan::<i64>::builder().capacity(CAPACITY).build(gpu)?,
            Sort::<i64>::builder().values::<f64>().bits(40..64).capacity(CAPACITY).build(gpu)?,
            Select::<i64>::builder().capacity(CAPACITY).build(gpu)?,
        ))
    };
    record_many_once(build, |(reduce, scan, sort, select), turn| {
        let [(input, data), (scanned, _), (keys, _)] =
            [0; 3].map(|_| turn.input::<i64>(Pattern::AnyBits));
        let ((values, floats), sum) =
            (turn.input::<f64>(Pattern::Rising), turn.gpu.upload(&[0_i128]).unwrap());
        let (total, kept, rest, count) =
            (turn.output(1), turn.output(SLICE_LEN), turn.output(SLICE_LEN), turn.output(1));
        let (gpu, negative) = (turn.gpu.clone(), Keep::when(input.slice(), Predicate::less(0)));
        reduce.record(turn.encoder, input.slice(), &sum, turn.len).unwrap();
        scan.record_with_total(
            turn.encoder,
            scanned.slice(),
            scanned.slice(),
            total.slice(),
            turn.len,
        )
        .unwrap();
        sort.record(turn.encoder, keys.slice(), values.slice(), turn.len).unwrap();
        select
            .record_partition(
                turn.encoder,
                input.slice(),
                negative,
                (kept.slice(), rest.slice()),
                count.slice(),
                turn.len,
            )
            .unwrap();
        Box::new(move |path| {
            assert_eq!(
                gpu.download::<i128>(&sum).unwrap(),
                [data.iter().map(|&value| i128::from(value)).sum()]
            );
            let [totals, inclusive, _] = plain(&data, &[0, data.len()], 0, i64::wrapping_add);
            scanned.expect(path, &inclusive);
            total.expect(path, &totals);
            let (_, order) = sorted(
                &data.iter().map(|key| key >> 40).collect::<Vec<_>>(),
                &[0, data.len()],
                false,
            );
            keys.expect(path, &order.iter().map(|&at| data[at as usize]).collect::<Vec<_>>());
            values.expect(path, &order.iter().map(|&at| floats[at as usize]).collect::<Vec<_>>());
            let (below, others): (Vec<_>, Vec<_>) = data.iter().partition(|&&value| value < 0);
            kept.expect(path, &below);
            rest.expect(path, &others);
            count.expect(path, &[below.len() as u32]);
        })
    });
}

#[test]
fn segments_are_reduced_scanned_sorted_and_selected() {
    let build = |gpu: &Gpu| {
        Ok((
            SegmentedReduce::<u32>::builder(Op::Sum).capacity(CAPACITY).build(gpu)?,
            SegmentedScan::<u32>::builder(Op::Sum).exclusive().capacity(CAPACITY).build(gpu)?,
            SegmentedSort::<u32>::builder().capacity(CAPACITY).build(gpu)?,
            SelectRecords::<u32>::builder(CAPACITY).capacity(CAPACITY).build(gpu)?,
        ))
    };
    record_many_once(build, |(reduce, scan, sort, select), turn| {
        let (data, (mask, flags)) =
            (Pattern::AnyBits.make::<u32>(SLICE_LEN, 1), turn.input::<u8>(Pattern::Moderate));
        let ([input, keys], (starts, offsets)) =
            ([1, 4].map(|start| Placed::new(turn.gpu, start, &data)), segments(&turn, flags.len()));
        let [totals, scanned, packed, ends, count] = [0; 5].map(|_| turn.output::<u32>(SLICE_LEN));
        reduce
            .record(turn.encoder, input.slice(), starts.slice(), totals.slice(), turn.len)
            .unwrap();
        scan.record(turn.encoder, input.slice(), starts.slice(), scanned.slice(), turn.len)
            .unwrap();
        sort.record(turn.encoder, keys.slice(), starts.slice(), turn.len).unwrap();
        let (given, outputs) = ((input.slice(), starts.slice()), (packed.slice(), ends.slice()));
        select
            .record(turn.encoder, given, Keep::mask(mask.slice()), outputs, count.slice(), turn.len)
            .unwrap();
        Box::new(move |path| {
            let (data, mask) = (
                &data[..offsets[offsets.len() - 1]],
                flags.iter().map(|&flag| flag > 0).collect::<Vec<_>>(),
            );
            let [sums, _, exclusive] = plain(data, &offsets, 0, u32::wrapping_add);
            totals.expect(path, &sums);
            scanned.expect(path, &exclusive);
            keys.expect(path, &sorted(data, &offsets, false).0);
            let (kept, new_offsets) = Device::cpu().select_records(data, &offsets, &mask).unwrap();
            packed.expect(path, &kept);
            ends.expect(path, &words(&new_offsets));
            count.expect(path, &[new_offsets.len() as u32 - 1]);
        })
    });
}

#[test]
fn runs_are_reduced_scanned_and_counted() {
    let build = |gpu: &Gpu| {
        Ok((
            ReduceByKey::<f32, u32>::builder(Op::Sum).capacity(CAPACITY).build(gpu)?,
            ScanByKey::<f32, u32>::builder(Op::Sum).capacity(CAPACITY).build(gpu)?,
            Unique::<f32>::builder().capacity(CAPACITY).build(gpu)?,
        ))
    };
    record_many_once(build, |(reduce, scan, unique), turn| {
        let ((keys, key_data), (input, data)) =
            (turn.input::<f32>(Pattern::Runs), turn.input::<u32>(Pattern::AnyBits));
        let ([firsts, values], [totals, scanned, lengths, count, again]) =
            ([0; 2].map(|_| turn.output(SLICE_LEN)), [0; 5].map(|_| turn.output(SLICE_LEN)));
        reduce
            .record(
                turn.encoder,
                (keys.slice(), input.slice()),
                (firsts.slice(), totals.slice()),
                count.slice(),
                turn.len,
            )
            .unwrap();
        scan.record(turn.encoder, (keys.slice(), input.slice()), scanned.slice(), turn.len)
            .unwrap();
        unique
            .record(
                turn.encoder,
                keys.slice(),
                values.slice(),
                lengths.slice(),
                again.slice(),
                turn.len,
            )
            .unwrap();
        Box::new(move |path| {
            let offsets = runs(&key_data);
            let [sums, inclusive, _] = plain(&data, &offsets, 0, u32::wrapping_add);
            let (heads, sizes): (Vec<_>, Vec<_>) = offsets
                .windows(2)
                .map(|pair| (key_data[pair[0]], (pair[1] - pair[0]) as u32))
                .unzip();
            [firsts, values].iter().for_each(|found| found.expect(path, &heads));
            [count, again].iter().for_each(|found| found.expect(path, &[heads.len() as u32]));
            totals.expect(path, &sums);
            scanned.expect(path, &inclusive);
            lengths.expect(path, &sizes);
        })
    });
}

#[test]
fn keys_are_ranked_merged_searched_gathered_and_scattered() {
    let build = |gpu: &Gpu| {
        Ok((
            TopK::<f32>::builder(9).capacity(CAPACITY).build(gpu)?,
            Merge::<f32>::builder().capacity(CAPACITY).build(gpu)?,
            Search::<f32>::builder().capacity(CAPACITY).build(gpu)?,
            Gather::<f32>::builder().capacity(CAPACITY).build(gpu)?,
            Scatter::<f32>::builder().capacity(CAPACITY).build(gpu)?,
        ))
    };
    record_many_once(build, |(top, merge, search, gather, scatter), turn| {
        let ((input, data), (rising, ramp)) =
            (turn.input::<f32>(Pattern::Awkward), turn.input::<f32>(Pattern::Rising));
        let ([best, merged, gathered], [indices, places]) = (
            [0; 3].map(|_| turn.output::<f32>(2 * SLICE_LEN)),
            [0; 2].map(|_| turn.output::<u32>(SLICE_LEN)),
        );
        let (two, scattered) =
            (Placed::new(turn.gpu, 3, &[0.5, 7.0]), Placed::new(turn.gpu, 1, &[9.0_f32; 101]));
        top.record(turn.encoder, input.slice(), best.slice(), indices.slice(), turn.len).unwrap();
        merge
            .record(
                turn.encoder,
                [two.slice(), rising.slice()],
                merged.slice(),
                [Len::All, turn.len],
            )
            .unwrap();
        search
            .record_lower_bound(
                turn.encoder,
                rising.slice(),
                input.slice(),
                places.slice(),
                [turn.len; 2],
            )
            .unwrap();
        gather
            .record(turn.encoder, rising.slice(), places.slice(), gathered.slice(), turn.len)
            .unwrap();
        scatter
            .record(turn.encoder, input.slice(), places.slice(), scattered.slice(), turn.len)
            .unwrap();
        Box::new(move |path| {
            let ((in_order, order), both) =
                (sorted(&data, &[0, data.len()], false), [&[0.5, 7.0], &ramp[..]].concat());
            best.expect(path, &in_order[..data.len().min(9)]);
            indices.expect(path, &order[..data.len().min(9)]);
            merged.expect(path, &sorted(&both, &[0, both.len()], false).0);
            let bounds: Vec<_> = data
                .iter()
                .map(|&query| ramp.partition_point(|&key| compare(key, query).is_lt()))
                .collect();
            places.expect(path, &words(&bounds));
            gathered.expect(
                path,
                &bounds.iter().map(|&place| f32::cast(place as f64 - 100.0)).collect::<Vec<_>>(),
            );
            let mut expected = [9.0; 101];
            bounds
                .iter()
                .zip(&data)
                .filter(|pair| *pair.0 < 101)
                .for_each(|(&place, &value)| expected[place] = value);
            scattered.expect(path, &expected);
        })
    });
}

#[test]
fn two_lengths_may_lie_anywhere_in_one_buffer() {
    for (path, gpu) in crate::harness::on_gpu::gpus() {
        let merge = Merge::<u32>::builder().capacity(8).build(gpu).unwrap();
        let sides = [[1_u32, 3, 5], [2, 4, 6]].map(|keys| Placed::new(gpu, 0, &keys));
        let counts = gpu.upload(&[1_u32, 2].repeat(40)).unwrap();
        let cases: [(_, &[u32]); 4] = [
            ([0, 1], &[1, 2, 4]),
            ([5, 2], &[1, 2, 3]),
            ([3, 3], &[1, 2, 3, 4]),
            ([63, 64], &[1, 2, 3]),
        ];
        for (places, expected) in cases {
            let lengths = places.map(|at| upsweep::Len::OnGpu(upsweep::Slice::new(&counts).at(at)));
            let merged = Placed::blank(gpu, 0, 6);
            crate::recording::submit(gpu, |encoder| {
                merge.record(encoder, sides.each_ref().map(Placed::slice), merged.slice(), lengths)
            });
            merged.expect(path, expected);
        }
    }
}
