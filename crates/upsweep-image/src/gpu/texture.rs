//! Between a frame in a buffer and an RGBA texture of wgpu's.

use upsweep::wgpu::{CommandEncoder, Texture, TextureDimension, TextureFormat};
use upsweep::{Error, Gpu, Result};
use upsweep_gpu::plan::{Span, Steps};
use upsweep_gpu::texture;

use super::{Channels, Conversion, LinearLight};
use crate::Format;

/// A frame of scratch, and the copies and the conversion that fill it from textures or empty it into them.
#[derive(Debug)]
pub struct Texels {
    gpu: Gpu,
    texture_format: TextureFormat,
    conversion: Conversion,
}

fn channels(format: TextureFormat, light: LinearLight) -> Result<Channels> {
    use TextureFormat::*;
    match format.remove_srgb_suffix() {
        Rgba8Unorm | Rgba8Uint => Ok(Channels::integers(8, false)),
        Bgra8Unorm => Ok(Channels::integers(8, true)),
        Rgb10a2Unorm | Rgb10a2Uint => Ok(Channels::integers(10, false)),
        Rgba16Unorm | Rgba16Uint => Ok(Channels::integers(16, false)),
        Rgba16Float => Ok(Channels::halves(light)),
        _ => Err(Error::invalid(
            "texture",
            format!(
                "{format:?} is none of Rgba8, Bgra8, Rgb10a2, Rgba16 in integers and Rgba16Float"
            ),
        )),
    }
}

impl Texels {
    pub fn new(
        gpu: &Gpu,
        format: &Format,
        texture_format: TextureFormat,
        light: LinearLight,
        writes_texture: bool,
    ) -> Result<Self> {
        let conversion =
            Conversion::new(gpu, format, channels(texture_format, light)?, writes_texture)?;
        Ok(Self { gpu: gpu.clone(), texture_format, conversion })
    }

    /// The frame, as bytes.
    pub fn frame(&self) -> Span<'_> {
        self.conversion.frame()
    }

    /// Records the copy from `texture`, and adds the step that makes the frame of it.
    pub fn read<'a>(
        &'a self,
        encoder: &mut CommandEncoder,
        steps: &mut Steps<'a>,
        texture: &Texture,
    ) -> Result<()> {
        self.check(texture)?;
        self.conversion.add(steps);
        Ok(texture::read(&self.gpu, encoder, texture, &self.conversion.rows)?)
    }

    /// Records `steps`, which fill the frame, and then its way into `texture`.
    pub fn write<'a>(
        &'a self,
        encoder: &mut CommandEncoder,
        mut steps: Steps<'a>,
        texture: &Texture,
    ) -> Result<()> {
        self.check(texture)?;
        self.conversion.add(&mut steps);
        steps.record(&self.gpu, encoder)?;
        Ok(texture::write(&self.gpu, encoder, &self.conversion.rows, texture)?)
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.conversion.scratch_bytes()
    }

    fn check(&self, texture: &Texture) -> Result<()> {
        let describe = |width, height, format: TextureFormat| {
            format!("{width}x{height} {:?}", format.remove_srgb_suffix())
        };
        let found = describe(texture.width(), texture.height(), texture.format());
        let planned = describe(
            self.conversion.format.width,
            self.conversion.format.height,
            self.texture_format,
        );
        if found != planned {
            return Err(Error::invalid(
                "texture",
                format!("it is {found}, but the plan is for {planned}"),
            ));
        }
        if texture.dimension() != TextureDimension::D2 || texture.sample_count() > 1 {
            return Err(Error::invalid("texture", "it must be 2-D, with one sample in a pixel"));
        }
        Ok(texture::check_usage(texture, self.conversion.writes_texture)?)
    }
}
