//! Plans of 16-bit floats. The `half` crate's conversions are the reference, and slices are compared as bits.

use upsweep::*;

use crate::harness::on_gpu::gpus;
use crate::harness::paths_for_variants;
use crate::inputs::{Pattern, compare, hash};
use crate::recording::{CAPACITY, Placed, SLICE_LEN, Turn, record_many, record_many_once, submit};
use crate::sort::stable_order;

fn value(bits: u16) -> f32 {
    f16::from_bits(bits).into()
}

fn rounded(value: f32) -> u16 {
    f16::from_f32(value).to_bits()
}

/// An input whose element at each index is what `make` gives, and the part of it that the turn's length stands for.
fn input_of(turn: &Turn, make: impl Fn(usize) -> u16) -> (Placed<u16>, Vec<u16>) {
    let bits = Vec::from_iter((0..SLICE_LEN).map(make));
    (Placed::new(turn.gpu, turn.start, &bits), bits[..turn.n].to_vec())
}

/// Quarters below 2, whose sums are exact as `f32` in any order but not as `f16`.
fn quarter(index: usize) -> u16 {
    rounded((hash(3, index) % 8) as f32 / 4.0)
}

/// Short runs of both zeros, two NaNs, a subnormal and an infinity.
fn in_runs(index: usize) -> u16 {
    [0, 0x8000, 0x7c01, 0xfe00, 0x0003, 0xfc00][hash(4, index / 3) as usize % 6]
}

fn sums(bits: &[u16]) -> impl Iterator<Item = f32> {
    bits.iter().scan(0.0, |sum, &bits| {
        *sum += value(bits);
        Some(*sum)
    })
}

fn total(bits: &[u16]) -> f32 {
    sums(bits).last().unwrap_or(0.0)
}

/// Each element is a segment of its own, so the plan only converts it.
fn converted<I: Item, V: Item>(gpu: &Gpu, input: &[I]) -> Vec<V> {
    let either = "fn combine(a: u32, b: u32) -> u32 { return a | b; }";
    let builder = SegmentedReduce::<I, V>::builder(Operator::from_wgsl(either, V::zeroed()));
    let plan = builder.capacity(input.len()).build(gpu).unwrap();
    let offsets = gpu.upload(&Vec::from_iter(0..=input.len() as u32)).unwrap();
    let output = gpu.upload(&vec![V::zeroed(); input.len()]).unwrap();
    let input = gpu.upload(input).unwrap();
    submit(gpu, |encoder| plan.record(encoder, &input, &offsets, &output, Len::All));
    gpu.download(&output).unwrap()
}

#[test]
fn every_value_widens_exactly_and_narrowing_rounds_ties_to_even() {
    fn test<H: Item + Into<f32>>(gpu: &Gpu, nearest: fn(f32) -> H) {
        let assert_same = |found: f32, expected: f32| {
            let both_nan = found.is_nan() && expected.is_nan();
            assert!(both_nan || found.to_bits() == expected.to_bits(), "{found}, not {expected}");
        };
        let all = Vec::from_iter((0..=u16::MAX).map(bytemuck::cast::<u16, H>));
        let mut floats = Pattern::AnyBits.make::<f32>(4_000, 1);
        for (found, &half) in converted::<H, f32>(gpu, &all).into_iter().zip(&all) {
            assert_same(found, half.into());
        }
        // The midpoint of each two neighbours, and the floats on either side of it.
        for pair in all.windows(2) {
            let middle = f32::midpoint(pair[0].into(), pair[1].into());
            floats.extend([middle.next_down(), middle, middle.next_up()]);
        }
        floats.extend([65_519.996, 65_520.0, f32::MAX, f32::from_bits(0x7f80_0001), 1e-45]);
        for (found, &float) in converted::<f32, H>(gpu, &floats).into_iter().zip(&floats) {
            assert_same(found.into(), nearest(float).into());
        }
    }
    for gpu in paths_for_variants::<u32>().into_iter().filter_map(|path| path.gpu.as_ref()) {
        // The path with shrunken limits cannot bind so many elements.
        if gpu.device().limits().max_storage_buffer_binding_size >= 1 << 20 {
            test(gpu, f16::from_f32);
            test(gpu, bf16::from_f32);
        }
    }
}

#[test]
fn sums_and_scans_are_rounded_once() {
    let build = |gpu: &Gpu| {
        let reduce = Reduce::<f16>::builder().capacity(CAPACITY);
        let scan = Scan::<f16>::builder().capacity(CAPACITY).build(gpu)?;
        Ok((reduce.build(gpu)?, reduce.wide_sum().build(gpu)?, scan))
    };
    record_many(build, |(sum, wide_sum, scan), turn| {
        let (input, bits) = input_of(&turn, quarter);
        let ([reduced, scanned], wide) =
            ([1, 1].map(|len| turn.output::<u16>(len)), turn.output::<f64>(1));
        let apart = Placed::<u16>::blank(turn.gpu, 1, SLICE_LEN);
        sum.record(turn.encoder, input.cast(), reduced.cast(), turn.len).unwrap();
        wide_sum.record(turn.encoder, input.cast(), wide.slice(), turn.len).unwrap();
        scan.record_with_total(turn.encoder, input.cast(), apart.cast(), scanned.cast(), turn.len)
            .unwrap();
        scan.record(turn.encoder, input.cast(), input.cast(), turn.len).unwrap();
        Box::new(move |path| {
            wide.expect(path, &[total(&bits).into()]);
            for (sum, scan) in [(reduced, input), (scanned, apart)] {
                sum.expect(path, &[rounded(total(&bits))]);
                scan.expect(path, &Vec::from_iter(sums(&bits).map(rounded)));
            }
        })
    });
}

#[test]
fn extremes_and_histograms_read_packed_elements() {
    const EDGES: [f64; 6] = [f64::NEG_INFINITY, -3.3, -1e-6, 0.0, 0.1, 700.0];
    let build = |gpu: &Gpu| {
        let histogram = Histogram::<f16>::builder().capacity(CAPACITY);
        Ok((
            Reduce::<f16>::builder().op(Op::Min).capacity(CAPACITY).build(gpu)?,
            Reduce::<bf16>::builder().argmax().capacity(CAPACITY).build(gpu)?,
            histogram.clone().bins(Bins::edges(EDGES)).build(gpu)?,
            histogram.bins(Bins::spanning(1)).build(gpu)?,
        ))
    };
    record_many_once(build, |(min, argmax, edged, spanning), turn| {
        let (any, bits) = turn.input::<u16>(Pattern::AnyBits);
        // Without the top bit of the exponent, no element is a NaN of either type.
        let (finite, numbers) = input_of(&turn, |index| hash(5, index) as u16 & !0x4000);
        let (least, range) = (turn.output::<u16>(1), turn.output::<f32>(2));
        let [place, counts, all] = [1, 5, 1].map(|len| turn.output::<u32>(len));
        min.record(turn.encoder, finite.cast(), least.cast(), turn.len).unwrap();
        argmax.record(turn.encoder, finite.cast(), place.slice(), turn.len).unwrap();
        edged.record(turn.encoder, any.cast(), counts.slice(), turn.len).unwrap();
        spanning
            .record_with_range(turn.encoder, any.cast(), all.slice(), range.slice(), turn.len)
            .unwrap();
        Box::new(move |path| {
            let lowest = numbers.iter().min_by(|&&a, &&b| compare(value(a), value(b)));
            least.expect(path, &[*lowest.unwrap_or(&0x7c00)]);
            let falling =
                |a, b| compare::<f32>(bf16::from_bits(b).into(), bf16::from_bits(a).into());
            place.expect(
                path,
                &[stable_order(&numbers, falling).first().map_or(u32::MAX, |&at| at as u32)],
            );
            let values = || bits.iter().map(|&bits| value(bits));
            let in_bin = |bin: usize| {
                let is_inside =
                    |&x: &f64| EDGES[bin] <= x && (x < EDGES[bin + 1] || x == 700.0 && bin == 4);
                values().map(f64::from).filter(is_inside).count() as u32
            };
            counts.expect(path, &Vec::from_iter((0..5).map(in_bin)));
            let finite = || values().filter(|value| value.is_finite());
            all.expect(path, &[finite().count() as u32]);
            let ends = [
                finite().reduce(f32::min).unwrap_or(0.0),
                finite().reduce(f32::max).unwrap_or(1.0),
            ];
            range.expect(path, &ends);
        })
    });
}

#[test]
fn selections_keep_their_bits_and_nan_passes_no_comparison() {
    const BOUND: f16 = f16::from_f32_const(0.3);
    let build = |gpu: &Gpu| {
        let with = |condition: Condition<f16>| {
            SelectWith::builder(condition).capacity(CAPACITY).build(gpu)
        };
        let snippet =
            "fn keep(x: f32) -> bool { return bitcast<u32>(x) <= 0x7f800000u && x > 0.30004883; }";
        let conditions =
            [with(Predicate::greater(BOUND).into())?, with(Condition::from_wgsl(snippet))?];
        Ok((Select::<f16>::builder().capacity(CAPACITY).build(gpu)?, conditions))
    };
    record_many(build, |(select, conditions), turn| {
        let (input, bits) = turn.input::<u16>(Pattern::AnyBits);
        let outputs = [(); 3]
            .map(|()| ([(); 2].map(|()| turn.output::<u16>(SLICE_LEN)), turn.output::<u32>(1)));
        for (index, ([kept, rest], count)) in outputs.iter().enumerate() {
            let (both, count) = ((kept.cast(), rest.cast()), count.slice());
            let above = Keep::when(input.cast(), Predicate::greater(BOUND));
            match conditions.get(index) {
                Some(plan) => {
                    plan.record_partition(turn.encoder, input.cast(), both, count, turn.len)
                }
                None => select.record_partition(
                    turn.encoder,
                    input.cast(),
                    above,
                    both,
                    count,
                    turn.len,
                ),
            }
            .unwrap();
        }
        let ([indices, count], none) =
            ([SLICE_LEN, 1].map(|len| turn.output::<u32>(len)), turn.output::<u32>(1));
        let (above, nothing) = (Predicate::greater(BOUND), Predicate::less(f16::NAN));
        for (predicate, count) in [(nothing, &none), (above, &count)] {
            let keep = Keep::when(input.cast(), predicate);
            select
                .record_indices(turn.encoder, keep, indices.slice(), count.slice(), turn.len)
                .unwrap();
        }
        Box::new(move |path| {
            let passes = |bits: u16| f16::from_bits(bits) > BOUND;
            let (passed, failed): (Vec<u16>, Vec<u16>) =
                bits.iter().partition(|&&bits| passes(bits));
            for ([kept, rest], count) in outputs {
                kept.expect(path, &passed);
                rest.expect(path, &failed);
                count.expect(path, &[passed.len() as u32]);
            }
            indices.expect(
                path,
                &Vec::from_iter((0..bits.len() as u32).filter(|&at| passes(bits[at as usize]))),
            );
            none.expect(path, &[0]);
        })
    });
}

#[test]
fn runs_are_coded_by_their_bits_and_keyed_by_their_values() {
    let build = |gpu: &Gpu| {
        Ok((
            RleEncode::<f16>::builder().capacity(CAPACITY).build(gpu)?,
            RleDecode::<f16>::builder().capacity(CAPACITY).build(gpu)?,
            Unique::<f16>::builder().capacity(CAPACITY).build(gpu)?,
            ReduceByKey::<f16, f16>::builder(Op::Sum).capacity(CAPACITY).build(gpu)?,
            ScanByKey::<f16, f16>::builder(Op::Sum).capacity(CAPACITY).build(gpu)?,
        ))
    };
    record_many_once(build, |(encode, decode, unique, reduce, scan), turn| {
        let ((keys, bits), (input, amounts)) = (input_of(&turn, in_runs), input_of(&turn, quarter));
        let [values, decoded, distinct, firsts, reduced, scanned] =
            [(); 6].map(|()| turn.output::<u16>(SLICE_LEN));
        let [lengths, counts, runs, ignored] =
            [SLICE_LEN, SLICE_LEN, 1, 1].map(|len| turn.output::<u32>(len));
        let (encoder, len, pairs) = (turn.encoder, turn.len, (keys.cast(), input.cast()));
        encode
            .record(encoder, keys.cast(), values.cast(), lengths.slice(), runs.slice(), len)
            .unwrap();
        let coded = Len::OnGpu(runs.slice());
        decode
            .record(encoder, values.cast(), lengths.slice(), decoded.cast(), ignored.slice(), coded)
            .unwrap();
        unique
            .record(encoder, keys.cast(), distinct.cast(), counts.slice(), ignored.slice(), len)
            .unwrap();
        reduce
            .record(encoder, pairs, (firsts.cast(), reduced.cast()), ignored.slice(), len)
            .unwrap();
        scan.record(encoder, pairs, scanned.cast(), len).unwrap();
        Box::new(move |path| {
            values.expect(path, &Vec::from_iter(bits.chunk_by(u16::eq).map(|run| run[0])));
            decoded.expect(path, &bits);
            let runs = || bits.chunk_by(|&a, &b| compare(value(a), value(b)).is_eq());
            counts.expect(path, &Vec::from_iter(runs().map(|run| run.len() as u32)));
            for keys in [distinct, firsts] {
                keys.expect(path, &Vec::from_iter(runs().map(|run| run[0])));
            }
            let mut rest = &amounts[..];
            let parts = Vec::from_iter(runs().map(|run| rest.split_off(..run.len()).unwrap()));
            reduced.expect(path, &Vec::from_iter(parts.iter().map(|part| rounded(total(part)))));
            scanned.expect(
                path,
                &Vec::from_iter(parts.iter().flat_map(|part| sums(part)).map(rounded)),
            );
        })
    });
}

#[test]
fn gathers_scatters_and_sorts_move_values_bit_for_bit() {
    let build = |gpu: &Gpu| {
        Ok((
            Gather::<f16>::builder().capacity(CAPACITY).build(gpu)?,
            Scatter::<u16>::builder().capacity(CAPACITY).build(gpu)?,
            Sort::<u32>::builder().values::<f16>().bits(0..8).capacity(CAPACITY).build(gpu)?,
        ))
    };
    record_many_once(build, |(gather, scatter, sort), turn| {
        const PLACES: usize = 501;
        let (input, bits) = turn.input::<u16>(Pattern::AnyBits);
        // Some are out of range.
        let places = Vec::from_iter((0..SLICE_LEN).map(|index| (hash(6, index) % 600) as u32));
        let (indices, table) =
            (Placed::new(turn.gpu, 1, &places), Pattern::AnyBits.make::<u16>(PLACES, 2));
        let [source, scattered] = [3, 1].map(|start| Placed::new(turn.gpu, start, &table));
        let gathered = Placed::new(turn.gpu, 1, &[7_u16; SLICE_LEN]);
        let (keys, moved) = (turn.output::<u32>(SLICE_LEN), turn.output::<u16>(SLICE_LEN));
        let (encoder, len, by) = (turn.encoder, turn.len, indices.slice());
        gather.record(encoder, source.cast(), by, gathered.cast(), len).unwrap();
        scatter.record(encoder, input.slice(), by, scattered.slice(), len).unwrap();
        sort.record_pairs_into(encoder, (by, input.cast()), (keys.slice(), moved.cast()), len)
            .unwrap();
        sort.record(encoder, by, input.cast(), len).unwrap();
        Box::new(move |path| {
            let places = &places[..bits.len()];
            gathered.expect(
                path,
                &Vec::from_iter(places.iter().map(|&at| *table.get(at as usize).unwrap_or(&7))),
            );
            let mut expected = table;
            for (&at, &bits) in places.iter().zip(&bits).filter(|&(&at, _)| (at as usize) < PLACES)
            {
                expected[at as usize] = bits;
            }
            scattered.expect(path, &expected);
            let order = stable_order(places, |a, b| (a as u8).cmp(&(b as u8)));
            for values in [input, moved] {
                values.expect(path, &Vec::from_iter(order.iter().map(|&at| bits[at])));
            }
        })
    });
}

#[test]
fn merges_and_searches_follow_the_order_of_a_sort() {
    let order = |&a: &u16, &b: &u16| compare(value(a), value(b));
    let sides = [(1, 5_001), (2, 3_000)].map(|(seed, len)| {
        let mut bits = Pattern::AnyBits.make::<u16>(len, seed);
        bits.sort_by(order);
        bits
    });
    let mut merged = Vec::from_iter(sides.concat().into_iter().map(|bits| (bits, !bits)));
    merged.sort_by(|a, b| order(&a.0, &b.0));
    let (merged, moved): (Vec<_>, Vec<_>) = merged.into_iter().unzip();
    let bounds = sides[1]
        .iter()
        .map(|query| sides[0].partition_point(|key| order(key, query).is_lt()) as u32);
    let bounds = Vec::from_iter(bounds);
    for (path, gpu) in gpus() {
        let merge = Merge::<f16>::builder().values::<u16>().capacity(5_001).build(gpu).unwrap();
        let search = Search::<f16>::builder().capacity(5_001).build(gpu).unwrap();
        let keys = sides.each_ref().map(|bits| Placed::new(gpu, 1, bits));
        let values = sides
            .each_ref()
            .map(|bits| Placed::new(gpu, 2, &Vec::from_iter(bits.iter().map(|bits| !bits))));
        let [output, with] = [3, 4].map(|start| Placed::<u16>::blank(gpu, start, 8_001));
        let (places, word) =
            (Placed::<u32>::blank(gpu, 0, 3_000), gpu.upload(&[3_000_u32]).unwrap());
        let lens = [Len::All, Len::OnGpu(Slice::new(&word))];
        submit(gpu, |encoder| {
            let inputs = (keys.each_ref().map(Placed::cast), values.each_ref().map(Placed::slice));
            merge.record_pairs(encoder, inputs, (output.cast(), with.slice()), lens)?;
            search.record_lower_bound(encoder, keys[0].cast(), keys[1].cast(), places.slice(), lens)
        });
        output.expect(path, &merged);
        with.expect(path, &moved);
        places.expect(path, &bounds);
    }
}

#[test]
fn segments_records_and_own_operators_take_halves() {
    const ENDS: [u32; 6] = [0, 0, 3, 70, 71, 9_001];
    let bits = Vec::from_iter((0..9_100).map(quarter));
    let parts =
        Vec::from_iter(ENDS.windows(2).map(|ends| &bits[ends[0] as usize..ends[1] as usize]));
    let halved = "fn transform(x: f32) -> f32 { return x / 2.0; } fn combine(a: f32, b: f32) -> f32 { return min(a, b); }";
    for path in paths_for_variants::<u32>() {
        let Some(gpu) = &path.gpu else { continue };
        let reduce =
            SegmentedReduce::<f16>::builder(Op::Sum).capacity(bits.len()).build(gpu).unwrap();
        let scan = SegmentedScan::<f16>::builder(Op::Sum).capacity(bits.len()).build(gpu).unwrap();
        let least =
            ReduceWith::<f16>::builder(Operator::from_wgsl(halved, f16::MAX)).capacity(bits.len());
        let records = SelectRecords::<f16>::builder(5).capacity(bits.len()).build(gpu).unwrap();
        let sort = SegmentedSort::<f16>::builder()
            .values::<f16>()
            .capacity(bits.len())
            .build(gpu)
            .unwrap();
        let by_key = SortBy::<f16, f32>::builder("fn key(x: f32) -> f32 { return -x; }")
            .capacity(bits.len());
        let (least, by_key) = (least.build(gpu).unwrap(), by_key.build(gpu).unwrap());
        let [input, keys, values] = [1, 2, 3].map(|start| Placed::new(gpu, start, &bits));
        let [reduced, scanned, kept, of_none, of_one] =
            [(); 5].map(|()| Placed::<u16>::blank(gpu, 1, bits.len()));
        let [new_ends, count, order] =
            [6, 1, bits.len()].map(|len| Placed::<u32>::blank(gpu, 0, len));
        let (ends, mask) = (gpu.upload(&ENDS).unwrap(), gpu.upload(&[1_u32, 1, 0, 1, 0]).unwrap());
        let three = gpu.upload(&[f16::from_f32(3.0); 2]).unwrap();
        submit(gpu, |encoder| {
            reduce.record(encoder, input.cast(), &ends, reduced.cast(), Len::All)?;
            scan.record(encoder, input.cast(), &ends, scanned.cast(), Len::All)?;
            least.record(encoder, &three, of_none.cast(), Len::Exactly(0))?;
            least.record(encoder, &three, of_one.cast(), Len::Exactly(1))?;
            let (keep, outputs) = (Keep::<u32>::mask(&mask), (kept.cast(), new_ends.slice()));
            records.record(
                encoder,
                (input.cast(), &ends),
                keep,
                outputs,
                count.slice(),
                Len::All,
            )?;
            sort.record(encoder, keys.cast(), values.cast(), &ends, Len::All)?;
            by_key.record(encoder, input.cast(), order.slice(), count.slice(), Len::All)
        });
        reduced.expect(path, &Vec::from_iter(parts.iter().map(|part| rounded(total(part)))));
        scanned
            .expect(path, &Vec::from_iter(parts.iter().flat_map(|part| sums(part)).map(rounded)));
        of_none.expect(path, &[f16::MAX.to_bits()]);
        of_one.expect(path, &[rounded(1.5)]);
        kept.expect(path, &[parts[1], parts[3]].concat());
        let sorted = parts
            .iter()
            .flat_map(|part| stable_order(part, |a, b| a.cmp(&b)).into_iter().map(|at| part[at]));
        values.expect(path, &Vec::from_iter(sorted));
        order.expect(
            path,
            &Vec::from_iter(stable_order(&bits, |a, b| b.cmp(&a)).into_iter().map(|at| at as u32)),
        );
    }
}

#[test]
fn what_halves_cannot_do_is_refused_with_its_cause() {
    let gpu = &Gpu::new().unwrap();
    let refusal = Device::cpu().reduce_with(&[f16::ONE], Op::Sum).unwrap_err();
    assert!(refusal.to_string().contains("only in a plan"), "{refusal}");
    let per_value = Histogram::<f16>::builder().capacity(2).build(gpu).unwrap_err();
    assert!(per_value.to_string().contains("a bin per value"), "{per_value}");

    let plan = SegmentedReduce::<f16>::builder(Op::Sum).capacity(2).build(gpu).unwrap();
    let [input, offsets, output] = [1, 5, 2].map(|words| gpu.upload(&vec![0_u32; words]).unwrap());
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    let too_many = plan.record(&mut encoder, &input, &offsets, &output, Len::All);
    assert!(
        matches!(too_many, Err(Error::PastCapacity { len: 4, capacity: 2, .. })),
        "{too_many:?}"
    );
}
