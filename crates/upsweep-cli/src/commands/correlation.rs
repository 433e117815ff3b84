//! `upsweep correlate` and `register`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde_json::json;
use upsweep_image::{Extent, Registrar, Shift};

use super::devices::DeviceName;
use super::{decimals, refuse_terminal};
use crate::args::Output;
use crate::files::images::{Image, viewed};
use crate::files::input_name;
use crate::files::limit::Limit;
use crate::files::output::Outputs;
use crate::progress;

#[derive(clap::Args)]
pub struct CorrelateArgs {
    /// A picture, or a .npy file of height × width, with any channels last
    base: PathBuf,
    /// What is laid on it, with as many channels
    mask: PathBuf,
    #[command(flatten)]
    output: Output,
    /// How many offsets, from 0 [default: the sides of BASE]
    #[arg(long, num_args = 2, value_names = ["ROWS", "COLS"], action = clap::ArgAction::Set)]
    offsets: Option<Vec<usize>>,
    /// The offsets of scipy.signal.correlate instead
    #[arg(long, alias = "mode", conflicts_with = "offsets")]
    extent: Option<ExtentName>,
}

#[derive(Clone, Copy, ValueEnum)]
enum ExtentName {
    /// Wherever the two overlap
    Full,
    /// The middle of that, of the size of BASE
    Same,
    /// Wherever MASK fits whole
    Valid,
}

pub fn correlate(device: &DeviceName, args: &CorrelateArgs) -> Result<()> {
    let extent = match (args.extent, args.offsets.as_deref()) {
        (Some(ExtentName::Full), _) => Extent::Full,
        (Some(ExtentName::Same), _) => Extent::Same,
        (Some(ExtentName::Valid), _) => Extent::Valid,
        (None, Some(&[rows, columns])) => Extent::Offsets { rows, columns },
        (None, _) => Extent::Forward,
    };
    args.output.path.as_deref().map_or(Ok(()), refuse_terminal)?;
    let (base, mask, device) = (
        Image::read(&args.base, Limit::Picture)?,
        Image::read(&args.mask, Limit::Picture)?,
        device.open()?,
    );
    let (weights, progress) = (mask.floats().collect::<Vec<_>>(), progress::spinner("correlating"));
    let surface = viewed!(base, base => upsweep_image::correlate(&device, base, Picture::new(&weights, mask.size)?, extent));
    let surface = surface
        .with_context(|| format!("{} on {}", input_name(&args.mask), input_name(&args.base)))?;
    drop(progress);
    let mut outputs = Outputs::default();
    outputs.array(args.output.path.as_deref(), "", &surface.into())?;
    outputs.commit()
}

#[derive(clap::Args)]
pub struct RegisterArgs {
    /// A picture or a .npy file. Of a TIFF with several pages, the first
    reference: PathBuf,
    /// Pictures of its size; each page of a TIFF counts [default: the pages of REFERENCE]
    moving: Vec<PathBuf>,
    /// Print a JSON list with dy, dx and score for each
    #[arg(long)]
    json: bool,
}

pub fn register(device: &DeviceName, args: &RegisterArgs) -> Result<()> {
    let (reference, device) =
        (Image::read(&args.reference, Limit::Picture)?.without_alpha(), device.open()?);
    let mut registrar = viewed!(reference, reference => Registrar::new(&device, reference))?;
    let (progress, mut rows) = (progress::spinner("registering"), Vec::new());
    for path in
        if args.moving.is_empty() { std::slice::from_ref(&args.reference) } else { &args.moving }
    {
        Image::read_pages(path, |page, moving| {
            ensure!(
                page.is_some() || !args.moving.is_empty(),
                "it has one page, and no other picture was given"
            );
            let moving = moving.without_alpha();
            rows.push((
                input_name(path),
                page,
                viewed!(moving, moving => registrar.register(moving))?,
            ));
            progress.set_message(format!("registering: {} done", rows.len()));
            Ok(())
        })?;
    }
    drop(progress);

    let mut out = io::stdout();
    if args.json {
        let entry = |(file, page, Shift { dx, dy, score }): (_, _, _)| json!({"dy": decimals(dy), "dx": decimals(dx), "score": decimals(score), "file": file, "page": page});
        return Ok(writeln!(
            out,
            "{}",
            rows.into_iter().map(entry).collect::<serde_json::Value>()
        )?);
    }
    writeln!(out, "{:>10}{:>10}{:>7}", "dy", "dx", "score")?;
    for (file, page, Shift { dx, dy, score }) in rows {
        let page = page.map_or(String::new(), |page| format!(", page {page}"));
        writeln!(
            out,
            "{:>10.3}{:>10.3}{score:>7.2}  {}{page}",
            decimals(dy),
            decimals(dx),
            file.replace(char::is_control, " ")
        )?;
    }
    Ok(())
}
