//! Frames in host memory, on any device.

use upsweep::runtime::blocking::blocking;
use upsweep::runtime::cpu::Cpu;
use upsweep::{Device, Error, Result};
use upsweep_image::Frame;

#[cfg(feature = "gpu")]
use crate::gpu::bands::{BandDecoder, BandEncoder, OnGpu};
use crate::rate::Goal;
use crate::search::meet_cap;
use crate::{Area, Rate, Stream, cpu, packet};

/// What becomes of the area of a packet that is lost or damaged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Concealment {
    /// It is filled from the rows above and below.
    #[default]
    Interpolate,
    /// It keeps what it held, which in a video is the frame before.
    Keep,
}

/// Codes the frames of one stream. Every device writes the same bytes.
#[derive(Debug)]
pub struct Encoder {
    device: Device,
    stream: Stream,
    number: u32,
    #[cfg(feature = "gpu")]
    on_gpu: OnGpu<BandEncoder>,
}

impl Encoder {
    /// [`Device::auto`] starts on the CPU, and moves to a GPU once the frames so far would have paid
    /// for opening it.
    pub fn new(device: &Device, stream: &Stream) -> Self {
        Self {
            device: device.clone(),
            stream: *stream,
            number: 0,
            #[cfg(feature = "gpu")]
            on_gpu: OnGpu::default(),
        }
    }

    /// Codes the next frame. Frames are numbered from 0.
    #[blocking]
    pub async fn encode_async(
        &mut self,
        frame: &Frame<impl AsRef<[u8]>>,
        rate: Rate,
    ) -> Result<Vec<u8>> {
        let frame = &frame.view();
        check_format(&self.stream, frame)?;
        let (goal, number) = (Goal::new(&self.stream, rate)?, self.number);
        self.number = number.wrapping_add(1);
        #[cfg(feature = "gpu")]
        if let Some(bands) = self.on_gpu.get(&self.device, &self.stream, BandEncoder::new).await?
            && let Some(coded) = self.device.recover(bands.encode(frame, goal, number).await)?
        {
            return Ok(coded);
        }
        let (cpu, stream) = (Cpu::of(&self.device), &self.stream);
        let code = async |steps| packet::join(&cpu::encode(cpu, stream, frame, steps, number)?);
        match goal {
            Goal::Steps(steps) => code(steps).await,
            Goal::Cap(cap) => meet_cap(stream, &cpu::survey(cpu, stream, frame), cap, code).await,
        }
    }
}

/// Decodes the frames of one stream, in any order. Every device gives the same samples.
///
/// Any bytes decode: whatever is missing or damaged in them is concealed, and reported as lost. So are packets
/// of an earlier frame among those of a later one.
#[derive(Debug)]
pub struct Decoder {
    device: Device,
    stream: Stream,
    #[cfg(feature = "gpu")]
    on_gpu: OnGpu<BandDecoder>,
}

/// A decoded frame.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded {
    /// Its samples.
    pub frame: Frame,
    /// The areas whose packets were lost or damaged, and which are interpolated.
    pub lost: Vec<Area>,
}

impl Decoder {
    /// [`Device::auto`] starts on the CPU, and moves to a GPU once the frames so far would have paid
    /// for opening it.
    pub fn new(device: &Device, stream: &Stream) -> Self {
        Self {
            device: device.clone(),
            stream: *stream,
            #[cfg(feature = "gpu")]
            on_gpu: OnGpu::default(),
        }
    }

    /// Decodes into a new frame, unless [`Stream::check_enough_of`] refuses it.
    #[blocking]
    pub async fn decode_async(&mut self, coded: &[u8]) -> Result<Decoded> {
        self.stream.check_enough_of(coded)?;
        let mut frame = Frame::zeroed(self.stream.format())?;
        let lost = self.decode_into_async(coded, &mut frame, Concealment::Interpolate).await?;
        Ok(Decoded { frame, lost })
    }

    /// Decodes over `frame`, and gives the areas that were lost.
    #[blocking]
    pub async fn decode_into_async(
        &mut self,
        coded: &[u8],
        frame: &mut Frame,
        concealment: Concealment,
    ) -> Result<Vec<Area>> {
        check_format(&self.stream, frame)?;
        let lost =
            self.lost_packets(&self.stream.without_stale(coded)?, frame, concealment).await?;
        let packets = (0..lost.len()).filter(|&packet| lost[packet]);
        Ok(packets.flat_map(|packet| self.stream.geometry().areas_of(packet)).collect())
    }

    async fn lost_packets(
        &mut self,
        coded: &[u8],
        frame: &mut Frame,
        concealment: Concealment,
    ) -> Result<Vec<bool>> {
        #[cfg(feature = "gpu")]
        if let Some(bands) = self.on_gpu.get(&self.device, &self.stream, BandDecoder::new).await?
            && let Some(lost) =
                self.device.recover(bands.decode(coded, frame, concealment).await)?
        {
            return Ok(lost);
        }
        Ok(cpu::decode(Cpu::of(&self.device), &self.stream, coded, concealment, frame))
    }
}

fn check_format(stream: &Stream, frame: &Frame<impl AsRef<[u8]>>) -> Result<()> {
    let describe = |format: upsweep_image::Format| {
        format!("{}x{} {:?} at {} bits", format.width, format.height, format.layout, format.depth)
    };
    let (found, expected) = (describe(frame.format()), describe(stream.format()));
    if found != expected {
        return Err(Error::invalid(
            "frame",
            format!("it is {found}, but the stream is {expected}"),
        ));
    }
    Ok(())
}
