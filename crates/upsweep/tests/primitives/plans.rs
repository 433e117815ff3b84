//! Recording into the caller's encoder: slices anywhere in a buffer, and lengths of every kind.

use upsweep::{
    Device, Error, Gpu, GpuError, Histogram, Indirect, IndirectArgs, Keep, Len, Op, Predicate,
    Reduce, RleDecode, RleEncode, Sample, Scan, Select, Slice, Sort,
};
use upsweep_gpu::plan::Tuning;

use crate::harness::for_all_types;
use crate::harness::on_gpu::gpus;
use crate::inputs::{Number, Pattern, compare};
use crate::recording::{CAPACITY, Placed, SLICE_LEN, record_many, submit};
use crate::reduce::first_extreme;
use crate::rle::runs;
use crate::scan::running;
use crate::sort::stable_order;

#[test]
fn reduce() {
    let build = |gpu: &Gpu| {
        let builder = || Reduce::<i32>::builder().capacity(CAPACITY);
        let floats = || Reduce::<f32>::builder().capacity(CAPACITY);
        Ok((
            builder().build(gpu)?,
            builder().wide_sum().build(gpu)?,
            builder().argmax().build(gpu)?,
            floats().op(Op::Min).build(gpu)?,
            floats().build(gpu)?,
        ))
    };
    record_many(build, |(sum, wide, argmax, min, float_sum), turn| {
        let (input, data) = turn.input::<i32>(Pattern::AnyBits);
        let ((floats, zeros), (exact_floats, terms)) =
            (turn.input::<f32>(Pattern::Zeros), turn.input::<f32>(Pattern::TwoValued));
        let results =
            (turn.output(1), turn.output(1), turn.output(1), turn.output(1), turn.output(1));
        sum.record(turn.encoder, input.slice(), results.0.slice(), turn.len).unwrap();
        wide.record(turn.encoder, input.slice(), results.1.slice(), turn.len).unwrap();
        argmax.record(turn.encoder, input.slice(), results.2.slice(), turn.len).unwrap();
        min.record(turn.encoder, floats.slice(), results.3.slice(), turn.len).unwrap();
        float_sum.record(turn.encoder, exact_floats.slice(), results.4.slice(), turn.len).unwrap();
        Box::new(move |path| {
            let exact: i64 = data.iter().map(|&x| i64::from(x)).sum();
            results.0.expect(path, &[exact as i32]);
            results.1.expect(path, &[exact]);
            results
                .2
                .expect(path, &[first_extreme(&data, Op::Max).map_or(u32::MAX, |at| at as u32)]);
            results.3.expect(
                path,
                &[first_extreme(&zeros, Op::Min).map_or(f32::INFINITY, |at| zeros[at])],
            );
            results.4.expect(path, &[terms.iter().fold(0.0, |sum, term| sum + term)]);
        })
    });
}

#[test]
fn a_float_sum_is_accurate_and_repeats_exactly() {
    let input =
        Pattern::Moderate.make::<f32>(CAPACITY, 1).iter().map(|x| x.abs()).collect::<Vec<_>>();
    let exact: f64 = input.iter().map(|&x| f64::from(x)).sum();
    for (path, gpu) in gpus() {
        let reduce = Reduce::<f32>::builder().capacity(CAPACITY).build(gpu).unwrap();
        let (input, sums) = (gpu.upload(&input).unwrap(), gpu.upload(&[0.0_f32; 20]).unwrap());
        submit(gpu, |encoder| {
            (0..20).try_for_each(|run| {
                reduce.record(encoder, &input, Slice::new(&sums).at(run), Len::All)
            })
        });
        let sums = gpu.download::<f32>(&sums).unwrap();
        path.assert_same(&sums, &[sums[0]; 20], "repeats");
        assert!((f64::from(sums[0]) - exact).abs() < 1e-5 * exact);
    }
}

#[test]
fn scan_apart_and_in_place() {
    record_many(
        |gpu| Scan::<u32>::builder().exclusive().capacity(CAPACITY).build(gpu),
        |scan, turn| {
            let (input, data) = turn.input::<u32>(Pattern::AnyBits);
            let (output, total) = (turn.output(SLICE_LEN), turn.output(1));
            scan.record(turn.encoder, input.slice(), output.slice(), turn.len).unwrap();
            scan.record_with_total(
                turn.encoder,
                input.slice(),
                input.slice(),
                total.slice(),
                turn.len,
            )
            .unwrap();
            Box::new(move |path| {
                let sums = running(&data, Op::Sum);
                output.expect(path, &sums[..data.len()]);
                input.expect(path, &sums[..data.len()]);
                total.expect(path, &sums[data.len()..]);
            })
        },
    );
}

#[test]
fn a_float_scan_is_the_same_whether_or_not_tiles_stall() {
    let (_, stalling) = gpus().next().unwrap();
    let mut smooth = upsweep_gpu::plan::Tuning::of(stalling).clone();
    assert!(std::mem::take(&mut smooth.withhold));
    let input = Pattern::Moderate.make::<f32>(100_000, 1);
    let scan = |gpu: Gpu| Device::from(gpu).inclusive_scan(&input).unwrap();
    assert!(scan(smooth.apply(stalling)) == scan(stalling.clone()));
}

#[test]
fn select_by_masks_of_every_width() {
    fn test<K: Number + Sample>() {
        record_many(
            |gpu| Select::<f32>::builder().capacity(CAPACITY).build(gpu),
            |select, turn| {
                let ((input, data), (mask, flags)) =
                    (turn.input::<f32>(Pattern::AnyBits), turn.input::<K>(Pattern::Awkward));
                let (values, indices, counts) =
                    (turn.output(SLICE_LEN), turn.output(SLICE_LEN), turn.output(2));
                let (keep, count) = (Keep::mask(mask.slice()), counts.slice());
                select
                    .record(
                        turn.encoder,
                        input.slice(),
                        keep,
                        values.slice(),
                        count.at(0),
                        turn.len,
                    )
                    .unwrap();
                select
                    .record_indices(turn.encoder, keep, indices.slice(), count.at(1), turn.len)
                    .unwrap();
                Box::new(move |path| {
                    let kept = (0..data.len()).filter(|&at| flags[at] != K::default());
                    values.expect(path, &kept.clone().map(|at| data[at]).collect::<Vec<_>>());
                    indices.expect(path, &kept.clone().map(|at| at as u32).collect::<Vec<_>>());
                    counts.expect(path, &[kept.count() as u32; 2]);
                })
            },
        );
    }
    for_all_types!(test: u8 i16 u32);
}

#[test]
fn sort_keys_pairs_and_indices() {
    let build = |gpu: &Gpu| {
        let builder = || Sort::<f32>::builder().descending().capacity(CAPACITY);
        // Three sweeps, so the result is copied back.
        let partial = Sort::<u32>::builder().values::<f32>().bits(4..24).capacity(CAPACITY);
        Ok((builder().build(gpu)?, builder().values::<u32>().build(gpu)?, partial.build(gpu)?))
    };
    record_many(build, |(keys_alone, argsort, pairs), turn| {
        let ((alone, floats), (indexed, _)) =
            (turn.input::<f32>(Pattern::Zeros), turn.input::<f32>(Pattern::Zeros));
        let ((keys, words), (values, _)) =
            (turn.input::<u32>(Pattern::AnyBits), turn.input::<f32>(Pattern::Zeros));
        let indices = turn.output(SLICE_LEN);
        keys_alone.record(turn.encoder, alone.slice(), turn.len).unwrap();
        argsort.record_indices(turn.encoder, indexed.slice(), indices.slice(), turn.len).unwrap();
        pairs.record(turn.encoder, keys.slice(), values.slice(), turn.len).unwrap();
        Box::new(move |path| {
            let floats_in =
                |order: &[usize]| order.iter().map(|&at| floats[at]).collect::<Vec<_>>();
            let order = stable_order(&floats, |a, b| compare(b, a));
            alone.expect(path, &floats_in(&order));
            indexed.expect(path, &floats_in(&order));
            indices.expect(path, &order.iter().map(|&at| at as u32).collect::<Vec<_>>());
            let order = stable_order(&words, |a, b| (a & 0xff_fff0).cmp(&(b & 0xff_fff0)));
            keys.expect(path, &order.iter().map(|&at| words[at]).collect::<Vec<_>>());
            values.expect(path, &floats_in(&order));
        })
    });
}

#[test]
fn run_lengths_there_and_back() {
    let build = |gpu: &Gpu| {
        Ok((
            RleEncode::<f32>::builder().capacity(CAPACITY).build(gpu)?,
            RleDecode::<f32>::builder().capacity(CAPACITY).build(gpu)?,
        ))
    };
    record_many(build, |(encode, decode), turn| {
        let (input, data) = turn.input::<f32>(Pattern::Runs);
        let (values, lengths, back, counts) = (
            turn.output(SLICE_LEN),
            turn.output(SLICE_LEN),
            turn.output(SLICE_LEN),
            turn.output(2),
        );
        let (run_count, total) = (counts.slice().at(0), counts.slice().at(1));
        encode
            .record(
                turn.encoder,
                input.slice(),
                values.slice(),
                lengths.slice(),
                run_count,
                turn.len,
            )
            .unwrap();
        decode
            .record(
                turn.encoder,
                values.slice(),
                lengths.slice(),
                back.slice(),
                total,
                Len::OnGpu(run_count),
            )
            .unwrap();
        Box::new(move |path| {
            let expected = runs(&data);
            values.expect(path, &expected.0);
            lengths
                .expect(path, &expected.1.iter().map(|&length| length as u32).collect::<Vec<_>>());
            back.expect(path, &data);
            counts.expect(path, &[expected.0.len() as u32, data.len() as u32]);
        })
    });
}

#[test]
fn runs_that_overflow_the_output_are_cut_and_reported() {
    for (path, gpu) in gpus() {
        let decode = RleDecode::<u32>::builder().capacity(9).run_capacity(3).build(gpu).unwrap();
        let (values, lengths) =
            (gpu.upload(&[1_u32, 2, 3]).unwrap(), gpu.upload(&[2, u32::MAX, 7]).unwrap());
        let (output, count) = (Placed::blank(gpu, 1, 5), Placed::blank(gpu, 1, 1));
        submit(gpu, |encoder| {
            decode.record(encoder, &values, &lengths, output.slice(), count.slice(), Len::All)
        });
        output.expect(path, &[1, 1, 2, 2, 2]);
        count.expect(path, &[u32::MAX]);
    }
}

#[test]
fn indirect_arguments() {
    for (path, gpu) in gpus() {
        let (indirect, most) = (
            IndirectArgs::new(gpu).unwrap(),
            gpu.device().limits().max_compute_workgroups_per_dimension,
        );
        let cases: [(u32, Indirect, &[u32]); 7] = [
            (0, Indirect::Dispatch { per_workgroup: 64 }, &[0, 1, 1]),
            (129, Indirect::Dispatch { per_workgroup: 64 }, &[3, 1, 1]),
            (most + 1, Indirect::Dispatch { per_workgroup: 1 }, &[most.div_ceil(2), 2, 1]),
            (5, Indirect::Draw, &[5, 1, 0, 0]),
            (5, Indirect::DrawIndexed, &[5, 1, 0, 0, 0]),
            (5, Indirect::DrawInstances { vertices: 6 }, &[6, 5, 0, 0]),
            (5, Indirect::DrawIndexedInstances { indices: 36 }, &[36, 5, 0, 0, 0]),
        ];
        for (count, form, expected) in cases {
            let (count, args) = (Placed::new(gpu, 3, &[count]), Placed::blank(gpu, 1, 6));
            submit(gpu, |encoder| indirect.record(encoder, count.slice(), form, args.slice()));
            args.expect(path, expected);
        }
        let clamped = IndirectArgs::builder().capacity(100).build(gpu).unwrap();
        for (count, instances) in [(99, 99), (101, 100), (u32::MAX, 100)] {
            let (count, args) = (Placed::new(gpu, 3, &[count]), Placed::blank(gpu, 1, 4));
            let form = Indirect::DrawInstances { vertices: 6 };
            submit(gpu, |encoder| clamped.record(encoder, count.slice(), form, args.slice()));
            args.expect(path, &[6, instances, 0, 0]);
        }
    }
}

#[test]
fn input_output_and_count_may_share_a_buffer() {
    for (path, gpu) in gpus() {
        let select = Select::<u32>::builder().capacity(3).build(gpu).unwrap();
        // Side by side, and then a block of 256 bytes apart, as a browser needs.
        for step in [3, 64] {
            let laid_out = |parts: [[u32; 3]; 3]| {
                parts.map(|part| [&part[..], &vec![0; step - 3]].concat()).concat()
            };
            let all = Placed::new(gpu, 0, &laid_out([[5, 6, 7], [0; 3], [0; 3]]));
            let [input, output] = [0, step].map(|start| all.slice().range(start..start + 3));
            let (keep, count) =
                (Keep::when(input, Predicate::any_bits(1)), all.slice().at(2 * step));
            let outcome = upsweep_gpu::submission::submit_whole(gpu, |encoder| {
                select.record(encoder, input, keep, output, count, Len::All)
            });
            if step == 3 && !Tuning::of(gpu).may_alias {
                assert!(matches!(outcome, Err(Error::Gpu(GpuError::SharedBlock { .. }))));
            } else {
                outcome.unwrap();
                all.expect(path, &laid_out([[5, 6, 7], [5, 7, 0], [2, 0, 0]]));
            }
        }
    }
}

#[test]
fn transfers_of_any_length_from_any_byte() {
    let bytes = Pattern::AnyBits.make::<u8>(2_000_003, 1);
    for (path, gpu) in gpus() {
        let buffer = gpu.upload(&bytes).unwrap();
        for range in [0..bytes.len(), 1..1_900_000, 7..8, 5..5] {
            let found = gpu.download(Slice::<u8>::new(&buffer).range(range.clone())).unwrap();
            path.assert_same(&found, &bytes[range], "bytes");
        }
    }
}

#[test]
fn scratch_is_small() {
    let (_, gpu) = gpus().nth(1).unwrap();
    let len = 1 << 22;
    let share = |bytes: u64| bytes as f64 / (4 * len) as f64;
    assert!(
        share(Reduce::<u32>::builder().capacity(len).build(gpu).unwrap().scratch_bytes()) < 0.02
    );
    assert!(share(Scan::<u32>::builder().capacity(len).build(gpu).unwrap().scratch_bytes()) < 0.02);
    assert!(
        share(Select::<u32>::builder().capacity(len).build(gpu).unwrap().scratch_bytes()) < 0.02
    );
    assert!(
        share(RleEncode::<u32>::builder().capacity(len).build(gpu).unwrap().scratch_bytes()) < 0.02
    );
    assert!(Histogram::<u8>::builder().capacity(len).build(gpu).unwrap().scratch_bytes() < 256);
    let large_values = Sort::<u32>::builder().values::<[u32; 3]>().capacity(len);
    assert!((4.0..4.6).contains(&share(large_values.build(gpu).unwrap().scratch_bytes())));
    assert!((1.0..1.15).contains(&share(
        Sort::<u32>::builder().capacity(len).build(gpu).unwrap().scratch_bytes()
    )));
}
