//! `upsweep bench`: times each case, and checks what it computed.

mod cases;
mod on_cpu;
mod on_gpu;
mod sweep;

use std::io::{self, Write};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use rayon::prelude::*;
use upsweep::wgpu::DeviceType;
use upsweep::{Device, Error, Gpu, GpuError};

use self::cases::{Case, Outcome, Pattern};
use crate::commands::devices::DeviceName;
use crate::progress;

#[derive(clap::Args)]
pub struct BenchArgs {
    /// The cases to run [default: all]
    #[arg(value_name = "CASE")]
    cases: Vec<Case>,
    /// Print a line of JSON for each result
    #[arg(long)]
    json: bool,
    /// Use 2^LOG2 words, or for rANS bytes; may be repeated [default: 28 and 20, or less on a small device]
    #[arg(long = "size", value_name = "LOG2", value_parser = 4..=28)]
    sizes: Vec<i64>,
    /// What the input looks like
    #[arg(long, default_value = "uniform")]
    pattern: Pattern,
    /// For tuning: time every combination, as in "scan.workgroup=256,512 scan.items=15,23"
    #[arg(long, hide = true)]
    sweep: Vec<String>,
}

/// One timed and checked run.
struct Measured {
    times: Vec<Duration>,
    scratch_bytes: Option<u64>,
    outcome: Outcome,
}

pub fn run(device: &DeviceName, args: &BenchArgs) -> Result<()> {
    let gpu = device.best_gpu()?;
    let name = gpu.clone().map_or_else(Device::cpu, Device::from).to_string();
    if !args.json {
        writeln!(io::stdout(), "{name}\n{:<22}{:>11}{:>11}{:>9}", "case", "n", "ms", "GB/s in")?;
    }
    let runs_here = |case: &Case| gpu.is_some() || !case.is_transfer();
    if let Some(case) = args.cases.iter().find(|case| !runs_here(case)) {
        bail!("{case} needs a GPU");
    }
    let cases = if args.cases.is_empty() { Case::value_variants() } else { &args.cases };
    let sizes = match &args.sizes[..] {
        [] => default_sizes(gpu.as_ref()),
        sizes => sizes.iter().map(|log2| 1 << log2).collect(),
    };
    for &size in &sizes {
        for &case in cases.iter().filter(|case| runs_here(case)) {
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
    Ok(())
}

fn default_sizes(gpu: Option<&Gpu>) -> Vec<usize> {
    let large = gpu.map_or(1 << 24, |gpu| {
        let wanted = match gpu.info().device_type {
            DeviceType::DiscreteGpu => 1 << 28,
            DeviceType::Cpu => 1 << 18,
            _ => 1 << 24,
        };
        wanted.min(1 << (upsweep_gpu::scratch::max_bytes(gpu) / 4).ilog2())
    });
    if large > 1 << 20 { vec![large, 1 << 20] } else { vec![large] }
}

fn run_case(args: &BenchArgs, gpu: Option<&Gpu>, device: &str, case: Case, n: usize) -> Result<()> {
    let progress = progress::spinner(case.to_string());
    let input = case.input(args.pattern, n);
    let report = |variant: &str, Measured { mut times, scratch_bytes, outcome }: Measured| {
        ensure!(case.is_right(&input, &outcome), "the result is wrong {variant}");
        times.sort();
        let ms = times[times.len() / 2].as_nanos() as f64 / 1e6;
        let name = format!("{case}{}", args.pattern.suffix());
        let line = if args.json {
            let mut line = serde_json::json!({"who": "upsweep", "case": name, "n": n, "ms": ms, "device": device});
            if let Some(bytes) = scratch_bytes {
                line["scratch_bytes"] = bytes.into();
            }
            if case == Case::AnsEncode {
                line["compressed_bytes"] = size_of_val(&outcome[0][..]).into();
            }
            if !variant.is_empty() {
                line["tuning"] = variant.into();
            }
            line.to_string()
        } else {
            format!(
                "{name:<22}{n:>11}{ms:>11.4}{:>9.1}  {variant}",
                size_of_val(&input[..]) as f64 / ms / 1e6
            )
        };
        Ok(progress.suspend(|| writeln!(io::stdout(), "{}", line.trim_end()))?)
    };

    let Some(gpu) = gpu else { return report("", on_cpu::measure(case, &input)?) };
    let buffers = on_gpu::Buffers::new(gpu, case, &input)?;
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
