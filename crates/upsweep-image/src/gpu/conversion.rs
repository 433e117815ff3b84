//! Between a frame and the rows of an RGBA texture, as a copy lays them out in a buffer.

use upsweep::Result;
use upsweep_gpu::plan::{Player, Scratch, Shape, Span, Steps};
use upsweep_gpu::same_constants;

use super::linear_light::{Curve, LinearLight};
use super::{Storage, frame_params, program, writer_groups};
use crate::affine::{Affine, PRECISION};
use crate::convert::Spacing;
use crate::shaders::frame::{convert, planes};
use crate::{Format, Layout, Range};

const SHAPE: Shape = Shape::new(256, 4);
/// WebGPU starts each row of a copy at a multiple of so many bytes.
const ROW_ALIGNMENT: usize = 256;

same_constants!(convert: PRECISION = PRECISION);

/// How a texel holds its four channels.
#[derive(Clone, Copy, Debug)]
pub struct Channels {
    /// 8 or 16; or 10, for three colours and two bits of alpha in a word.
    pub bits: u32,
    pub blue_first: bool,
    /// What they stand for, if they are half floats.
    pub light: Option<LinearLight>,
}

impl Channels {
    pub const fn integers(bits: u32, blue_first: bool) -> Self {
        Self { bits, blue_first, light: None }
    }

    pub const fn halves(light: LinearLight) -> Self {
        Self { bits: 16, blue_first: false, light: Some(light) }
    }
}

/// A frame of scratch, the rows of a texture, and the kernel that makes one of the other.
#[derive(Debug)]
pub struct Conversion {
    pub format: Format,
    pub writes_texture: bool,
    pub rows: Scratch,
    /// The bytes from one of the rows to the next.
    pub pitch: usize,
    convert: convert::Kernel,
    curve: Option<Curve>,
    /// What it converts from, and to.
    ends: [planes::Frame; 2],
    groups: usize,
    affine: Scratch,
    frame: Scratch,
}

impl Conversion {
    pub fn new(
        gpu: &dyn Player,
        format: &Format,
        Channels { bits, blue_first, light }: Channels,
        writes_texture: bool,
    ) -> Result<Self> {
        let mut rgba = format.with_layout(Layout::Rgba).with_depth(bits);
        rgba.colour.range = Range::Full;
        let as_stored = rgba.with_depth(if bits == 16 { 16 } else { 8 });
        let pitch =
            (as_stored.frame_len() / format.height as usize).next_multiple_of(ROW_ALIGNMENT);
        let mut ends = [
            (&rgba, Storage { layout: Layout::Rgba, bits }, pitch),
            (format, Storage::of(format), 0),
        ];
        if writes_texture {
            ends.reverse();
        }
        let [(source, reader, _), (target, writer, _)] = ends;
        let Affine(mut affine) = Affine::between(source, target)?;
        match (blue_first, writes_texture) {
            (true, true) => affine.swap(0, 2),
            (true, false) => affine.iter_mut().for_each(|terms| terms.swap(0, 2)),
            _ => {}
        }
        let terms: Vec<_> = affine.as_flattened().iter().map(|&term| term as u32).collect();
        Ok(Self {
            curve: light.map(|light| Curve::new(gpu, format, light, writes_texture)).transpose()?,
            pitch,
            format: *format,
            writes_texture,
            convert: program(gpu, SHAPE).with(reader.reader()).with(writer.writer()).compile()?,
            ends: ends.map(|(format, _, pitch)| planes::Frame {
                pitch: pitch as u32,
                ..frame_params(format)
            }),
            groups: writer_groups(if writes_texture { &as_stored } else { format }, SHAPE),
            affine: Scratch::with_words(gpu, "colour matrix", &terms)?,
            rows: Scratch::new(gpu, "the texture's rows", pitch / 4 * format.height as usize)?,
            frame: Scratch::new(gpu, "the frame", format.frame_len().div_ceil(4))?,
        })
    }

    /// The frame, as bytes.
    pub fn frame(&self) -> Span<'_> {
        self.frame.span().reinterpret(1)
    }

    /// Adds the steps that make the frame of the rows, or the rows of the frame.
    pub fn add<'a>(&'a self, steps: &mut Steps<'a>) {
        let (rows, frame) = (self.rows.span().reinterpret(1), self.frame());
        let (input, output) = if self.writes_texture { (frame, rows) } else { (rows, frame) };
        let ([source, destination], affine) = (self.ends, self.affine.span());
        let [across, down] =
            Spacing::of(&self.format, 1).map(|spacing| u32::from(spacing == Spacing::HalvedOnEven));
        let args = convert::Args {
            input,
            output,
            affine,
            source,
            destination,
            on_even: across | down << 1,
        };
        if let Some(curve) = self.curve.as_ref().filter(|_| !self.writes_texture) {
            curve.add(steps, self.rows.span());
        }
        steps.dispatch(&self.convert, self.groups, args);
        if let Some(curve) = self.curve.as_ref().filter(|_| self.writes_texture) {
            curve.add(steps, self.rows.span());
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        let curve = self.curve.as_ref().map_or(0, |curve| curve.table.bytes());
        curve + self.affine.bytes() + self.rows.bytes() + self.frame.bytes()
    }
}
