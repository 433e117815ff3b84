//! `upsweep decode`: from the codec to a picture or a clip.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use upsweep::Device;
use upsweep_codec::{ClipReader, Concealment, Decoder, Frame, Stream};

use super::devices::DeviceName;
use super::{refuse_terminal, write_from};
use crate::files::frames_out::{FrameWriter, Kind, Settings};
use crate::files::output::Outputs;
use crate::files::pages::{PagesFlag, Wanted};
use crate::files::yuv::{ColourFlags, RawLayout};
use crate::files::{self, input_name};
use crate::progress;

#[derive(clap::Args)]
pub struct DecodeArgs {
    /// A .ups file, or `-`
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// By its name: .y4m, a picture such as .png, a .tif stack, .npy, or .yuv for raw frames. `-` is Y4M
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The first frame to decode, from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    start: u32,
    /// How many frames to decode [default: all that follow]
    #[arg(long, value_name = "N", value_parser = 1..)]
    frames: Option<i64>,
    /// Write raw YUV in this layout [default: the stream's own]
    #[arg(long)]
    layout: Option<RawLayout>,
    #[command(flatten)]
    colour: ColourFlags,
    #[command(flatten)]
    pages: PagesFlag,
}

impl DecodeArgs {
    /// The first frame, and how many if not all.
    fn wanted(&self) -> Result<(u32, Option<i64>)> {
        let Wanted::One(number) = self.pages.or(Wanted::All) else {
            return Ok((self.start, self.frames));
        };
        ensure!(
            self.start == 0 && self.frames.is_none(),
            "give --pages N, or --start and --frames, but not both"
        );
        Ok((number.try_into().unwrap_or(u32::MAX), Some(1)))
    }

    fn kind(&self) -> Result<Kind> {
        match (Kind::of(&self.output)?, self.layout) {
            (named, None) => Ok(named.unwrap_or(Kind::Y4m)),
            (None | Some(Kind::Raw(None)), layout) => Ok(Kind::Raw(layout)),
            (Some(kind), layout) => {
                ensure!(
                    kind == Kind::Raw(layout),
                    "--layout is for raw YUV: the name must end in .yuv"
                );
                Ok(kind)
            }
        }
    }
}

pub fn run(device: &DeviceName, args: &DecodeArgs) -> Result<()> {
    let settings = Settings {
        colour: args.colour,
        stacks: args.pages.is_all(),
        ..Settings::new(args.kind()?)
    };
    let ((start, _), mut outputs) = (args.wanted()?, Outputs::default());
    outputs.seeking(settings.seeks());
    refuse_terminal(&args.output)?;
    let device = device.open()?;
    let warnings = if start > 0 && args.input.is_file() {
        let open = || {
            let mut clip = ClipReader::new(
                progress::bytes("decoding", None).wrap_read(File::open(&args.input)?),
            )?;
            clip.seek(first_needed(clip.stream(), start))?;
            anyhow::Ok(clip)
        };
        let clip = open().with_context(|| input_name(&args.input))?;
        write_from(&args.input, &args.output, outputs, |file| {
            decode(&device, args, settings, clip, file)
        })?
    } else {
        let clip = ClipReader::new(files::open(&args.input, "decoding")?)
            .with_context(|| input_name(&args.input))?;
        write_from(&args.input, &args.output, outputs, |file| {
            decode(&device, args, settings, clip, file)
        })?
    };
    warnings.iter().for_each(|warning| crate::messages::warn(&args.input, warning));
    Ok(())
}

/// A frame of an inter stream depends on some before it.
fn first_needed(stream: &Stream, start: u32) -> u32 {
    start.saturating_sub(stream.refresh() - 1)
}

/// Gives what there is to warn of.
fn decode(
    device: &Device,
    args: &DecodeArgs,
    settings: Settings,
    mut clip: ClipReader<impl Read>,
    file: &mut File,
) -> Result<Vec<String>> {
    let (stream, (start, frames)) = (*clip.stream(), args.wanted()?);
    // The flags describe the side that is YUV: the stream if it is, and otherwise the output.
    let format = stream.format_to_show();
    let format = if format.layout.is_rgb() { format } else { args.colour.applied_to(format) };
    let (mut decoder, mut writer) = (
        Decoder::new(device, &stream),
        FrameWriter::new(file, Settings { rate: stream.frame_rate(), ..settings }),
    );
    let (mut last, mut count, mut damaged, mut first_damage) = (None, 0, 0, None);
    let (mut skipped, mut has_lost) = (None, false);
    while frames != Some(count) {
        let Some(next) = clip.read()? else { break };
        if next.number < first_needed(&stream, start) {
            continue;
        }
        ensure!(
            !writer.is_full(),
            "it has more than one frame: pick one with --start N --frames 1, or write .y4m or .tif, or .npy with --pages all"
        );
        let (mut frame, concealment) = match last.take() {
            Some(frame) => (frame, Concealment::Keep),
            None => match stream.check_enough_of(&next.coded) {
                Ok(()) => (Frame::zeroed(format)?, Concealment::Interpolate),
                Err(refusal) => {
                    skipped = Some((next.number, refusal)).filter(|_| next.number >= start);
                    continue;
                }
            },
        };
        has_lost |= !decoder.decode_into(&next.coded, &mut frame, concealment)?.is_empty();
        if next.number < start {
            last = Some(frame);
            continue;
        }
        // Areas that a low cap has not yet reached are in doubt too, but that is no damage.
        let lost = if has_lost { decoder.in_doubt() } else { Vec::new() };
        damaged += u64::from(!lost.is_empty());
        first_damage = first_damage.or(lost.first().map(|&area| (next.number, area)));
        writer.write(&frame)?;
        (last, count) = (Some(frame), count + 1);
    }
    let is_cut_short = frames != Some(count) && !clip.is_complete();
    let skipped = match skipped {
        Some((_, refusal)) if count == 0 => return Err(refusal.into()),
        Some((last, _)) => {
            Some(format!("frames {start} to {last} are almost wholly lost, and are left out"))
        }
        None => None,
    };
    ensure!(count > 0 || !is_cut_short, "the file is truncated before frame {} is complete", start);
    ensure!(count > 0, "it has no frame {}", start);

    let concealed = first_damage.map(|(number, area)| {
        let place =
            format!("{}x{} at {},{} in frame {number}", area.width, area.height, area.x, area.y);
        format!("damaged packets were concealed in {damaged} of {count} frames, first {place}")
    });
    let truncated = is_cut_short
        .then(|| format!("the file is truncated; its {count} complete frames are decoded"));
    Ok([skipped, concealed, truncated, trailing_zeros(&clip), writer.finish()?]
        .into_iter()
        .flatten()
        .collect())
}

/// The warning for a clip that has been read to its end, if zeros follow it.
pub fn trailing_zeros(clip: &ClipReader<impl Read>) -> Option<String> {
    let zeros = clip.trailing_zeros();
    (zeros > 0).then(|| format!("{zeros} zero bytes follow its end, and are ignored"))
}
