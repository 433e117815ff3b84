//! `upsweep resize` and `equalize`: each frame of a picture or a clip, changed by itself.

use anyhow::{Context, Result};
use clap::ValueEnum;
use upsweep_image::{Filter, Frame, Resizer};

use super::devices::DeviceName;
use super::{refuse_terminal, write_from};
use crate::args::{Streams, sides};
use crate::files::frame_pages::Keep;
use crate::files::frames::{self, Frames};
use crate::files::frames_out::{self, FrameWriter, Kind};
use crate::files::output::Outputs;
use crate::files::pages::{Alpha, PagesFlag, Wanted};
use crate::files::yuv::{ColourFlags, RawFlags};
use crate::files::{self, input_name};

#[derive(clap::Args)]
pub struct FrameArgs {
    #[command(flatten)]
    streams: Streams,
    /// Read IN as raw YUV of this size
    #[arg(id = "raw", long = "input-size", value_name = "WxH", value_parser = sides)]
    input_size: Option<(u32, u32)>,
    #[command(flatten)]
    raw: RawFlags,
    #[command(flatten)]
    colour: ColourFlags,
    #[command(flatten)]
    pages: PagesFlag,
}

#[derive(clap::Args)]
pub struct ResizeArgs {
    /// The new size
    #[arg(long, value_name = "WxH", value_parser = sides)]
    size: (u32, u32),
    /// How new samples are made from old ones
    #[arg(long, default_value = "lanczos")]
    filter: FilterName,
    /// The last of two or four channels is data, such as half of a flow field, and does not weigh the others
    #[arg(long)]
    no_alpha: bool,
    #[command(flatten)]
    frames: FrameArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum FilterName {
    Nearest,
    Area,
    Bilinear,
    Lanczos,
}

pub fn resize(device: &DeviceName, args: &ResizeArgs) -> Result<()> {
    let filter = match args.filter {
        FilterName::Nearest => Filter::Nearest,
        FilterName::Area => Filter::Area,
        FilterName::Bilinear => Filter::Bilinear,
        FilterName::Lanczos => Filter::Lanczos,
    };
    let (device, (width, height), mut resizer) = (device.open()?, args.size, None);
    change_each(&args.frames, "resizing", args.no_alpha, |frame, alpha| {
        let new = || {
            Resizer::new(&device, filter)
                .weigh_by_alpha(matches!(alpha, Alpha::Straight | Alpha::Unknown))
        };
        resizer.get_or_insert_with(new).resize(frame, width, height)
    })
}

pub fn equalize(device: &DeviceName, args: &FrameArgs) -> Result<()> {
    let device = device.open()?;
    change_each(args, "equalising", false, |frame, _| upsweep_image::equalize(&device, frame))
}

fn change_each(
    args: &FrameArgs,
    doing: &str,
    no_alpha: bool,
    mut change: impl FnMut(&Frame, Alpha) -> upsweep::Result<Frame>,
) -> Result<()> {
    let Streams { input, output } = &args.streams;
    let named = Kind::of(output)?;
    refuse_terminal(output)?;
    let settings = frames::Settings {
        raw: args.input_size.map(|size| args.raw.of_size(size)),
        size_flag: "--input-size",
        colour: args.colour,
        wanted: args.pages.or(Wanted::First),
        keep: named.map_or(Keep::Appearance, Kind::keeps),
    };
    let mut frames = Frames::open(input, files::open(input, doing)?, settings)
        .with_context(|| input_name(input))?;
    let settings = frames_out::Settings {
        kind: match (named, frames.kind) {
            // Raw frames leave in the layout that they came in.
            (Some(Kind::Raw(None)), own @ Kind::Raw(_)) | (None, own) => own,
            (Some(named), _) => named,
        },
        rate: frames.rate,
        colour: args.colour,
        alpha: if no_alpha { Alpha::None } else { frames.alpha },
        stacks: args.pages.is_all(),
    };
    let mut outputs = Outputs::default();
    outputs.seeking(settings.seeks());
    let warnings = write_from(input, output, outputs, |file| {
        let mut writer = FrameWriter::new(file, settings);
        while let Some(frame) = frames.next()? {
            writer.write(&change(&frame, settings.alpha)?)?;
        }
        Ok(frames.finish()?.into_iter().chain(writer.finish()?))
    })?;
    warnings.for_each(|warning| crate::messages::warn(input, &warning));
    Ok(())
}
