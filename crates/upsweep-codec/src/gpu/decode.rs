use upsweep::runtime::plan::labelled;
use upsweep::runtime::plan::sized;
use upsweep::wgpu::{CommandEncoder, Texture, TextureFormat};
use upsweep::{Gpu, Recorder, Result, Slice};
use upsweep_gpu::plan::{Span, Steps};
use upsweep_image::gpu::{LinearLight, Texels};

use super::decoding::{Arguments, Decoding};
use super::encode::no_texture;
use super::programs::Band;
use crate::{Concealment, Primaries, Stream};

/// A plan that decodes frames on the GPU, with no trip to the host. [`crate::Encode`] has an example.
#[derive(Debug)]
pub struct Decode {
    gpu: Gpu,
    stream: Stream,
    concealment: Concealment,
    decoding: Decoding,
    texels: Option<Texels>,
}

/// The settings of a [`Decode`].
#[derive(Clone, Debug)]
#[must_use]
pub struct DecodeBuilder {
    label: Option<String>,
    stream: Stream,
    concealment: Concealment,
    texture: Option<TextureFormat>,
    light: LinearLight,
}

impl DecodeBuilder {
    upsweep::label_setting!();

    /// What becomes of lost areas. What is kept is what the frame's slice held, or for a texture, what
    /// this plan last decoded there. The default is to interpolate.
    pub fn concealment(self, concealment: Concealment) -> Self {
        Self { concealment, ..self }
    }

    /// Also fills textures of this format, for [`Decode::record_texture`].
    /// [`crate::EncodeBuilder::texture`] lists them.
    pub fn texture(self, format: TextureFormat) -> Self {
        Self { texture: Some(format), ..self }
    }

    /// As [`crate::EncodeBuilder::linear_light`]. It may differ from the encoder's.
    pub fn linear_light(self, white: f32, primaries: Primaries) -> Self {
        Self { light: LinearLight { white, primaries }, ..self }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Decode> {
        let gpu = &gpu.for_plan(self.label.as_deref());
        let Self { stream, concealment, texture, light, .. } = *self;
        let texels = texture
            .map(|texture| Texels::new(gpu, &stream.format(), texture, light, true))
            .transpose()?;
        Ok(Decode {
            gpu: gpu.clone(),
            stream,
            concealment,
            decoding: Decoding::new(gpu, &Band::whole(&stream))?,
            texels,
        })
    }
}

impl Decode {
    /// For the frames of `stream`.
    pub fn builder(stream: &Stream) -> DecodeBuilder {
        DecodeBuilder {
            label: None,
            stream: *stream,
            concealment: Concealment::default(),
            texture: None,
            light: LinearLight::default(),
        }
    }

    /// Records the decoding of the coded frame at the start of `coded`, whatever that holds, into `frame`.
    ///
    /// `lost` gets a word for each packet: 1 if it was missing or damaged, and otherwise 0. A packet that an earlier
    /// frame left in `coded` counts as missing. Its frame number gives it away, so number the frames in turn.
    ///
    /// The plan of an inter stream keeps the last frame that the GPU decoded. A packet then gets 2 if it came, but
    /// some of its area is [in doubt](crate::Decoder::in_doubt).
    #[labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        coded: impl Into<Slice<'a, u32>>,
        frame: impl Into<Slice<'a, u8>>,
        lost: impl Into<Slice<'a, u32>>,
    ) -> Result<()> {
        let frame = sized("frame", frame, self.stream.format().frame_len())?;
        Ok(self.steps(coded.into(), frame, lost.into())?.record(&self.gpu, encoder)?)
    }

    /// [`Decode::record`] into a texture of the frame's size, which has the usage `COPY_DST`.
    #[labelled]
    pub fn record_texture<'a>(
        &self,
        encoder: &mut CommandEncoder,
        coded: impl Into<Slice<'a, u32>>,
        texture: &Texture,
        lost: impl Into<Slice<'a, u32>>,
    ) -> Result<()> {
        let texels = self.texels.as_ref().ok_or_else(no_texture)?;
        texels.write(encoder, self.steps(coded.into(), texels.frame(), lost.into())?, texture)
    }

    /// The device memory that the plan holds.
    pub fn scratch_bytes(&self) -> u64 {
        self.decoding.scratch_bytes() + self.texels.as_ref().map_or(0, Texels::scratch_bytes)
    }

    fn steps<'a>(
        &'a self,
        coded: Slice<'a, u32>,
        frame: Span<'a>,
        lost: Slice<'a, u32>,
    ) -> Result<Steps<'a>> {
        let spans = [Span::new("coded", coded)?, frame, Span::new("lost", lost)?];
        let (arguments, mut steps) =
            (Arguments::checked(&self.stream, spans, self.concealment)?, Steps::default());
        self.decoding.add(&mut steps, &Band::whole(&self.stream), arguments);
        Ok(steps)
    }
}
