//! `upsweep correlate` and `register`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use image::ImageFormat;
use serde_json::json;
use upsweep_image::{Extent, Registrar, Shift};

use super::devices::DeviceName;
use super::{decimals, refuse_terminal};
use crate::args::Output;
use crate::array::Array;
use crate::files::images::{Image, viewed};
use crate::files::input_name;
use crate::files::limit::Limit;
use crate::files::output::Outputs;
use crate::files::pages::{PagesFlag, Wanted};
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
    #[command(flatten)]
    pages: PagesFlag,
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
    let name = || input_name(&args.base);
    let pages = Image::pages(&args.base, Limit::Picture, args.pages.or(Wanted::First))
        .with_context(name)?;
    let (mask, device) =
        (Image::read(&args.mask, Limit::Picture, args.pages.single())?, device.open()?);
    let (weights, progress, mut surfaces) =
        (mask.floats()?, progress::spinner("correlating"), None);
    let correlated = Image::for_each(pages, |_, base| {
        let surface = viewed!(base, base => upsweep_image::correlate(&device, base, Picture::new(&weights, mask.size)?, extent));
        let surface = surface.with_context(|| format!("with {} on it", input_name(&args.mask)))?;
        Array::collect(&mut surfaces, surface.into(), args.pages.is_all())
    });
    correlated.with_context(name)?;
    drop(progress);
    let mut outputs = Outputs::default();
    surfaces.iter().try_for_each(|all| outputs.array(args.output.path.as_deref(), "", all))?;
    outputs.commit()
}

#[derive(clap::Args)]
pub struct RegisterArgs {
    /// A picture or a .npy file. Of several pages, the first, or the one that --pages names
    reference: PathBuf,
    /// Pictures of its size; each page of a TIFF counts [default: the pages of REFERENCE]
    moving: Vec<PathBuf>,
    /// Print a JSON list with dy, dx and score for each
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pages: PagesFlag,
}

pub fn register(device: &DeviceName, args: &RegisterArgs) -> Result<()> {
    let is_alone = args.moving.is_empty();
    let wanted = match args.pages.or(Wanted::First) {
        Wanted::First if !is_alone => Wanted::First,
        Wanted::One(page) if !is_alone => Wanted::OneOfSeveral(page),
        Wanted::One(page) => Wanted::One(page),
        _ => Wanted::One(0),
    };
    let (reference, device) =
        (Image::read(&args.reference, Limit::Picture, wanted)?.without_alpha(), device.open()?);
    let mut registrar = viewed!(reference, reference => Registrar::new(&device, reference))?;
    let (progress, mut rows) = (progress::spinner("registering"), Vec::new());
    for path in if is_alone { std::slice::from_ref(&args.reference) } else { &args.moving } {
        let pages =
            Image::pages(path, Limit::Picture, Wanted::All).with_context(|| input_name(path))?;
        let wanted = match args.pages.or(Wanted::First) {
            _ if is_alone => Wanted::All,
            Wanted::First if pages.format == Some(ImageFormat::Tiff) => Wanted::All,
            Wanted::One(page) => Wanted::OneOfSeveral(page),
            wanted => wanted,
        };
        Image::for_each(pages.wanting(wanted), |page, moving| {
            ensure!(page.is_some() || !is_alone, "it has one page, and no other picture was given");
            let moving = moving.without_alpha();
            rows.push((
                input_name(path),
                page,
                viewed!(moving, moving => registrar.register(moving))?,
            ));
            progress.set_message(format!("registering: {} done", rows.len()));
            Ok(())
        })
        .with_context(|| input_name(path))?;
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
