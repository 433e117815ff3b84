//! Between a frame in a buffer and an RGBA texture.

use upsweep::wgpu::{CommandEncoder, Texture, TextureDimension, TextureFormat};
use upsweep::{Error, Gpu, Result};
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::Steps;
use upsweep_gpu::texture;
use upsweep_gpu::tuning::Shape;

use super::{Storage, writer_groups};
use crate::affine::{Affine, PRECISION};
use crate::convert::Spacing;
use crate::gpu::trusted;
use crate::{Format, Layout, Range};

const SHAPE: Shape = Shape::new(256, 4);

/// A frame of scratch, and the conversion that fills it from textures or empties it into them.
#[derive(Debug)]
pub struct Texels {
    gpu: Gpu,
    texture_format: TextureFormat,
    format: Format,
    writes_texture: bool,
    convert: Kernel,
    params: [(&'static str, u32); 7],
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
        let [(source, reader, in_pitch), (target, writer, out_pitch)] = ends;
        let Affine(mut affine) = Affine::between(source, target)?;
        match (blue_first, writes_texture) {
            (true, true) => affine.swap(0, 2),
            (true, false) => affine.iter_mut().for_each(|terms| terms.swap(0, 2)),
            _ => {}
        }
        let on_even =
            Spacing::of(format, 1).map(|spacing| u32::from(spacing == Spacing::HalvedOnEven));
        let params = [
            ("width", format.width),
            ("height", format.height),
            ("on_even", on_even[0] | on_even[1] << 1),
            ("in_depth", source.depth),
            ("in_pitch", in_pitch as u32),
            ("out_depth", target.depth),
            ("out_pitch", out_pitch as u32),
        ];
        let program = trusted(gpu, "convert frame", SHAPE)
            .constant("PRECISION", PRECISION)
            .buffers(&["affine"])
            .params(&["width", "height", "on_even"]);
        let terms: Vec<_> = affine.as_flattened().iter().map(|&term| term as u32).collect();
        Ok(Self {
            gpu: gpu.clone(),
            texture_format,
            format: *format,
            writes_texture,
            convert: writer
                .with_writer(reader.with_reader(program))
                .include(include_str!("convert.wgsl"))
                .compile()?,
            params,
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
        let buffers = [("affine", self.affine.span()), ("input", input), ("output", output)];
        steps.call(&self.convert, self.groups).bind_all(buffers).set_all(self.params);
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
