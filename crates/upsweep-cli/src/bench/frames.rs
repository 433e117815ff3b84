//! The codec's cases.

use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use clap::builder::PossibleValue;
use image::RgbImage;
use rayon::prelude::*;
use upsweep::wgpu::CommandEncoder;
use upsweep::{Device, Gpu, Slice};
use upsweep_codec::{
    Concealment, Decode, Decoder, Encode, Encoder, Format, Frame, Layout, Preset, Rate, Stream,
    Tune,
};
use upsweep_gpu::plan::Scratch;

use super::cases::hash;
use super::on_cpu::repeat;
use super::on_gpu::{Ballast, WARM_UP, time_warm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Work {
    /// At the default quality.
    Encode,
    /// At 1.5 bits a pixel.
    EncodeCapped,
    /// Of a frame that was capped so.
    Decode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameCase {
    name: &'static str,
    sides: (u32, u32),
    preset: Preset,
    work: Work,
}

impl ValueEnum for FrameCase {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<FrameCase>> = LazyLock::new(|| {
            let mut cases = Vec::new();
            for (preset, suffix) in [(Preset::Fast, ""), (Preset::Best, "-best")] {
                for (sides, size) in [((3840, 2160), "4k"), ((1920, 1080), "1080p")] {
                    let names = [
                        (Work::Encode, format!("encode-{size}{suffix}")),
                        (Work::EncodeCapped, format!("encode-{size}-capped{suffix}")),
                        (Work::Decode, format!("decode-{size}{suffix}")),
                    ];
                    cases.extend(names.map(|(work, name)| FrameCase {
                        name: name.leak(),
                        sides,
                        preset,
                        work,
                    }));
                }
            }
            cases
        });
        &ALL
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name))
    }
}

pub struct Measured {
    pub times: Vec<Duration>,
    pub scratch_bytes: Option<u64>,
    pub coded_bytes: usize,
}

impl FrameCase {
    fn decodes(self) -> bool {
        self.work == Work::Decode
    }

    fn rate(self, frame: &Frame) -> Rate {
        let pixels = (frame.format().width * frame.format().height) as usize;
        if self.work == Work::Encode { Rate::default() } else { Rate::MaxBytes(pixels * 3 / 16) }
    }

    /// A picture of 8-bit RGB, mirrored or cut to the case's size, or else a made-up one. The sides are halved until
    /// it has at most so many pixels.
    pub fn frame(self, picture: Option<&RgbImage>, most_pixels: usize) -> Result<Frame> {
        let (mut width, mut height) = self.sides;
        while (width * height) as usize > most_pixels {
            (width, height) = (width / 2, height / 2);
        }
        let format = Format::new(width, height, Layout::Yuv420);
        if let Some(picture) = picture {
            let mirrored =
                |at: u32, side: u32| (at % (2 * side)).min(2 * side - 1 - at % (2 * side));
            let rgb = RgbImage::from_fn(width, height, |x, y| {
                picture[(mirrored(x, picture.width()), mirrored(y, picture.height()))]
            });
            return Ok(
                Frame::new(format.with_layout(Layout::Rgb), rgb.into_raw())?.convert(format)?
            );
        }
        let planes = (0..)
            .zip(format.planes())
            .map(|(component, own)| plane(component, own.width, own.height));
        Ok(Frame::new(format, planes.collect::<Vec<_>>().concat())?)
    }

    /// Checks each result against the CPU's, and that against the frame.
    pub fn measure(self, gpu: Option<&Gpu>, frame: &Frame) -> Result<Measured> {
        let (cpu, rate) = (Device::cpu(), self.rate(frame));
        let stream = Stream::new(frame.format(), self.preset)?.with_tune(Tune::Visual);
        let (mut encoder, mut decoder) = (Encoder::new(&cpu, &stream), Decoder::new(&cpu, &stream));
        let coded = encoder.encode(frame, rate)?;
        let mut decoded = decoder.decode(&coded)?.frame;
        let errors = frame
            .bytes()
            .iter()
            .zip(decoded.bytes())
            .map(|(&a, &b)| u64::from(a.abs_diff(b)).pow(2));
        ensure!(errors.sum::<u64>() < 100 * frame.bytes().len() as u64, "the result is wrong");
        let (times, scratch_bytes) = match gpu {
            Some(gpu) => self.time_on(gpu, &stream, frame, &coded, &decoded)?,
            None if self.decodes() => (
                repeat(|| (), |()| decoder.decode_into(&coded, &mut decoded, Concealment::Keep))?.0,
                None,
            ),
            None => (repeat(|| (), |()| encoder.encode(frame, rate))?.0, None),
        };
        Ok(Measured { times, scratch_bytes, coded_bytes: coded.len() })
    }

    fn time_on(
        self,
        gpu: &Gpu,
        stream: &Stream,
        frame: &Frame,
        coded: &[u8],
        decoded: &Frame,
    ) -> Result<(Vec<Duration>, Option<u64>)> {
        let (given, expected) =
            if self.decodes() { (coded, decoded.bytes()) } else { (frame.bytes(), coded) };
        let (given, ballast) = (gpu.upload(given)?, Ballast::new(gpu)?);
        let results = [
            Scratch::new(gpu, "result", stream.max_coded_len() / 4)?,
            Scratch::new(gpu, "report", stream.packet_count())?,
        ];
        let [result, report] = results.each_ref().map(Scratch::buffer);
        let time = |work: &dyn Fn(&mut CommandEncoder) -> upsweep::Result<()>| {
            time_warm(gpu, ballast.as_ref(), WARM_UP, |_| (), work)
        };
        let (times, scratch_bytes) = if self.decodes() {
            let plan = Decode::builder(stream).build(gpu)?;
            (time(&|encoder| plan.record(encoder, &given, result, report))?, plan.scratch_bytes())
        } else {
            let plan = Encode::builder(stream).build(gpu)?;
            (
                time(&|encoder| plan.record(encoder, &given, self.rate(frame), 0, result, report))?,
                plan.scratch_bytes(),
            )
        };
        ensure!(
            gpu.download::<u8>(Slice::new(result).range(..expected.len()))? == expected,
            "the result is wrong"
        );
        Ok((times, Some(scratch_bytes)))
    }
}

/// One component of the made-up picture.
pub fn plane(component: u32, width: usize, height: usize) -> Vec<u8> {
    (0..width * height)
        .into_par_iter()
        .map(|at| detail(component, (at % width) as u32, (at / width) as u32))
        .collect()
}

/// Noise that varies smoothly over 2^`log` samples, from −128 to 127.
fn noise(seed: u32, log: u32, x: u32, y: u32) -> i32 {
    let corner = |across, down| {
        (hash(seed << 26 ^ ((y >> log) + down) << 13 ^ ((x >> log) + across)) >> 24) as i32 - 128
    };
    let mix = |a: i32, b: i32, at: u32| a + (((b - a) * (at % (1 << log)) as i32) >> log);
    mix(mix(corner(0, 0), corner(1, 0), x), mix(corner(0, 1), corner(1, 1), x), y)
}

/// As in a detailed photograph: shapes with sharp edges, and texture that is stronger in some places.
fn detail(component: u32, x: u32, y: u32) -> u8 {
    let layer = |number: u32, log| noise(8 * component + number, log, x, y);
    let shapes = layer(0, 7) / 3 + (layer(1, 6) + layer(2, 4) / 4).signum() * 14;
    let texture = (3 * layer(3, 3) + 2 * layer(4, 2) + layer(5, 1) + layer(6, 0) / 3)
        * (layer(7, 8) + 128)
        / 1630;
    (128 + if component == 0 { shapes + texture } else { shapes / 3 + texture / 4 }).clamp(0, 255)
        as u8
}
