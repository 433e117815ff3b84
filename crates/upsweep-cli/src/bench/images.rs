//! The cases of correlation, matching and resizing.

use std::time::Duration;

use anyhow::{Result, ensure};
use bytemuck::Pod;
use clap::ValueEnum;
use upsweep::wgpu::{Buffer, CommandEncoder};
use upsweep::{Device, Gpu, Slice};
use upsweep_gpu::plan::Scratch;
use upsweep_image::{
    Correlate, Extent, Filter, Format, Frame, Layout, Match, MatchMethod, Matcher, Picture, Resize,
    Resizer, Size, Template, correlate,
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
        let matching =
            |side: usize| matching(gpu, Size::new(1920 >> hd, 1080 >> hd, 1), (side >> hd).max(2));
        let resizing = |filter| resizing(gpu, [1920 >> ultra, 1080 >> ultra], filter);
        match self {
            Self::Correlate500 => correlation(gpu, 500 >> square),
            Self::Match16 => matching(16),
            Self::Match64 => matching(64),
            Self::Match256 => matching(256),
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

/// The template is the middle of the picture. A plan prepares it once, and the CPU each time.
fn matching(gpu: Option<&Gpu>, size: Size, side: usize) -> Result<Measured> {
    let (Size { width, height, .. }, samples) = (size, plane(0, size.width, size.height));
    let window = |x: usize, y: usize| {
        (y..y + side).flat_map(|y| &samples[y * width + x..][..side]).copied().collect::<Vec<_>>()
    };
    let cut = window((width - side) / 2, (height - side) / 2);
    let template = || Template::new(Picture::new(&cut, Size::new(side, side, 1))?);
    let (times, scratch_bytes, found) = match gpu {
        Some(gpu) => {
            let (plan, picture) =
                (Match::<u8>::builder(&template()?, size).build(gpu)?, gpu.upload(&samples)?);
            on_gpu(gpu, plan.output_size().samples(), plan.scratch_bytes(), |encoder, scores| {
                plan.record(encoder, &picture, scores)
            })?
        }
        None => on_cpu(|| {
            Ok(Matcher::new(&Device::cpu(), &template()?, MatchMethod::Zncc)
                .scores(Picture::new(&samples, size)?)?
                .values)
        })?,
    };
    let covariance = |a: &[u8], b: &[u8]| {
        let sum = |samples: &[u8]| samples.iter().map(|&sample| f64::from(sample)).sum::<f64>();
        a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>()
            - sum(a) * sum(b) / a.len() as f64
    };
    check(&found, 1e-4, |index| {
        let own = window(index % (width - side + 1), index / (width - side + 1));
        covariance(&own, &cut)
            / (covariance(&own, &own) * covariance(&cut, &cut)).sqrt().max(f64::MIN_POSITIVE)
    })?;
    Ok(Measured { pixels: width * height, input: samples, times, scratch_bytes })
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
