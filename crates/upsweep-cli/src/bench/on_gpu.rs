//! The cases on a GPU, by its timestamps, with the data already there.

use std::time::{Duration, Instant};

use upsweep::runtime::blocking::block_on;
use upsweep::wgpu::{Buffer, CommandEncoder, DeviceType};
use upsweep::{
    Bins, Compress, Decompress, Device, Gpu, Histogram, Keep, Len, Op, Predicate, Recording,
    Reduce, ReduceByKey, Result, RleDecode, RleEncode, Sample, Scan, SegmentedReduce,
    SegmentedSort, Select, Slice, Sort, TiledRleDecode, TiledRleEncode, TopK, max_compressed_len,
};
use upsweep_gpu::plan::{Program, Scratch, Shape, Span, Steps};
use upsweep_gpu::shaders::kernels::copy;
use upsweep_gpu::submission::submit_whole;
use upsweep_gpu::{timing, transfer};

use super::cases::{BLOCK_SIZE, Case, FLOAT_BINS, Outcome, TOP, runs_of, tiled_runs_of};
use super::{Measured, on_cpu};

/// An idle card takes about this long to reach its full clock.
pub const WARM_UP: Duration = Duration::from_secs(1);
const REPEATS: u32 = 21;
const BALLAST_WORDS: usize = 1 << 25;

pub struct Buffers {
    /// The input, which no case changes; for some, a second array goes with it.
    given: [Buffer; 2],
    results: [Scratch; 2],
    count: Scratch,
    ballast: Option<Ballast>,
}

/// Copied from one half to the other, to keep a discrete card at its full clock between short cases.
pub struct Ballast([Scratch; 2]);

impl Ballast {
    pub fn new(gpu: &Gpu) -> Result<Option<Self>> {
        let half = || Scratch::new(gpu, "ballast", BALLAST_WORDS);
        let is_discrete = gpu.info().device_type == DeviceType::DiscreteGpu;
        is_discrete.then(|| Ok(Self([half()?, half()?]))).transpose()
    }
}

impl Buffers {
    pub fn new(gpu: &Gpu, case: Case, input: &[u32]) -> Result<Self> {
        let n = input.len();
        let given = match case {
            Case::RleDecodeU32 => {
                let [values, lengths] = runs_of(input);
                [gpu.upload(&values)?, gpu.upload(&lengths)?]
            }
            Case::RleTiledDecodeU32 => {
                let [offsets, pairs] = tiled_runs_of(input);
                [gpu.upload(&offsets)?, gpu.upload(&pairs)?]
            }
            _ if case.decompresses() => [
                gpu.upload(
                    &Device::cpu()
                        .compress(bytemuck::cast_slice(input), case.compress_options())?,
                )?,
                gpu.upload(&[0_u32])?,
            ],
            Case::SortPairsU32 | Case::ReduceByKeyU32 => {
                [gpu.upload(input)?, gpu.upload(&(0..n as u32).collect::<Vec<_>>())?]
            }
            _ => [gpu.upload(input)?, gpu.upload(&case.offsets(n))?],
        };
        let two = matches!(
            case,
            Case::Top100U32
                | Case::ReduceByKeyU32
                | Case::RleU32
                | Case::RleTiledU32
                | Case::SortPairsU32
                | Case::ArgsortU32
        );
        let first_len = if case.compresses() { max_compressed_len(4 * n) / 4 } else { n };
        let words = |len| Scratch::new(gpu, "results", len);
        Ok(Self {
            given,
            results: [words(first_len.max(FLOAT_BINS))?, words(if two { n } else { 1 })?],
            count: words(2.max(n.div_ceil(BLOCK_SIZE)))?,
            ballast: if n <= 2 * BALLAST_WORDS { Ballast::new(gpu)? } else { None },
        })
    }
}

type Work<'a> = Box<dyn Fn(&mut Recording) -> Result<()> + 'a>;

pub fn measure(gpu: &Gpu, case: Case, input: &[u32], buffers: &Buffers) -> Result<Measured> {
    if case.is_transfer() {
        return measure_transfer(gpu, case, input, buffers);
    }
    let (times, scratch_bytes) = time(gpu, case, input.len(), buffers, WARM_UP)?;
    Ok(Measured {
        times,
        scratch_bytes: Some(scratch_bytes),
        outcome: outcome(gpu, case, input.len(), buffers)?,
    })
}

/// The cost of one more call among a hundred in the caller's pass. The case must leave its input as it was.
pub fn measure_in_pass(gpu: &Gpu, case: Case, n: usize, buffers: &Buffers) -> Result<Measured> {
    const MORE: u32 = 100;
    let (work, scratch_bytes) = plan(gpu, case, n, buffers)?;
    let time = |calls: u32| {
        let in_pass = |encoder: &mut CommandEncoder| {
            let mut pass = encoder.begin_compute_pass(&Default::default());
            (0..calls).try_for_each(|_| work(&mut Recording::new(&mut pass)))
        };
        time_warm(gpu, buffers.ballast.as_ref(), WARM_UP, |_| {}, in_pass)
    };
    let mut alone = time(1)?;
    alone.sort();
    let times =
        time(1 + MORE)?.into_iter().map(|all| all.saturating_sub(alone[alone.len() / 2]) / MORE);
    Ok(Measured {
        times: times.collect(),
        scratch_bytes: Some(scratch_bytes),
        outcome: outcome(gpu, case, n, buffers)?,
    })
}

/// Compiles the kernels that a case needs.
pub fn compile(gpu: &Gpu, case: Case, n: usize, buffers: &Buffers) -> Result<()> {
    plan(gpu, case, n, buffers).map(drop)
}

/// The times of the last repeats after `warm_up`, and the scratch that the plan holds.
pub fn time(
    gpu: &Gpu,
    case: Case,
    n: usize,
    buffers: &Buffers,
    warm_up: Duration,
) -> Result<(Vec<Duration>, u64)> {
    let results = buffers.results.each_ref().map(Scratch::buffer);
    // An earlier variant's results must not pass for this one's.
    submit_whole(gpu, |encoder| {
        results.iter().for_each(|buffer| encoder.clear_buffer(buffer, 0, None));
        Result::Ok(())
    })?;
    let (work, scratch_bytes) = plan(gpu, case, n, buffers)?;
    let unsort = |encoder: &mut CommandEncoder| {
        let sorts_keys = matches!(case, Case::SortU32 | Case::SortU64 | Case::ArgsortU32)
            || case.sorts_segments();
        let arrays = if case == Case::SortPairsU32 { 2 } else { sorts_keys.into() };
        for (given, result) in buffers.given.iter().zip(results).take(arrays) {
            encoder.copy_buffer_to_buffer(given, 0, result, 0, None);
        }
    };
    let work = |encoder: &mut CommandEncoder| work(&mut Recording::new(encoder));
    Ok((time_warm(gpu, buffers.ballast.as_ref(), warm_up, unsort, work)?, scratch_bytes))
}

/// The times of the last repeats of `work` after `warm_up`. `prepare` runs before each, untimed.
pub fn time_warm(
    gpu: &Gpu,
    ballast: Option<&Ballast>,
    warm_up: Duration,
    prepare: impl Fn(&mut CommandEncoder),
    work: impl Fn(&mut CommandEncoder) -> Result<()>,
) -> Result<Vec<Duration>> {
    let software = gpu.info().device_type == DeviceType::Cpu;
    let clock = Instant::now();
    let mut times = timing::time(gpu, 3, &prepare, &work)?;
    while !software && clock.elapsed() < warm_up {
        if let Some(Ballast([from, to])) = ballast {
            let copy = copy(gpu, BALLAST_WORDS, from.buffer(), to.buffer())?;
            submit_whole(gpu, |encoder| {
                (0..200).try_for_each(|_| copy(&mut Recording::new(encoder)))
            })?;
        }
        times = timing::time(gpu, REPEATS, &prepare, &work)?;
    }
    if std::env::var_os("UPSWEEP_PROFILE").is_some() {
        let dispatches = timing::profile(gpu, |encoder| {
            prepare(encoder);
            work(encoder)
        })?;
        let each = dispatches.chunk_by(|a, b| a.0 == b.0).map(|same| {
            format!(
                "{} {:.1}",
                same[0].0,
                same.iter().map(|(_, time)| time.as_secs_f64() * 1e6).sum::<f64>()
            )
        });
        let recording = |_| {
            let (mut encoder, start) =
                (gpu.device().create_command_encoder(&Default::default()), Instant::now());
            work(&mut encoder).map(|()| start.elapsed())
        };
        let mut on_host = (0..REPEATS).map(recording).collect::<Result<Vec<_>>>()?;
        on_host.sort();
        eprintln!(
            "µs: {}; recorded in {}",
            each.collect::<Vec<_>>().join(", "),
            on_host[on_host.len() / 2].as_micros()
        );
    }
    Ok(times)
}

/// What the last repeat computed.
pub fn outcome(gpu: &Gpu, case: Case, n: usize, buffers: &Buffers) -> Result<Outcome> {
    let [first, second] = buffers.results.each_ref().map(Scratch::buffer);
    let counts = gpu.download::<u32>(buffers.count.buffer())?;
    let found = counts[0] as usize;
    let lengths = match case {
        Case::ReduceU32 => [1, 0],
        Case::SelectU32 => [found, 0],
        _ if case.compresses() => [found, 0],
        Case::RleTiledU32 => [n.div_ceil(BLOCK_SIZE) + 1, counts.iter().sum::<u32>() as usize],
        Case::RleU32 | Case::ReduceByKeyU32 => [found, found],
        Case::Top100U32 => [TOP.min(n); 2],
        Case::SegmentedReduceU32 | Case::SegmentedReduceHugeU32 => [case.offsets(n).len() - 1, 0],
        Case::HistogramU8 => [256, 0],
        Case::HistogramRgba8 => [4 * 256, 0],
        Case::HistogramF32 => [FLOAT_BINS, 0],
        Case::SortPairsU32 | Case::ArgsortU32 => [n, n],
        _ => [n, 0],
    };
    let read = |buffer, len| gpu.download(Slice::new(buffer).range(..len));
    Ok([read(first, lengths[0])?, read(second, lengths[1])?])
}

/// What to record for a case, and the scratch that it holds.
fn plan<'a>(gpu: &Gpu, case: Case, n: usize, buffers: &'a Buffers) -> Result<(Work<'a>, u64)> {
    let [input, beside] = &buffers.given;
    let [first, second] = buffers.results.each_ref().map(Scratch::buffer);
    let (count, len) = (buffers.count.buffer(), Len::Exactly(n));
    macro_rules! planned {
        ($builder:expr, $record:ident($($argument:expr),*)) => { planned!($builder, n, $record($($argument),*)) };
        ($builder:expr, $capacity:expr, $record:ident($($argument:expr),*)) => {{
            let plan = $builder.capacity($capacity).build(gpu)?;
            let bytes = plan.scratch_bytes();
            (Box::new(move |encoder| plan.$record(encoder, $($argument),*)), bytes)
        }};
    }
    Ok(match case {
        Case::Copy | Case::Upload | Case::Download => (copy(gpu, n, input, first)?, 0),
        Case::ReduceU32 => planned!(Reduce::<u32>::builder(), record(input, first, len)),
        Case::ScanU32 => planned!(Scan::<u32>::builder(), record(input, first, len)),
        Case::ScanF32 => planned!(Scan::<f32>::builder(), record(input, first, len)),
        Case::SelectU32 => {
            let odd = Keep::when(input, Predicate::any_bits(1_u32));
            planned!(Select::<u32>::builder(), record(input, odd, first, count, len))
        }
        Case::RleU32 => {
            planned!(RleEncode::<u32>::builder(), record(input, first, second, count, len))
        }
        Case::RleDecodeU32 => {
            let builder = RleDecode::<u32>::builder().run_capacity(Slice::<u32>::new(input).len());
            planned!(builder, record(input, beside, first, count, Len::All))
        }
        Case::RleTiledU32 => planned!(
            TiledRleEncode::<u32>::builder(BLOCK_SIZE),
            record(input, count, first, second, len)
        ),
        Case::RleTiledDecodeU32 => {
            let plan = TiledRleDecode::<u32>::builder(BLOCK_SIZE).build(gpu)?;
            (Box::new(move |encoder| plan.record(encoder, input, beside, first, len)), 0)
        }
        Case::AnsEncode | Case::CompressU16 | Case::CompressF32 => {
            planned!(
                Compress::builder().options(case.compress_options()),
                4 * n,
                record(input, first, count, Len::All)
            )
        }
        Case::AnsDecode | Case::DecompressU16 | Case::DecompressF32 => {
            planned!(
                Decompress::builder().only(case.compress_options()),
                4 * n,
                record(input, first, count, Len::All)
            )
        }
        Case::HistogramU8 => histogram::<u8>(gpu, Bins::per_value(), 1, input, first)?,
        Case::HistogramRgba8 => histogram::<u8>(gpu, Bins::per_value(), 4, input, first)?,
        Case::HistogramF32 => {
            histogram::<f32>(gpu, Bins::even(FLOAT_BINS, 0.0, 1.0), 1, input, first)?
        }
        Case::SortU32 => planned!(Sort::<u32>::builder(), record(first, len)),
        Case::SortPairsU32 => {
            planned!(Sort::<u32>::builder().values::<u32>(), record(first, second, len))
        }
        Case::SortU64 => {
            planned!(Sort::<u64>::builder(), n / 2, record(first, Len::Exactly(n / 2)))
        }
        Case::Top100U32 => planned!(TopK::<u32>::builder(TOP), record(input, first, second, len)),
        Case::SegmentedSortU32 | Case::SegmentedSortMediumU32 | Case::SegmentedSortHugeU32 => {
            planned!(SegmentedSort::<u32>::builder(), record(first, beside, Len::All))
        }
        Case::SegmentedReduceU32 | Case::SegmentedReduceHugeU32 => planned!(
            SegmentedReduce::<u32>::builder(Op::Sum),
            record(input, beside, first, Len::All)
        ),
        Case::ReduceByKeyU32 => planned!(
            ReduceByKey::<u32, u32>::builder(Op::Sum),
            record((input, beside), (first, second), count, len)
        ),
        Case::ArgsortU32 => {
            planned!(Sort::<u32>::builder().values::<u32>(), record_indices(first, second, len))
        }
    })
}

const COPY_SHAPE: Shape = Shape::new(256, 4);

/// A kernel, since `copy_buffer_to_buffer` runs at a fifth of the memory's speed on some cards.
pub fn copy_kernel(gpu: &Gpu) -> Result<copy::Kernel> {
    // SAFETY: its only loop counts to 4.
    Ok(unsafe { Program::trusted(gpu, COPY_SHAPE) }.compile()?)
}

fn copy<'a>(gpu: &Gpu, n: usize, input: &'a Buffer, output: &'a Buffer) -> Result<Work<'a>> {
    let (kernel, gpu) = (copy_kernel(gpu)?, gpu.clone());
    Ok(Box::new(move |encoder| {
        let mut steps = Steps::default();
        let (input, output) =
            (Span::new::<u32>("input", input)?, Span::new::<u32>("output", output)?);
        steps.dispatch(
            &kernel,
            n.div_ceil(COPY_SHAPE.tile()),
            copy::Args { input, output, len: n as u32 },
        );
        Ok(steps.record(&gpu, encoder)?)
    }))
}

fn histogram<'a, T: Sample>(
    gpu: &Gpu,
    bins: Bins,
    channels: usize,
    input: &'a Buffer,
    counts: &'a Buffer,
) -> Result<(Work<'a>, u64)> {
    let input = Slice::<T>::new(input);
    let plan =
        Histogram::builder().bins(bins).channels(channels).capacity(input.len()).build(gpu)?;
    let bytes = plan.scratch_bytes();
    Ok((Box::new(move |encoder| plan.record(encoder, input, counts, Len::All)), bytes))
}

/// By the wall clock, between ordinary host memory and a buffer that both exist already.
fn measure_transfer(gpu: &Gpu, case: Case, input: &[u32], buffers: &Buffers) -> Result<Measured> {
    let (source, target) = (&buffers.given[0], buffers.results[0].buffer());
    let mut host = vec![0; input.len()];
    let (times, ()) = on_cpu::repeat(
        || (),
        |()| {
            if case == Case::Upload {
                block_on(transfer::write(gpu, target, bytemuck::cast_slice(input)))?;
                return Ok(timing::wait(gpu)?);
            }
            Ok(block_on(transfer::read(gpu, source, 0, bytemuck::cast_slice_mut(&mut host)))?)
        },
    )?;
    if case == Case::Upload {
        host = gpu.download(Slice::new(target).range(..input.len()))?;
    }
    Ok(Measured { times, scratch_bytes: None, outcome: [host, Vec::new()] })
}
