//! `upsweep resize` and `equalize`: each frame of a picture or a clip, changed by itself.

use anyhow::{Context, Result};
use clap::ValueEnum;
use upsweep_image::{Filter, Frame, Resizer};

use super::devices::DeviceName;
use super::{refuse_terminal, write_from};
use crate::args::{RawFrames, Streams, sides};
use crate::files::frames::Frames;
use crate::files::frames_out::{FrameWriter, Kind};
use crate::files::output::Outputs;
use crate::files::{self, input_name};

#[derive(clap::Args)]
pub struct FrameArgs {
    #[command(flatten)]
    streams: Streams,
    /// Read IN as raw YUV of this size
    #[arg(id = "raw", long = "input-size", value_name = "WxH", value_parser = sides)]
    input_size: Option<(u32, u32)>,
    #[command(flatten)]
    raw: RawFrames,
}

#[derive(clap::Args)]
pub struct ResizeArgs {
    /// The new size
    #[arg(long, value_name = "WxH", value_parser = sides)]
    size: (u32, u32),
    /// How new samples are made from old ones
    #[arg(long, default_value = "lanczos")]
    filter: FilterName,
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
    let (mut resizer, (width, height)) = (Resizer::new(&device.open()?, filter), args.size);
    change_each(&args.frames, "resizing", |frame| resizer.resize(frame, width, height))
}

pub fn equalize(device: &DeviceName, args: &FrameArgs) -> Result<()> {
    let device = device.open()?;
    change_each(args, "equalising", |frame| upsweep_image::equalize(&device, frame))
}

fn change_each(
    args: &FrameArgs,
    doing: &str,
    mut change: impl FnMut(&Frame) -> upsweep::Result<Frame>,
) -> Result<()> {
    let Streams { input, output } = &args.streams;
    let named = Kind::of(output)?;
    refuse_terminal(output)?;
    let raw = args.input_size.map(|size| args.raw.format(size));
    let mut frames = Frames::open(input, files::open(input, doing)?, raw, "--input-size")
        .with_context(|| input_name(input))?;
    let warnings = write_from(input, output, Outputs::default(), |writer| {
        let mut writer = FrameWriter::new(writer, named.unwrap_or(frames.kind), frames.rate);
        while let Some(frame) = frames.next()? {
            writer.write(&change(&frame)?)?;
        }
        Ok([frames.finish()?, writer.warning()])
    })?;
    warnings.iter().flatten().for_each(|warning| crate::messages::warn(input, warning));
    Ok(())
}
