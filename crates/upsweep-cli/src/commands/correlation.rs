//! `upsweep correlate`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::ValueEnum;
use upsweep_image::Extent;

use super::devices::DeviceName;
use super::refuse_terminal;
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
