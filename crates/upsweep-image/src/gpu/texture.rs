//! Between a frame in a buffer and an RGBA texture.

use upsweep::wgpu::{CommandEncoder, Texture, TextureDimension, TextureFormat};
use upsweep::{Error, Gpu, Result};
use upsweep_gpu::plan::{Scratch, Shape, Span, Steps};
use upsweep_gpu::{same_constants, texture};

use super::{Storage, frame_params, program, writer_groups};
use crate::affine::{Affine, PRECISION};
use crate::convert::Spacing;
use crate::shaders::frame::{convert, planes};
use crate::{Format, Layout, Range};

const SHAPE: Shape = Shape::new(256, 4);

same_constants!(convert: PRECISION = PRECISION);

/// A frame of scratch, and the conversion that fills it from textures or empties it into them.
#[derive(Debug)]
pub struct Texels {
    gpu: Gpu,
    texture_format: TextureFormat,
    format: Format,
    writes_texture: bool,
    convert: convert::Kernel,
    /// What it converts from, and to.
    ends: [planes::Frame; 2],
    groups: usize,
    affine: Scratch,
    rows: Scratch,
    frame: Scratch,
}

/// The bits of a channel, and whether blue comes first.
fn channels(format: TextureFormat) -> Result<(u32, bool)> {
    match format.remove_srgb_suffix() {
        TextureFormat::Rgba8Unorm | TextureFormat::Rgba8Uint => Ok((8, false)),
        TextureFormat::Bgra8Unorm => Ok((8, true)),
        TextureFormat::Rgb10a2Unorm | TextureFormat::Rgb10a2Uint => Ok((10, false)),
        TextureFormat::Rgba16Unorm | TextureFormat::Rgba16Uint => Ok((16, false)),
        _ => Err(Error::invalid(
            "texture",
            format!("{format:?} is none of Rgba8, Bgra8, Rgb10a2 and Rgba16 in integers"),
        )),
    }
}

impl Texels {
    pub fn new(
        gpu: &Gpu,
        format: &Format,
        texture_format: TextureFormat,
        writes_texture: bool,
    ) -> Result<Self> {
        let (bits, blue_first) = channels(texture_format)?;
        let mut rgba = format.with_layout(Layout::Rgba).with_depth(bits);
        rgba.colour.range = Range::Full;
        let as_stored = rgba.with_depth(if bits == 16 { 16 } else { 8 });
        let pitch = texture::pitch(as_stored.frame_len() / format.height as usize);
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
            gpu: gpu.clone(),
            texture_format,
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

    /// Records the copy from `texture`, and adds the step that makes the frame of it.
    pub fn read<'a>(
        &'a self,
        encoder: &mut CommandEncoder,
        steps: &mut Steps<'a>,
        texture: &Texture,
    ) -> Result<()> {
        self.check(texture)?;
        self.add(steps, self.rows.span().reinterpret(1), self.frame());
        Ok(texture::read(&self.gpu, encoder, texture, &self.rows)?)
    }

    /// Records `steps`, which fill the frame, and then its way into `texture`.
    pub fn write<'a>(
        &'a self,
        encoder: &mut CommandEncoder,
        mut steps: Steps<'a>,
        texture: &Texture,
    ) -> Result<()> {
        self.check(texture)?;
        self.add(&mut steps, self.frame(), self.rows.span().reinterpret(1));
        steps.record(&self.gpu, encoder)?;
        Ok(texture::write(&self.gpu, encoder, &self.rows, texture)?)
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.affine.bytes() + self.rows.bytes() + self.frame.bytes()
    }

    fn add<'a>(&'a self, steps: &mut Steps<'a>, input: Span<'a>, output: Span<'a>) {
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
        steps.dispatch(&self.convert, self.groups, args);
    }

    fn check(&self, texture: &Texture) -> Result<()> {
        let describe = |width, height, format: TextureFormat| {
            format!("{width}x{height} {:?}", format.remove_srgb_suffix())
        };
        let found = describe(texture.width(), texture.height(), texture.format());
        let planned = describe(self.format.width, self.format.height, self.texture_format);
        if found != planned {
            return Err(Error::invalid(
                "texture",
                format!("it is {found}, but the plan is for {planned}"),
            ));
        }
        if texture.dimension() != TextureDimension::D2 || texture.sample_count() > 1 {
            return Err(Error::invalid("texture", "it must be 2-D, with one sample in a pixel"));
        }
        Ok(texture::check_usage(texture, self.writes_texture)?)
    }
}
