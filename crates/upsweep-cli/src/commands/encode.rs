//! `upsweep encode`: pictures and clips through the codec.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use clap::ValueEnum;
use upsweep::Device;
use upsweep_codec::{
    ClipWriter, Encoder, Layout, Preset, Range, Rate, Ratio, Siting, Stream, Tune,
};

use super::devices::DeviceName;
use super::mastering::MasteringFlags;
use super::{refuse_terminal, write_from};
use crate::args::sides;
use crate::files::frame_pages::Keep;
use crate::files::frames::{Frames, Settings};
use crate::files::output::Outputs;
use crate::files::pages::{PagesFlag, Wanted};
use crate::files::yuv::{ColourFlags, RawFlags};
use crate::files::{self, input_name};

#[derive(clap::Args)]
pub struct EncodeArgs {
    /// A picture, a stack of pages, a Y4M clip, raw YUV with --size, or `-`
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The .ups file to write, or `-`
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Constant quality, from 1 to 100; with --bpp, the most [default: 80]
    #[arg(long, value_name = "Q", value_parser = 1..=100)]
    quality: Option<i64>,
    /// The most bits that each frame may take for a pixel, with all that the file adds
    #[arg(long, value_name = "B", value_parser = positive)]
    bpp: Option<f64>,
    /// Keep every sample as it is; only this takes 16 bits
    #[arg(long, conflicts_with_all = ["quality", "bpp"])]
    lossless: bool,
    /// The trade of time against size
    #[arg(long, default_value = "fast")]
    preset: PresetName,
    /// What to spend the bits on [default: visual, or psnr with --lossless or --format 1]
    #[arg(long)]
    tune: Option<TuneName>,
    /// Predict from the frame before, and code every block afresh at least once in N frames
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = 1..=i64::from(Stream::MAX_REFRESH))]
    refresh: i64,
    /// The version of the format to write. Every release reads 1
    #[arg(long, value_name = "1|2", default_value_t = 2, value_parser = 1..=2)]
    format: i64,
    /// Convert to YUV with this chroma first [default: keep the input's components]
    #[arg(long, conflicts_with = "lossless")]
    chroma: Option<Chroma>,
    /// Read IN as raw YUV of this size
    #[arg(id = "raw", long = "size", alias = "input-size", value_name = "WxH", value_parser = sides)]
    size: Option<(u32, u32)>,
    #[command(flatten)]
    raw: RawFlags,
    #[command(flatten)]
    colour: ColourFlags,
    #[command(flatten)]
    mastering: MasteringFlags,
    #[command(flatten)]
    pages: PagesFlag,
    /// Frames in a second, as 25, 29.97 or 30000/1001 [default: the input's]
    #[arg(long, value_name = "RATE", value_parser = ratio)]
    frame_rate: Option<Ratio>,
    /// From 1 to 32. With fewer, damage spoils a smaller area, and the file is larger
    #[arg(long, value_name = "N", default_value_t = 32)]
    tiles_per_packet: usize,
}

#[derive(Clone, Copy, ValueEnum)]
enum PresetName {
    /// 8x8 transforms
    Fast,
    /// A choice of transforms, and rate-aware rounding: about a tenth smaller
    Best,
}

#[derive(Clone, Copy, ValueEnum)]
enum TuneName {
    /// What the eye sees best
    Visual,
    /// The least squared error, for pictures that are data
    Psnr,
}

#[derive(Clone, Copy, ValueEnum)]
enum Chroma {
    #[value(name = "420")]
    Quarter,
    #[value(name = "422")]
    Half,
    #[value(name = "444")]
    Whole,
}

fn positive(text: &str) -> Result<f64> {
    text.parse()
        .ok()
        .filter(|&value: &f64| value > 0.0 && value.is_finite())
        .context("not a number above 0")
}

fn ratio(text: &str) -> Result<Ratio> {
    let ratio = match text.split_once('.') {
        Some(_) => text.parse().ok().and_then(decimal_rate),
        None => {
            let (top, bottom) = text.split_once(['/', ':']).unwrap_or((text, "1"));
            top.parse().ok().zip(bottom.parse().ok()).map(|(top, bottom)| Ratio(top, bottom))
        }
    };
    ratio.context("not a number such as 25 or 29.97, or a fraction such as 30000/1001")
}

/// 23.976, 29.97 and 59.94 are how people write NTSC's rates, which are 1000/1001 of a whole number.
fn decimal_rate(rate: f64) -> Option<Ratio> {
    if !(0.001..=1e6).contains(&rate) {
        return None;
    }
    let is_ntsc = |whole: &u32| (f64::from(*whole) / 1.001 - rate).abs() < 0.005;
    let ntsc = [24, 30, 48, 60, 120, 240].into_iter().find(is_ntsc);
    let thousandths = (rate * 1000.0).round() as u32;
    let common = (1..=1000).rfind(|&it| 1000 % it == 0 && thousandths.is_multiple_of(it))?;
    Some(ntsc.map_or(Ratio(thousandths / common, 1000 / common), |it| Ratio(it * 1000, 1001)))
}

impl EncodeArgs {
    fn stream(&self, frames: &Frames) -> Result<Stream> {
        let mut format = frames.format;
        ensure!(
            self.lossless || format.depth <= 12,
            "it has {} bits a sample, and more than 12 need --lossless",
            format.depth
        );
        if let Some(chroma) = self.chroma {
            if format.layout.is_rgb() {
                (format.colour.range, format.colour.siting) = (Range::Full, Siting::Centre);
            }
            let layouts = match chroma {
                Chroma::Quarter => [Layout::Yuv420, Layout::Yuva420],
                Chroma::Half => [Layout::Yuv422, Layout::Yuva422],
                Chroma::Whole => [Layout::Yuv444, Layout::Yuva444],
            };
            format.layout = layouts[usize::from(format.layout.has_alpha())];
        }
        let format = self.colour.tagged(format);
        let preset = match self.preset {
            PresetName::Fast => Preset::Fast,
            PresetName::Best => Preset::Best,
        };
        let stream = Stream::new(format, preset)?.with_tiles_per_packet(self.tiles_per_packet)?;
        let stream = stream.with_frame_rate(self.frame_rate.unwrap_or(frames.rate));
        let stream = match self.tune {
            _ if self.format == 1 => stream,
            Some(TuneName::Visual) => stream.with_tune(Tune::Visual),
            None if !self.lossless => stream.with_tune(Tune::Visual),
            _ => stream.with_tune(Tune::Psnr),
        };
        let stream = stream.with_refresh(self.refresh as u32)?;
        Ok(self.mastering.given().map_or(stream, |mastering| stream.with_mastering(mastering)))
    }

    /// The first frame also pays for the file's start and end.
    fn rate(&self, stream: &Stream, is_first: bool) -> Result<Rate> {
        let Some(bpp) = self.bpp else {
            let quality =
                self.quality.map_or(Rate::default(), |quality| Rate::Quality(quality as u32));
            return Ok(if self.lossless { Rate::Lossless } else { quality });
        };
        let pixels = f64::from(stream.format().width) * f64::from(stream.format().height);
        let of_file = ClipWriter::FILE_OVERHEAD - Stream::LEN + stream.to_vec().len();
        let overhead = ClipWriter::FRAME_OVERHEAD + if is_first { of_file } else { 0 };
        let (cap, least) = ((bpp * pixels / 8.0) as usize, stream.min_coded_len() + overhead);
        let least_bpp = (8e3 * least as f64 / pixels).ceil() / 1e3;
        ensure!(
            cap >= least,
            "--bpp {bpp} is too low: a frame of this size takes at least {least_bpp}"
        );
        let max_bytes = cap - overhead;
        Ok(self.quality.map_or(Rate::MaxBytes(max_bytes), |quality| Rate::Capped {
            quality: quality as u32,
            max_bytes,
        }))
    }
}

pub fn run(device: &DeviceName, args: &EncodeArgs) -> Result<()> {
    ensure!(
        args.format > 1
            || !matches!(args.tune, Some(TuneName::Visual))
                && args.mastering.given().is_none()
                && args.refresh == 1,
        "--format 1 has no --tune visual, --refresh, --master-display or --max-cll"
    );
    refuse_terminal(&args.output)?;
    files::names::check(&args.output, "ups", &[files::names::MEDIA], ".ups")?;
    let (reader, device) = (files::open(&args.input, "encoding")?, device.open()?);
    let settings = Settings {
        raw: args.size.map(|size| args.raw.of_size(size)),
        size_flag: "--size",
        colour: args.colour,
        wanted: args.pages.or(Wanted::All),
        keep: if args.lossless { Keep::Samples } else { Keep::Appearance },
    };
    let mut frames =
        Frames::open(&args.input, reader, settings).with_context(|| input_name(&args.input))?;
    let (outputs, mut written) = (Outputs::growing_from(&args.input), 0);
    let is_recording = outputs.is_recording(&args.output);
    let outcome = write_from(&args.input, &args.output, outputs, |writer| {
        match encode(&device, args, &mut frames, writer, &mut written) {
            // The file is committed before the failure is told.
            Err(failure) if is_recording && written > 0 => Ok(Err(failure)),
            outcome => outcome.map(Ok),
        }
    })?;
    let warnings = outcome.map_err(|failure| {
        let (input, output) = (input_name(&args.input), args.output.display());
        anyhow!("{input}: {failure:#}; {output} keeps the {written} frames before that")
    })?;
    warnings.iter().for_each(|warning| crate::messages::warn(&args.input, warning));
    Ok(())
}

/// Counts the frames that are `written` whole, and gives what there is to warn of.
fn encode(
    device: &Device,
    args: &EncodeArgs,
    frames: &mut Frames,
    writer: impl Write,
    written: &mut u64,
) -> Result<Vec<String>> {
    let stream = args.stream(frames)?;
    let rates = [args.rate(&stream, true)?, args.rate(&stream, false)?];
    let (mut encoder, mut clip) =
        (Encoder::new(device, &stream), ClipWriter::new(writer, &stream)?);
    while let Some(mut frame) = frames.next()? {
        if frame.format().layout != stream.format().layout {
            frame = frame.convert(stream.format())?;
        }
        clip.write(&encoder.encode(&frame, rates[usize::from(frames.count > 1)])?)?;
        *written += 1;
    }
    let warnings = frames.finish()?;
    clip.finish()?;
    Ok(warnings)
}
