//! The codec's cases.

use std::cell::Cell;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use clap::builder::PossibleValue;
use image::RgbImage;
use rayon::prelude::*;
use upsweep::wgpu::{Buffer, CommandEncoder};
use upsweep::{Device, Gpu, Slice};
use upsweep_codec::{
    Concealment, Decode, Decoder, Encode, Encoder, Format, Frame, Layout, Preset, Rate, Stream,
    Tune,
};
use upsweep_gpu::plan::Scratch;
use upsweep_gpu::submission::submit;

use super::cases::hash;
use super::on_cpu::repeat;
use super::on_gpu::{Ballast, WARM_UP, time_warm};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Work {
    /// At the default quality.
    Encode,
    /// At 1.5 bits a pixel, or a quarter of a bit where the picture moves.
    EncodeCapped,
    /// Of a frame that was capped so.
    Decode,
}

/// How the picture moves, in a stream with a refresh of 60.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Motion {
    /// Around a circle by fractions of a pixel, with new grain in each frame.
    Pan,
    /// Down and up again, by whole rows.
    Scroll,
}

/// The frames after which a motion repeats.
const CYCLE: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameCase {
    name: &'static str,
    sides: (u32, u32),
    preset: Preset,
    work: Work,
    motion: Option<Motion>,
}

impl ValueEnum for FrameCase {
    fn value_variants<'a>() -> &'a [Self] {
        static ALL: LazyLock<Vec<FrameCase>> = LazyLock::new(|| {
            let mut cases = Vec::new();
            for (preset, suffix) in [(Preset::Fast, ""), (Preset::Best, "-best")] {
                for (sides, size) in [((3840, 2160), "4k"), ((1920, 1080), "1080p")] {
                    let mut names = vec![
                        (Work::Encode, None, format!("encode-{size}{suffix}")),
                        (Work::EncodeCapped, None, format!("encode-{size}-capped{suffix}")),
                        (Work::Decode, None, format!("decode-{size}{suffix}")),
                    ];
                    let motions = [(Motion::Pan, "pan"), (Motion::Scroll, "scroll")];
                    for (motion, name) in motions.into_iter().filter(|_| preset == Preset::Fast) {
                        names.push((
                            Work::EncodeCapped,
                            Some(motion),
                            format!("encode-{size}-{name}"),
                        ));
                        names.push((Work::Decode, Some(motion), format!("decode-{size}-{name}")));
                    }
                    let case = |(work, motion, name): (_, _, String)| FrameCase {
                        name: name.leak(),
                        sides,
                        preset,
                        work,
                        motion,
                    };
                    cases.extend(names.into_iter().map(case));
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
        match (self.work, self.motion) {
            (Work::Encode, _) => Rate::default(),
            (_, None) => Rate::MaxBytes(pixels * 3 / 16),
            (_, Some(_)) => Rate::MaxBytes(1024.max(pixels / 32)),
        }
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
        let (stream, frames) = match self.motion {
            Some(motion) => (
                stream.with_refresh(60)?,
                (0..CYCLE).map(|at| moved(frame, motion, at)).collect::<Result<_>>()?,
            ),
            None => (stream, vec![frame.clone()]),
        };
        let (mut encoder, mut decoder) = (Encoder::new(&cpu, &stream), Decoder::new(&cpu, &stream));
        let (mut coded, mut decoded) = (Vec::new(), frame.clone());
        for frame in &frames {
            coded.push(encoder.encode(frame, rate)?);
            decoder.decode_into(&coded[coded.len() - 1], &mut decoded, Concealment::Keep)?;
        }
        let pairs = frames[frames.len() - 1].bytes().iter().zip(decoded.bytes());
        let errors = pairs.map(|(&a, &b)| u64::from(a.abs_diff(b)).pow(2));
        ensure!(errors.sum::<u64>() < 200 * frame.bytes().len() as u64, "the result is wrong");
        let mut turns = (0..frames.len()).cycle();
        let mut next = || turns.next().unwrap_or(0);
        let (times, scratch_bytes) = match gpu {
            Some(gpu) => self.time_on(gpu, &stream, &frames, &coded, &decoded)?,
            None if self.decodes() => (
                repeat(
                    || (),
                    |()| decoder.decode_into(&coded[next()], &mut decoded, Concealment::Keep),
                )?
                .0,
                None,
            ),
            None => (repeat(|| (), |()| encoder.encode(&frames[next()], rate))?.0, None),
        };
        Ok(Measured { times, scratch_bytes, coded_bytes: coded[coded.len() - 1].len() })
    }

    /// The frames go round once for the check, and then again and again for the times.
    fn time_on(
        self,
        gpu: &Gpu,
        stream: &Stream,
        frames: &[Frame],
        coded: &[Vec<u8>],
        decoded: &Frame,
    ) -> Result<(Vec<Duration>, Option<u64>)> {
        let (given, expected): (Vec<_>, _) = match self.decodes() {
            true => (coded.iter().map(Vec::as_slice).collect(), decoded.bytes()),
            false => (frames.iter().map(Frame::bytes).collect(), &coded[coded.len() - 1][..]),
        };
        let given =
            given.into_iter().map(|bytes| gpu.upload(bytes)).collect::<Result<Vec<_>, _>>()?;
        let results = [
            Scratch::new(gpu, "result", stream.max_coded_len() / 4)?,
            Scratch::new(gpu, "report", stream.packet_count())?,
        ];
        let [result, report] = results.each_ref().map(Scratch::buffer);
        let time = |record: &dyn Fn(&mut CommandEncoder, &Buffer, u32) -> upsweep::Result<()>| {
            let next = Cell::new(0);
            let work = |encoder: &mut CommandEncoder| {
                let number = next.replace(next.get() + 1);
                record(encoder, &given[number as usize % given.len()], number)
            };
            given.iter().try_for_each(|_| submit(gpu, work))?;
            let found = gpu.download::<u8>(Slice::new(result).range(..expected.len()))?;
            ensure!(found == expected, "the result is wrong");
            time_warm(gpu, Ballast::new(gpu)?.as_ref(), WARM_UP, |_| (), work)
                .map_err(anyhow::Error::from)
        };
        if self.decodes() {
            let plan = Decode::builder(stream).build(gpu)?;
            Ok((
                time(&|encoder, coded, _| plan.record(encoder, coded, result, report))?,
                Some(plan.scratch_bytes()),
            ))
        } else {
            let (plan, rate) = (Encode::builder(stream).build(gpu)?, self.rate(&frames[0]));
            let times = time(&|encoder, frame, number| {
                plan.record(encoder, frame, rate, number, result, report)
            })?;
            Ok((times, Some(plan.scratch_bytes())))
        }
    }
}

/// Frame `number` of a motion. The picture wraps around at its edges.
fn moved(frame: &Frame, motion: Motion, number: usize) -> Result<Frame> {
    let (sine, cosine) = (number as f64 * std::f64::consts::TAU / CYCLE as f64).sin_cos();
    // These are in sixteenths of a pixel.
    let (offset, grain) = match motion {
        Motion::Pan => ([cosine, sine].map(|part| (400.0 * (1.0 + part)) as usize), 5),
        Motion::Scroll => ([0, 16 * 14 * number.min(CYCLE - number)], 1),
    };
    let planes = frame.format().planes().enumerate().map(|(component, plane)| {
        let [across, down] = offset.map(|part| part >> component.min(1));
        let sample = |at: usize| {
            let (x, y) = (at % plane.width + across / 16, at / plane.width + down / 16);
            let one = |x: usize, y: usize| {
                usize::from(frame.bytes()[plane.index(x % plane.width, y % plane.height)])
            };
            let mix = |a: usize, b: usize, sixteenths: usize| {
                a * (16 - sixteenths % 16) + b * (sixteenths % 16)
            };
            let row = |y| mix(one(x, y), one(x + 1, y), across);
            let noise = hash((at * CYCLE + number) as u32) % grain;
            (((mix(row(y), row(y + 1), down) + 128) / 256) as u8).saturating_add(noise as u8)
        };
        (0..plane.width * plane.height).into_par_iter().map(sample).collect::<Vec<_>>()
    });
    Ok(Frame::new(frame.format(), planes.collect::<Vec<_>>().concat())?)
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
