//! The cases of correlation, matching and resizing.

use std::time::Duration;

use anyhow::{Result, ensure};
use bytemuck::Pod;
use clap::ValueEnum;
use upsweep::wgpu::{Buffer, CommandEncoder};
use upsweep::{Device, Gpu, Slice};
use upsweep_gpu::plan::Scratch;
use upsweep_image::{
    Correlate, Extent, Filter, Format, Frame, Intensity, Layout, Match, MatchMethod, Matcher,
    Picture, Resize, Resizer, Size, Template, correlate,
};

use super::cases::hash;
use super::frames::plane;
use super::on_cpu::repeat;
use super::on_gpu::{Ballast, WARM_UP, time_warm};

/// Outputs that are checked against a plain loop.
const CHECKED: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ImageCase {
    #[value(name = "correlate-500")]
    Correlate500,
    #[value(name = "match-16")]
    Match16,
    #[value(name = "match-64")]
    Match64,
    #[value(name = "match-256")]
    Match256,
    #[value(name = "match-64-speckled")]
    Match64Speckled,
    #[value(name = "match-256-speckled")]
    Match256Speckled,
    #[value(name = "match-64-no-data")]
    Match64NoData,
    #[value(name = "match-256-no-data")]
    Match256NoData,
    ResizeArea,
    ResizeLanczos,
}

pub struct Measured {
    pub pixels: usize,
    pub input: Vec<u8>,
    pub times: Vec<Duration>,
    pub scratch_bytes: Option<u64>,
}

/// The times of a case, the scratch that it holds, and what it computed.
type Run<T> = (Vec<Duration>, Option<u64>, Vec<T>);

impl ImageCase {
    /// All sides are halved until the picture has at most so many pixels.
    pub fn measure(self, gpu: Option<&Gpu>, most_pixels: usize) -> Result<Measured> {
        let shrink =
            |pixels: usize| (0..8).take_while(|log| pixels >> (2 * log) > most_pixels).count();
        let (square, hd, ultra) = (shrink(500 * 500), shrink(1920 * 1080), shrink(3840 * 2160));
        let screen = Size::new(1920 >> hd, 1080 >> hd, 1);
        let bytes = || plane(0, screen.width, screen.height);
        let of_bytes =
            |side: usize, kind| matching(gpu, &bytes(), screen, (side >> hd).max(2), kind);
        let no_data = |side: usize| {
            matching(
                gpu,
                &with_border(&bytes(), screen),
                screen,
                (side >> hd).max(2),
                Hardship::Outliers,
            )
        };
        let resizing = |filter| resizing(gpu, [1920 >> ultra, 1080 >> ultra], filter);
        match self {
            Self::Correlate500 => correlation(gpu, 500 >> square),
            Self::Match16 => of_bytes(16, Hardship::None),
            Self::Match64 => of_bytes(64, Hardship::None),
            Self::Match256 => of_bytes(256, Hardship::None),
            Self::Match64Speckled => of_bytes(64, Hardship::SpeckledMask),
            Self::Match256Speckled => of_bytes(256, Hardship::SpeckledMask),
            Self::Match64NoData => no_data(64),
            Self::Match256NoData => no_data(256),
            Self::ResizeArea => resizing(Filter::Area),
            Self::ResizeLanczos => resizing(Filter::Lanczos),
        }
    }
}

fn on_gpu<T: Pod>(
    gpu: &Gpu,
    len: usize,
    scratch_bytes: u64,
    record: impl Fn(&mut CommandEncoder, &Buffer) -> upsweep::Result<()>,
) -> Result<Run<T>> {
    let (output, ballast) =
        (Scratch::new(gpu, "result", (len * size_of::<T>()).div_ceil(4))?, Ballast::new(gpu)?);
    let times = time_warm(
        gpu,
        ballast.as_ref(),
        WARM_UP,
        |_| (),
        |encoder| record(encoder, output.buffer()),
    )?;
    Ok((times, Some(scratch_bytes), gpu.download(Slice::new(output.buffer()).range(..len))?))
}

fn on_cpu<T>(work: impl Fn() -> upsweep::Result<Vec<T>>) -> Result<Run<T>> {
    let (times, found) = repeat(|| (), |()| work())?;
    Ok((times, None, found))
}

fn check(found: &[f32], slack: f64, plain: impl Fn(usize) -> f64) -> Result<()> {
    let mut indices = (0..CHECKED as u32).map(|number| hash(number) as usize % found.len());
    ensure!(
        indices.all(|index| (f64::from(found[index]) - plain(index)).abs() <= slack),
        "the result is wrong"
    );
    Ok(())
}

fn correlation(gpu: Option<&Gpu>, side: usize) -> Result<Measured> {
    let (size, offsets) = (Size::new(side, side, 4), side / 2);
    let samples: Vec<_> = (0..2 * size.samples() as u32)
        .map(|index| (hash(index) >> 8) as f32 / (1 << 24) as f32)
        .collect();
    let ((base, mask), extent) =
        (samples.split_at(size.samples()), Extent::Offsets { rows: offsets, columns: offsets });
    let (times, scratch_bytes, found) = match gpu {
        Some(gpu) => {
            let (plan, base, mask) = (
                Correlate::<f32>::builder(size, size).extent(extent).build(gpu)?,
                gpu.upload(base)?,
                gpu.upload(mask)?,
            );
            on_gpu(gpu, offsets * offsets, plan.scratch_bytes(), |encoder, output| {
                plan.record(encoder, &base, &mask, output)
            })?
        }
        None => on_cpu(|| {
            Ok(correlate(
                &Device::cpu(),
                Picture::new(base, size)?,
                Picture::new(mask, size)?,
                extent,
            )?
            .values)
        })?,
    };
    check(&found, 1e-5 * f64::from(found[0]), |index| {
        let rows = base.chunks(4 * side).skip(index / offsets).zip(mask.chunks(4 * side));
        let pairs = rows.flat_map(|(base, mask)| base[4 * (index % offsets)..].iter().zip(mask));
        pairs.map(|(&base, &mask)| f64::from(base) * f64::from(mask)).sum()
    })?;
    Ok(Measured {
        pixels: side * side,
        input: bytemuck::cast_slice(&samples).to_vec(),
        times,
        scratch_bytes,
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Hardship {
    None,
    /// Half of the template's pixels count, at random.
    SpeckledMask,
    Outliers,
}

/// Floats up to 1, with −9999 outside a slanted rectangle, as a map projection leaves.
fn with_border(bytes: &[u8], Size { width, height, .. }: Size) -> Vec<f32> {
    let has_data = |x: usize, y: usize| {
        (x + y / 5).abs_diff(width * 11 / 20) < width * 2 / 5
            && y.abs_diff(height / 2) < height * 4 / 9
    };
    let level = |at: usize| {
        if has_data(at % width, at / width) { f32::from(bytes[at]) / 255.0 } else { -9999.0 }
    };
    (0..bytes.len()).map(level).collect()
}

/// The template is the middle of the picture. A plan prepares it once, and the CPU each time.
fn matching<T: Intensity>(
    gpu: Option<&Gpu>,
    samples: &[T],
    size: Size,
    side: usize,
    hardship: Hardship,
) -> Result<Measured> {
    let Size { width, height, .. } = size;
    let window = |x: usize, y: usize| {
        (y..y + side).flat_map(|y| &samples[y * width + x..][..side]).copied().collect::<Vec<_>>()
    };
    let cut = window((width - side) / 2, (height - side) / 2);
    let counts =
        |at: usize| hardship != Hardship::SpeckledMask || at < 2 || hash(at as u32) >> 31 == 0;
    let mask = Vec::from_iter((0..cut.len()).map(counts));
    let template = || Template::masked(Picture::new(&cut, Size::new(side, side, 1))?, &mask);
    let (times, scratch_bytes, found) = match gpu {
        Some(gpu) => {
            let builder = Match::<T>::builder(&template()?, size);
            let builder =
                if hardship == Hardship::Outliers { builder.expect_outliers() } else { builder };
            let (plan, picture) = (builder.build(gpu)?, gpu.upload(samples)?);
            on_gpu(gpu, plan.output_size().samples(), plan.scratch_bytes(), |encoder, scores| {
                plan.record(encoder, &picture, scores)
            })?
        }
        None => on_cpu(|| {
            Ok(Matcher::new(&Device::cpu(), &template()?, MatchMethod::Zncc)
                .scores(Picture::new(samples, size)?)?
                .values)
        })?,
    };
    let centred = |window: &[T]| {
        let counted = window.iter().zip(&mask).filter(|(_, counts)| **counts);
        let levels = Vec::from_iter(counted.map(|(&sample, _)| f64::from(sample.into())));
        let mean = levels.iter().sum::<f64>() / levels.len() as f64;
        Vec::from_iter(levels.into_iter().map(|level| level - mean))
    };
    let (dot, weights) =
        (|a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>(), centred(&cut));
    check(&found, 1e-4, |index| {
        let own = centred(&window(index % (width - side + 1), index / (width - side + 1)));
        dot(&own, &weights)
            / (dot(&own, &own) * dot(&weights, &weights)).sqrt().max(f64::MIN_POSITIVE)
    })?;
    let input = bytemuck::cast_slice(samples).to_vec();
    Ok(Measured { pixels: width * height, input, times, scratch_bytes })
}

/// Checked against the CPU's result, and that against the means of squares.
fn resizing(gpu: Option<&Gpu>, [width, height]: [u32; 2], filter: Filter) -> Result<Measured> {
    let format = Format::new(2 * width, 2 * height, Layout::Grey);
    let frame = Frame::new(format, plane(0, format.width as usize, format.height as usize))?;
    let resize =
        || Ok(Resizer::new(&Device::cpu(), filter).resize(&frame, width, height)?.into_bytes());
    let (times, scratch_bytes, found) = match gpu {
        Some(gpu) => {
            let (plan, frame) = (
                Resize::builder(format).size(width, height).filter(filter).build(gpu)?,
                gpu.upload(frame.bytes())?,
            );
            on_gpu(gpu, plan.output_len(), plan.scratch_bytes(), |encoder, output| {
                plan.record(encoder, &frame, output)
            })?
        }
        None => on_cpu(resize)?,
    };
    let (pitch, expected) = (format.width as usize, resize()?);
    ensure!(
        found.iter().zip(&expected).all(|(own, other)| own.abs_diff(*other) <= 1),
        "the result is wrong"
    );
    check(
        &expected.into_iter().map(f32::from).collect::<Vec<_>>(),
        if filter == Filter::Area { 0.5 } else { 8.0 },
        |index| {
            let corner = index / width as usize * 2 * pitch + index % width as usize * 2;
            [0, 1, pitch, pitch + 1]
                .iter()
                .map(|offset| f64::from(frame.bytes()[corner + offset]) / 4.0)
                .sum()
        },
    )?;
    Ok(Measured { pixels: format.frame_len(), input: frame.into_bytes(), times, scratch_bytes })
}
