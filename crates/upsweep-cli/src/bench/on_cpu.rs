//! The cases on the CPU, by the wall clock. A time includes allocating the result, as NumPy's does.

use std::time::{Duration, Instant};

use rayon::prelude::*;
use upsweep::{Bins, Counts, Device, HistogramOptions, Op, Predicate, Result};

use super::Measured;
use super::cases::{BLOCK_SIZE, Case, FLOAT_BINS, TOP, runs_of};

const REPEATS: usize = 11;

/// Times `work` on what `prepare` makes, and returns the last result too.
pub fn repeat<Start, End>(
    prepare: impl Fn() -> Start,
    mut work: impl FnMut(Start) -> Result<End>,
) -> Result<(Vec<Duration>, End)> {
    let mut last = work(prepare())?;
    let mut times = Vec::new();
    for _ in 0..REPEATS {
        drop(last);
        let (start, clock) = (prepare(), Instant::now());
        last = work(start)?;
        times.push(clock.elapsed());
    }
    Ok((times, last))
}

pub fn measure(case: Case, input: &[u32]) -> Result<Measured> {
    let device = Device::cpu();
    let words = |numbers: Vec<usize>| numbers.into_iter().map(|number| number as u32).collect();
    let alone = |(times, first)| (times, [first, Vec::new()]);
    let counted = |(times, counts): (_, Counts)| {
        alone((times, counts.counts().iter().map(|&count| count as u32).collect()))
    };
    let bytes = bytemuck::cast_slice::<_, u8>(input);
    let offsets: Vec<_> =
        case.offsets(input.len()).into_iter().map(|offset| offset as usize).collect();
    let (times, outcome) = match case {
        Case::Copy | Case::Upload | Case::Download => {
            let mut copy = vec![0; input.len()];
            let (times, ()) = repeat(
                || (),
                |()| {
                    let parts = copy.par_chunks_mut(1 << 16).zip(input.par_chunks(1 << 16));
                    parts.for_each(|(to, from)| to.copy_from_slice(from));
                    Ok(())
                },
            )?;
            alone((times, copy))
        }
        Case::ReduceU32 => alone(repeat(|| (), |()| Ok(vec![device.sum(input)?]))?),
        Case::ScanU32 => alone(repeat(|| (), |()| device.inclusive_scan(input))?),
        Case::ScanF32 => {
            let floats = bytemuck::cast_slice::<_, f32>(input);
            alone(repeat(|| (), |()| device.inclusive_scan(floats).map(bytemuck::cast_vec))?)
        }
        Case::SelectU32 => {
            alone(repeat(|| (), |()| device.select_if(input, Predicate::any_bits(1)))?)
        }
        Case::RleU32 => {
            let (times, runs) = repeat(|| (), |()| device.rle_encode(input))?;
            (times, [runs.values, words(runs.lengths)])
        }
        Case::RleDecodeU32 => {
            let [values, lengths] = runs_of(input);
            let lengths: Vec<_> = lengths.into_iter().map(|length| length as usize).collect();
            alone(repeat(|| (), |()| device.rle_decode(&values, &lengths))?)
        }
        Case::RleTiledU32 => {
            let (times, runs) = repeat(|| (), |()| device.tiled_rle_encode(input, BLOCK_SIZE))?;
            (times, [words(runs.offsets().to_vec()), runs.pairs().to_vec()])
        }
        Case::RleTiledDecodeU32 => {
            let runs = device.tiled_rle_encode(input, BLOCK_SIZE)?;
            alone(repeat(|| (), |()| device.tiled_rle_decode(&runs, ..))?)
        }
        Case::AnsEncode | Case::CompressU16 | Case::CompressF32 => {
            let (times, file) =
                repeat(|| (), |()| device.compress(bytes, case.compress_options()))?;
            alone((times, bytemuck::pod_collect_to_vec(&file)))
        }
        // Into memory that exists already, as `zstd -b` does.
        Case::AnsDecode | Case::DecompressU16 | Case::DecompressF32 => {
            let (file, mut back) =
                (device.compress(bytes, case.compress_options())?, vec![0; input.len()]);
            let (times, _) = repeat(
                || (),
                |()| device.decompress_into(&file, bytemuck::cast_slice_mut(&mut back)),
            )?;
            alone((times, back))
        }
        Case::HistogramU8 => {
            counted(repeat(Bins::per_value, |bins| device.histogram(bytes, bins))?)
        }
        Case::HistogramRgba8 => {
            let options = || HistogramOptions::new(Bins::per_value()).channels(4);
            counted(repeat(options, |options| device.histogram(bytes, options))?)
        }
        Case::HistogramF32 => {
            let floats = bytemuck::cast_slice::<_, f32>(input);
            counted(repeat(
                || Bins::even(FLOAT_BINS, 0.0, 1.0),
                |bins| device.histogram(floats, bins),
            )?)
        }
        Case::SortU32 => {
            alone(repeat(|| input.to_vec(), |mut keys| device.sort(&mut keys).map(|()| keys))?)
        }
        Case::SortPairsU32 => repeat(
            || [input.to_vec(), (0..input.len() as u32).collect()],
            |[mut keys, mut values]| {
                device.sort_pairs(&mut keys, &mut values).map(|()| [keys, values])
            },
        )?,
        Case::SortU64 => {
            let (times, keys) = repeat(
                || bytemuck::pod_collect_to_vec::<_, u64>(input),
                |mut keys| device.sort(&mut keys).map(|()| keys),
            )?;
            alone((times, bytemuck::pod_collect_to_vec(&keys)))
        }
        Case::Top100U32 => {
            let (times, (keys, indices)) =
                repeat(|| (), |()| device.top_k(input, TOP, Default::default()))?;
            (times, [keys, words(indices)])
        }
        Case::SegmentedSortU32 | Case::SegmentedSortMediumU32 | Case::SegmentedSortHugeU32 => {
            alone(repeat(
                || input.to_vec(),
                |mut keys| {
                    device.segmented_sort(&mut keys, &offsets, Default::default()).map(|()| keys)
                },
            )?)
        }
        Case::SegmentedReduceU32 | Case::SegmentedReduceHugeU32 => {
            alone(repeat(|| (), |()| device.segmented_reduce(input, &offsets, Op::Sum))?)
        }
        Case::ReduceByKeyU32 => {
            let values: Vec<_> = (0..input.len() as u32).collect();
            repeat(|| (), |()| device.reduce_by_key(input, &values, Op::Sum).map(Into::into))?
        }
        Case::ArgsortU32 => {
            let (times, order) = repeat(|| (), |()| device.argsort(input))?;
            (times, [Vec::new(), words(order)])
        }
    };
    Ok(Measured { times, scratch_bytes: None, outcome })
}
