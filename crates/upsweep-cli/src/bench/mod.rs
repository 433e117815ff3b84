//! `upsweep bench`: times each case, and checks what it computed.

mod cases;
mod depths;
mod frames;
mod images;
mod line;
mod on_cpu;
mod on_gpu;
mod sweep;

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use clap::builder::PossibleValue;
use rayon::prelude::*;
use upsweep::wgpu::{DeviceDescriptor, DeviceType, Features};
use upsweep::{Device, Error, Gpu, GpuError};
use upsweep_gpu::plan::{Player, Tuning};

use self::cases::{Case, Outcome, Pattern};
use self::depths::DepthCase;
use self::frames::FrameCase;
use self::images::ImageCase;
use self::line::Line;
pub use self::on_gpu::copy_kernel;
use crate::commands::devices::DeviceName;
use crate::progress;

#[derive(clap::Args)]
pub struct BenchArgs {
    /// The cases to run [default: all but scan-f32]
    #[arg(value_name = "CASE")]
    cases: Vec<AnyCase>,
    /// Print a line of JSON for each result
    #[arg(long)]
    json: bool,
    /// Use 2^LOG2 words, bytes for compression, or at most so many depths or pixels; may be repeated [default: 28 and 20, or
    /// less on a small device]
    #[arg(long = "size", value_name = "LOG2", value_parser = 4..=28)]
    sizes: Vec<i64>,
    /// What the input looks like
    #[arg(long, default_value = "uniform")]
    pattern: Pattern,
    /// Open the GPU with no subgroups, no immediates and default limits, as a browser may
    #[arg(long)]
    portable: bool,
    /// Time one more call among a hundred in a single compute pass; for reduce, scan, select, run lengths and
    /// histograms
    #[arg(long)]
    in_pass: bool,
    /// Give the codec's cases this picture, mirrored or cut to their sizes, in place of a made-up one
    #[arg(long, value_name = "FILE")]
    picture: Option<PathBuf>,
    /// For tuning: time every combination, as in "scan.workgroup=256,512 scan.items=15,23"
    #[arg(long, hide = true)]
    sweep: Vec<String>,
    /// For the peers: also write a case's array, frame or pictures to this file
    #[arg(long, hide = true)]
    save_frame: Option<PathBuf>,
}

impl BenchArgs {
    fn save(&self, samples: &[u8]) -> Result<()> {
        let Some(path) = &self.save_frame else { return Ok(()) };
        std::fs::write(path, samples).with_context(|| path.display().to_string())
    }
}

#[derive(Clone, Copy)]
enum AnyCase {
    Array(Case),
    Depths(DepthCase),
    Frame(FrameCase),
    Image(ImageCase),
}

impl ValueEnum for AnyCase {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<AnyCase>> = LazyLock::new(|| {
            let arrays = Case::value_variants().iter().copied().map(AnyCase::Array);
            let frames = FrameCase::value_variants().iter().copied().map(AnyCase::Frame);
            arrays
                .chain(DepthCase::value_variants().iter().copied().map(AnyCase::Depths))
                .chain(frames)
                .chain(ImageCase::value_variants().iter().copied().map(AnyCase::Image))
                .collect()
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        match self {
            Self::Array(case) => case.to_possible_value(),
            Self::Depths(case) => case.to_possible_value(),
            Self::Frame(case) => case.to_possible_value(),
            Self::Image(case) => case.to_possible_value(),
        }
    }
}

/// One timed and checked run.
struct Measured {
    times: Vec<Duration>,
    scratch_bytes: Option<u64>,
    outcome: Outcome,
}

/// One timed run of a case that has checked its own result.
struct Timed {
    n: usize,
    input_bytes: usize,
    times: Vec<Duration>,
    scratch_bytes: Option<u64>,
}

/// The cases that are timed within the caller's pass. None changes its input, so a call can follow another.
const IN_PASS: [Case; 6] = [
    Case::ReduceU32,
    Case::ScanU32,
    Case::SelectU32,
    Case::RleU32,
    Case::HistogramU8,
    Case::HistogramRgba8,
];

pub fn run(device: &DeviceName, args: &BenchArgs) -> Result<()> {
    let gpu = device
        .best_gpu()?
        .map(|gpu| if args.portable { portable(&gpu) } else { Ok(gpu) })
        .transpose()?;
    let name = gpu.clone().map_or_else(Device::cpu, Device::from).to_string();
    if !args.json {
        writeln!(io::stdout(), "{name}\n{}", Line::heading())?;
    }
    let (mut arrays, mut depths, mut frames, mut images) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for case in if args.cases.is_empty() { AnyCase::value_variants() } else { &args.cases } {
        match *case {
            AnyCase::Array(case) if args.in_pass && gpu.is_some() && IN_PASS.contains(&case) => {
                arrays.push(case)
            }
            _ if args.in_pass => ensure!(
                args.cases.is_empty() && gpu.is_some(),
                "--in-pass needs a GPU, and takes only {}",
                IN_PASS.map(|case| case.to_string()).join(", ")
            ),
            AnyCase::Array(Case::ScanF32) if args.cases.is_empty() => {}
            AnyCase::Array(case) if gpu.is_some() || !case.is_transfer() => arrays.push(case),
            AnyCase::Array(case) => ensure!(args.cases.is_empty(), "{case} needs a GPU"),
            AnyCase::Depths(case) => depths.push(case),
            AnyCase::Frame(case) => frames.push(case),
            AnyCase::Image(case) => images.push(case),
        }
    }
    let sizes = match &args.sizes[..] {
        [] => default_sizes(gpu.as_ref()),
        sizes => sizes.iter().map(|log2| 1 << log2).collect(),
    };
    for &size in &sizes {
        for &case in &arrays {
            let mut n = size;
            // A card does not say how much memory it has.
            while let Err(error) = run_case(args, gpu.as_ref(), &name, case, n) {
                if n == 1 || error.downcast_ref() != Some(&Error::Gpu(GpuError::OutOfMemory)) {
                    return Err(error).context(case);
                }
                n /= 2;
            }
        }
    }
    let most = sizes.into_iter().max().unwrap_or(1);
    for case in depths {
        for n in case.sizes(most) {
            run_variants(args, gpu.as_ref(), &name, case, |gpu| case.measure(gpu, n))?;
        }
    }
    frames
        .into_iter()
        .try_for_each(|case| run_frame_case(args, gpu.as_ref(), &name, case, most))?;
    images.into_iter().try_for_each(|case| run_image_case(args, gpu.as_ref(), &name, case, most))
}

/// Each variant of the sweep with its name, or else the device as it is.
fn variants_of(args: &BenchArgs, gpu: &Gpu) -> Result<Vec<(String, Gpu)>> {
    match &args.sweep[..] {
        [] => Ok(vec![(String::new(), gpu.clone())]),
        sweeps => sweep::variants(gpu, sweeps),
    }
}

/// Prints a line for each variant.
fn run_variants(
    args: &BenchArgs,
    gpu: Option<&Gpu>,
    device: &str,
    case: impl ValueEnum,
    measure: impl Fn(Option<&Gpu>) -> Result<Timed>,
) -> Result<()> {
    let name = case.to_possible_value().unwrap_or_default().get_name().to_owned();
    let variants = match gpu {
        Some(gpu) => {
            variants_of(args, gpu)?.into_iter().map(|(variant, gpu)| (variant, Some(gpu))).collect()
        }
        None => vec![(String::new(), None)],
    };
    for (variant, gpu) in variants {
        let progress = progress::spinner(name.clone());
        let Timed { n, input_bytes, times, scratch_bytes } =
            measure(gpu.as_ref()).context(name.clone())?;
        let line = Line {
            name: name.clone(),
            n,
            input_bytes,
            times,
            scratch_bytes,
            compressed_bytes: None,
            variant,
        };
        progress.suspend(|| writeln!(io::stdout(), "{}", line.text(args.json, device)))?;
    }
    Ok(())
}

fn run_image_case(
    args: &BenchArgs,
    gpu: Option<&Gpu>,
    device: &str,
    case: ImageCase,
    most_pixels: usize,
) -> Result<()> {
    run_variants(args, gpu, device, case, |gpu| {
        let images::Measured { pixels, input, times, scratch_bytes } =
            case.measure(gpu, most_pixels)?;
        args.save(&input)?;
        Ok(Timed { n: pixels, input_bytes: input.len(), times, scratch_bytes })
    })
}

fn run_frame_case(
    args: &BenchArgs,
    gpu: Option<&Gpu>,
    device: &str,
    case: FrameCase,
    most_pixels: usize,
) -> Result<()> {
    let name = case.to_possible_value().unwrap_or_default().get_name().to_owned();
    ensure!(args.sweep.is_empty(), "{name} has nothing to sweep");
    let open = |path: &PathBuf| image::open(path).with_context(|| path.display().to_string());
    let picture = args.picture.as_ref().map(open).transpose()?.map(|picture| picture.into_rgb8());
    let (progress, frame) =
        (progress::spinner(name.clone()), case.frame(picture.as_ref(), most_pixels)?);
    args.save(frame.bytes())?;
    let frames::Measured { times, scratch_bytes, coded_bytes } =
        case.measure(gpu, &frame).context(name.clone())?;
    let (n, input_bytes) =
        ((frame.format().width * frame.format().height) as usize, frame.bytes().len());
    let line = Line {
        name,
        n,
        input_bytes,
        times,
        scratch_bytes,
        compressed_bytes: Some(coded_bytes),
        variant: String::new(),
    };
    Ok(progress.suspend(|| writeln!(io::stdout(), "{}", line.text(args.json, device)))?)
}

/// The same adapter, with only the features that time it.
fn portable(gpu: &Gpu) -> Result<Gpu> {
    let adapter = Gpu::adapters()
        .into_iter()
        .find(|adapter| adapter.get_info() == *gpu.info())
        .context("the adapter is gone")?;
    let required_features = adapter.features()
        & (Features::TIMESTAMP_QUERY | Features::TIMESTAMP_QUERY_INSIDE_ENCODERS);
    let (device, queue) = pollster::block_on(
        adapter.request_device(&DeviceDescriptor { required_features, ..Default::default() }),
    )?;
    Ok(Tuning::as_in_a_browser(&Gpu::from_wgpu(&device, &queue)))
}

fn default_sizes(gpu: Option<&Gpu>) -> Vec<usize> {
    let large = gpu.map_or(1 << 24, |gpu| {
        let wanted = match gpu.info().device_type {
            DeviceType::DiscreteGpu => 1 << 28,
            DeviceType::Cpu => 1 << 18,
            _ => 1 << 24,
        };
        wanted.min(1 << (gpu.profile().max_bytes / 4).ilog2())
    });
    if large > 1 << 20 { vec![large, 1 << 20] } else { vec![large] }
}

fn run_case(args: &BenchArgs, gpu: Option<&Gpu>, device: &str, case: Case, n: usize) -> Result<()> {
    let progress = progress::spinner(case.to_string());
    let input = case.input(args.pattern, n);
    args.save(bytemuck::cast_slice(&input))?;
    let report = |variant: &str, Measured { times, scratch_bytes, outcome }: Measured| {
        ensure!(case.is_right(&input, &outcome), "the result is wrong {variant}");
        let (name, input_bytes) =
            (format!("{case}{}", args.pattern.suffix()), size_of_val(&input[..]));
        let compressed_bytes = case.compresses().then(|| size_of_val(&outcome[0][..]));
        let line = Line {
            name,
            n: if case == Case::SortU64 { n / 2 } else { n },
            input_bytes,
            times,
            scratch_bytes,
            compressed_bytes,
            variant: variant.to_owned(),
        };
        Ok(progress.suspend(|| writeln!(io::stdout(), "{}", line.text(args.json, device)))?)
    };

    let Some(gpu) = gpu else { return report("", on_cpu::measure(case, &input)?) };
    let buffers = on_gpu::Buffers::new(gpu, case, &input)?;
    if args.in_pass {
        return variants_of(args, gpu)?.iter().try_for_each(|(variant, gpu)| {
            report(variant, on_gpu::measure_in_pass(gpu, case, input.len(), &buffers)?)
        });
    }
    if args.sweep.is_empty() {
        return report("", on_gpu::measure(gpu, case, &input, &buffers)?);
    }
    ensure!(!case.is_transfer(), "only kernels can be swept");
    // A card slows down while it waits for the host, so all are timed in one go, and checked after.
    let variants = sweep::variants(gpu, &args.sweep)?;
    variants
        .par_iter()
        .try_for_each(|(_, gpu)| on_gpu::compile(gpu, case, input.len(), &buffers))?;
    on_gpu::time(&variants[0].1, case, input.len(), &buffers, on_gpu::WARM_UP)?;
    let timed = variants
        .iter()
        .map(|(_, gpu)| on_gpu::time(gpu, case, input.len(), &buffers, on_gpu::WARM_UP / 16));
    for ((variant, gpu), (times, bytes)) in
        variants.iter().zip(timed.collect::<Result<Vec<_>, _>>()?)
    {
        on_gpu::time(gpu, case, input.len(), &buffers, Duration::ZERO)?;
        let outcome = on_gpu::outcome(gpu, case, input.len(), &buffers)?;
        report(variant, Measured { times, scratch_bytes: Some(bytes), outcome })?;
    }
    Ok(())
}
