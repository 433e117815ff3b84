//! `upsweep decode`: from the intra codec to a picture or a clip.

use std::fs::File;
use std::io::{Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use upsweep::Device;
use upsweep_codec::{ClipReader, Concealment, Decoder, Frame};

use super::devices::DeviceName;
use super::{refuse_terminal, write_from};
use crate::files::frames_out::{FrameWriter, Kind};
use crate::files::output::Outputs;
use crate::files::{self, input_name};
use crate::progress;

#[derive(clap::Args)]
pub struct DecodeArgs {
    /// A .ups file, or `-`
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// By its name: .y4m, a picture such as .png, .npy, or .yuv for raw frames. `-` is Y4M
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// The first frame to decode, from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    start: u32,
    /// How many frames to decode [default: all that follow]
    #[arg(long, value_name = "N", value_parser = 1..)]
    frames: Option<i64>,
}

pub fn run(device: &DeviceName, args: &DecodeArgs) -> Result<()> {
    let kind = Kind::of(&args.output)?.unwrap_or(Kind::Y4m);
    refuse_terminal(&args.output)?;
    let device = device.open()?;
    let warnings = if args.start > 0 && args.input.is_file() {
        let open = || {
            let mut clip = ClipReader::new(
                progress::bytes("decoding", None).wrap_read(File::open(&args.input)?),
            )?;
            clip.seek(args.start)?;
            anyhow::Ok(clip)
        };
        let clip = open().with_context(|| input_name(&args.input))?;
        write_from(&args.input, &args.output, Outputs::default(), |writer| {
            decode(&device, args, kind, clip, writer)
        })?
    } else {
        let clip = ClipReader::new(files::open(&args.input, "decoding")?)
            .with_context(|| input_name(&args.input))?;
        write_from(&args.input, &args.output, Outputs::default(), |writer| {
            decode(&device, args, kind, clip, writer)
        })?
    };
    warnings.iter().for_each(|warning| crate::messages::warn(&args.input, warning));
    Ok(())
}

/// Gives what there is to warn of.
fn decode(
    device: &Device,
    args: &DecodeArgs,
    kind: Kind,
    mut clip: ClipReader<impl Read>,
    writer: &mut dyn Write,
) -> Result<Vec<String>> {
    let stream = *clip.stream();
    let (mut decoder, mut writer) =
        (Decoder::new(device, &stream), FrameWriter::new(writer, kind, stream.frame_rate()));
    let (mut last, mut count, mut damaged, mut first_damage) = (None, 0, 0, None);
    while args.frames != Some(count) {
        let Some(next) = clip.read()? else { break };
        if next.number < args.start {
            continue;
        }
        ensure!(
            !writer.is_full(),
            "it has more than one frame: pick one with --start N --frames 1, or write .y4m"
        );
        let (mut frame, concealment) = match last.take() {
            Some(frame) => (frame, Concealment::Keep),
            None => (Frame::zeroed(stream.format())?, Concealment::Interpolate),
        };
        let lost = decoder.decode_into(&next.coded, &mut frame, concealment)?;
        damaged += u64::from(!lost.is_empty());
        first_damage = first_damage.or(lost.first().map(|&area| (next.number, area)));
        writer.write(&frame)?;
        (last, count) = (Some(frame), count + 1);
    }
    let is_cut_short = args.frames != Some(count) && !clip.is_complete();
    ensure!(
        count > 0 || !is_cut_short,
        "the file is truncated before frame {} is complete",
        args.start
    );
    ensure!(count > 0, "it has no frame {}", args.start);

    let concealed = first_damage.map(|(number, area)| {
        let place =
            format!("{}x{} at {},{} in frame {number}", area.width, area.height, area.x, area.y);
        format!("damaged packets were concealed in {damaged} of {count} frames, first {place}")
    });
    let truncated = is_cut_short
        .then(|| format!("the file is truncated; its {count} complete frames are decoded"));
    Ok([concealed, truncated, trailing_zeros(&clip), writer.warning()]
        .into_iter()
        .flatten()
        .collect())
}

/// The warning for a clip that has been read to its end, if zeros follow it.
pub fn trailing_zeros(clip: &ClipReader<impl Read>) -> Option<String> {
    let zeros = clip.trailing_zeros();
    (zeros > 0).then(|| format!("{zeros} zero bytes follow its end, and are ignored"))
}
