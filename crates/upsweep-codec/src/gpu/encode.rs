use std::sync::{Mutex, MutexGuard, PoisonError};

use upsweep::runtime::plan::labelled;
use upsweep::runtime::plan::sized;
use upsweep::wgpu::{CommandEncoder, Texture, TextureFormat};
use upsweep::{Error, Gpu, Recorder, Result, Slice};
use upsweep_gpu::plan::{Span, Steps};
use upsweep_image::gpu::{LinearLight, Texels};

use super::encoding::{Arguments, Encoding};
use super::programs::Band;

use crate::losses::Losses;
use crate::{Primaries, Rate, Stream};

/// A plan that codes frames which are on the GPU, with no trip to the host.
///
/// ```
/// use upsweep_codec::{Decode, Encode, Format, Gpu, Layout, Preset, Rate, Stream};
///
/// let gpu = Gpu::new()?;
/// let stream = Stream::new(Format::new(64, 48, Layout::Nv12), Preset::Fast)?;
/// let (encode, decode) = (Encode::builder(&stream).build(&gpu)?, Decode::builder(&stream).build(&gpu)?);
///
/// let pixels: Vec<u8> = (0..stream.format().frame_len()).map(|at| at as u8).collect();
/// let (frame, back) = (gpu.upload(&pixels)?, gpu.upload(&vec![0_u8; pixels.len()])?);
/// let coded = gpu.upload(&vec![0_u8; stream.max_coded_len()])?;
/// let (words, lost) = (gpu.upload(&[0_u32])?, gpu.upload(&vec![0_u32; stream.packet_count()])?);
///
/// let mut encoder = gpu.device().create_command_encoder(&Default::default());
/// encode.record(&mut encoder, &frame, Rate::Lossless, 0, &coded, &words)?;
/// decode.record(&mut encoder, &coded, &back, &lost)?;
/// gpu.queue().submit([encoder.finish()]);
///
/// assert_eq!(gpu.download::<u8>(&back)?, pixels);
/// # Ok::<(), upsweep_codec::Error>(())
/// ```
#[derive(Debug)]
pub struct Encode {
    gpu: Gpu,
    stream: Stream,
    encoding: Encoding,
    texels: Option<Texels>,
    losses: Mutex<Losses>,
}

/// The settings of an [`Encode`].
#[derive(Clone, Debug)]
#[must_use]
pub struct EncodeBuilder {
    label: Option<String>,
    stream: Stream,
    texture: Option<TextureFormat>,
    light: LinearLight,
}

impl EncodeBuilder {
    upsweep::label_setting!();

    /// Also takes textures of this format, for [`Encode::record_texture`]. It is `Rgba8`, `Bgra8`,
    /// `Rgb10a2` or `Rgba16` in integers, sRGB or not. Their values are converted as they are stored, by
    /// the stream's matrix, range and siting.
    ///
    /// It may also be `Rgba16Float`, in [linear light](Self::linear_light). The stream's format then needs
    /// [`crate::Transfer::PQ`] and at least 10 bits.
    pub fn texture(self, format: TextureFormat) -> Self {
        Self { texture: Some(format), ..self }
    }

    /// What an `Rgba16Float` texture's values stand for: 1 is `white` cd/m², in these primaries. The default is scRGB,
    /// with 80 cd/m² and [`Primaries::BT709`]. The light is converted to the stream's primaries.
    pub fn linear_light(self, white: f32, primaries: Primaries) -> Self {
        Self { light: LinearLight { white, primaries }, ..self }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Encode> {
        let gpu = &gpu.for_plan(self.label.as_deref());
        let Self { stream, texture, light, .. } = *self;
        let texels = texture
            .map(|texture| Texels::new(gpu, &stream.format(), texture, light, false))
            .transpose()?;
        Ok(Encode {
            gpu: gpu.clone(),
            stream,
            encoding: Encoding::new(gpu, &Band::whole(&stream))?,
            texels,
            losses: Mutex::default(),
        })
    }
}

impl Encode {
    /// For the frames of `stream`.
    pub fn builder(stream: &Stream) -> EncodeBuilder {
        EncodeBuilder { label: None, stream: *stream, texture: None, light: LinearLight::default() }
    }

    /// Records the coding of `frame`, which is laid out as the stream's format says, as frame `number`.
    ///
    /// The coded frame goes to `output`, and its length in words to the first element of `words`.
    /// `output` needs [`Stream::max_coded_len`] bytes, or those of a cap.
    ///
    /// The plan of an inter stream keeps the last frame that the GPU coded. One whose `number` does not follow that
    /// one's is coded by itself.
    #[labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        frame: impl Into<Slice<'a, u8>>,
        rate: Rate,
        number: u32,
        output: impl Into<Slice<'a, u32>>,
        words: impl Into<Slice<'a, u32>>,
    ) -> Result<()> {
        let frame = sized("frame", frame, self.stream.format().frame_len())?;
        let (arguments, mut steps) =
            (self.arguments(frame, rate, number, output.into(), words.into())?, Steps::default());
        self.encoding.add(&mut steps, &Band::whole(&self.stream), arguments);
        Ok(steps.record(&self.gpu, encoder)?)
    }

    /// [`Encode::record`] from a texture of the frame's size, which has the usage `COPY_SRC`.
    #[labelled]
    pub fn record_texture<'a>(
        &self,
        encoder: &mut CommandEncoder,
        texture: &Texture,
        rate: Rate,
        number: u32,
        output: impl Into<Slice<'a, u32>>,
        words: impl Into<Slice<'a, u32>>,
    ) -> Result<()> {
        let texels = self.texels.as_ref().ok_or_else(no_texture)?;
        let (arguments, mut steps) = (
            self.arguments(texels.frame(), rate, number, output.into(), words.into())?,
            Steps::default(),
        );
        texels.read(encoder, &mut steps, texture)?;
        self.encoding.add(&mut steps, &Band::whole(&self.stream), arguments);
        Ok(steps.record(&self.gpu, encoder)?)
    }

    /// As [`crate::Encoder::report_loss`], for the next frame that is recorded.
    pub fn report_loss(&self, number: u32, packets: &[usize]) {
        self.losses().add(number, packets, self.stream.packet_count());
    }

    /// As [`crate::Encoder::request_key_frame`], for the next frame that is recorded.
    pub fn request_key_frame(&self) {
        self.losses().request_key_frame();
    }

    /// The device memory that the plan holds.
    pub fn scratch_bytes(&self) -> u64 {
        self.encoding.scratch_bytes() + self.texels.as_ref().map_or(0, Texels::scratch_bytes)
    }

    fn arguments<'a>(
        &self,
        frame: Span<'a>,
        rate: Rate,
        number: u32,
        output: Slice<'a, u32>,
        words: Slice<'a, u32>,
    ) -> Result<Arguments<'a>> {
        let outputs = [Span::new("output", output)?, Span::new("words", words)?];
        Arguments::checked(&self.stream, frame, rate, number, &mut self.losses(), outputs)
    }

    fn losses(&self) -> MutexGuard<'_, Losses> {
        self.losses.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(super) fn no_texture() -> upsweep::Error {
    Error::invalid("texture", "no format was set: call `texture` before `build`")
}
