//! `upsweep kernels`: every kernel, for the back ends' own compilers.
//!
//! There is no list of kernels. The known answers of `upsweep check` are run on a device that does nothing, and
//! whatever they compile is written. `variants.rs` adds the other types and layouts.

mod variants;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::builder::PossibleValuesParser;
use rayon::prelude::*;
use upsweep::wgpu::Features;
use upsweep_gpu::plan::tuning::{PORTABLE, ROWS, Tuning};
use upsweep_gpu::translate::{Source, idle_gpu, sources};

use crate::progress;

#[derive(clap::Args)]
pub struct KernelsArgs {
    /// The folder to write into; it is made if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// Write instead what Vulkan gets under this row of the tuning table, sums of f64 included, as WGSL and SPIR-V
    #[arg(long, value_parser = PossibleValuesParser::new(ROWS.map(|row| row.name)))]
    tuning: Option<String>,
    /// For tuning: change an entry of that row, as in "scan.items=32"; may be repeated
    #[arg(long, hide = true, requires = "tuning")]
    set: Vec<String>,
}

/// A kind of device.
struct Target {
    /// What the names of its files end in.
    name: &'static str,
    features: Features,
    row: Tuning,
    is_vulkan_only: bool,
}

pub fn run(args: &KernelsArgs) -> Result<()> {
    let fast = Features::SUBGROUP | Features::SUBGROUP_BARRIER | Features::IMMEDIATES;
    let targets = match ROWS.into_iter().find(|row| Some(row.name) == args.tuning.as_deref()) {
        Some(mut row) => {
            for setting in &args.set {
                let (name, value) = setting.split_once('=').context("--set takes NAME=VALUE")?;
                ensure!(row.set(name, value.parse()?), "the tuning table has no entry {name}");
            }
            let features = fast | Features::SHADER_F64 | Features::SHADER_INT64;
            vec![Target { name: row.name, features, row, is_vulkan_only: true }]
        }
        None => {
            // It keeps to a browser's rules and suits FXC, which are the two that take kernels with no subgroups.
            let plain = Tuning { may_alias: false, for_fxc: true, ..PORTABLE };
            vec![
                Target {
                    name: "plain",
                    features: Features::empty(),
                    row: plain,
                    is_vulkan_only: false,
                },
                Target { name: "subgroups", features: fast, row: PORTABLE, is_vulkan_only: false },
            ]
        }
    };
    fs::create_dir_all(&args.folder).with_context(|| args.folder.display().to_string())?;
    let progress = progress::spinner("translating");
    let counts = targets.iter().map(|target| write_all(target, &args.folder));
    let count = counts.sum::<Result<usize>>()?;
    drop(progress);
    Ok(writeln!(io::stdout(), "{count} kernels in {}", args.folder.display())?)
}

/// Returns how many kernels there are.
fn write_all(target: &Target, folder: &Path) -> Result<usize> {
    let gpu = idle_gpu(target.features, target.row.clone())?;
    let report = upsweep_codec::check(&gpu.clone().into())?;
    // Every answer is wrong here. But a kernel that could not be built must not go missing in silence.
    let mut faults =
        report.cases().iter().filter_map(|case| Some((case.name, case.fault.as_ref()?)));
    if let Some((name, fault)) =
        faults.find(|(_, fault)| fault.contains("GPU failed") || fault.contains("a kernel needs"))
    {
        bail!("{name}: {fault}");
    }
    variants::build(&gpu)?;

    let sources = sources(&gpu)?;
    let numbered: Vec<_> = sources
        .chunk_by(|a, b| a.variant.name() == b.variant.name())
        .flat_map(|same| same.iter().zip(1..))
        .collect();
    numbered.into_par_iter().try_for_each(|(source, number)| {
        let name = format!("{}-{number}-{}", source.variant.name().replace("::", "-"), target.name);
        write_one(source, &folder.join(&name), target.is_vulkan_only).context(name)
    })?;
    Ok(sources.len())
}

fn write_one(source: &Source, stem: &Path, is_vulkan_only: bool) -> Result<()> {
    fs::write(stem.with_extension("wgsl"), &source.wgsl)?;
    fs::write(stem.with_extension("spv"), bytemuck::cast_slice(&source.spirv()?))?;
    if !is_vulkan_only {
        fs::write(stem.with_extension("hlsl"), source.hlsl()?)?;
        fs::write(stem.with_extension("metal"), source.msl()?)?;
    }
    Ok(())
}
