//! Frames in host memory, on any device.

use upsweep::runtime::blocking::blocking;
use upsweep::runtime::cpu::Cpu;
use upsweep::{Device, Error, Result};
use upsweep_image::Frame;

use crate::cpu::Source;
use crate::cpu::inter::{History, Reference};
#[cfg(feature = "gpu")]
use crate::gpu::bands::{BandDecoder, BandEncoder, OnGpu};
use crate::losses::Losses;
use crate::rate::Goal;
use crate::search::{Experience, meet_cap};
use crate::{Area, Rate, Stream, cpu};

/// What becomes of the area of a packet that is lost or damaged.
///
/// An inter stream always keeps the frame before, moved as most of the picture moves.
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
    losses: Losses,
    /// That of an inter stream, on the CPU.
    history: Option<Box<History>>,
    #[cfg(feature = "gpu")]
    on_gpu: OnGpu<BandEncoder>,
}

impl Encoder {
    /// [`Device::auto`] starts on the CPU, and moves to a GPU once the frames so far would have paid
    /// for opening it. For an inter stream it chooses once, at the first frame.
    pub fn new(device: &Device, stream: &Stream) -> Self {
        Self {
            device: device.clone(),
            stream: *stream,
            number: 0,
            losses: Losses::default(),
            history: None,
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
        let losses = self.losses.take(number, self.stream.packet_count());
        #[cfg(feature = "gpu")]
        if let Some(bands) = self.on_gpu.get(&self.device, &self.stream, BandEncoder::new).await?
            && let Some(coded) =
                self.device.recover(bands.encode(frame, goal, number, &losses).await)?
        {
            return Ok(coded);
        }
        #[cfg(feature = "gpu")]
        self.on_gpu.give_up();
        let (cpu, stream) = (Cpu::of(&self.device), &self.stream);
        if stream.refresh() > 1 {
            let history = match &mut self.history {
                Some(history) => history,
                empty => empty.insert(Box::new(History::new(stream)?)),
            };
            history.mend(&stream.geometry(), &losses);
            return history.encode(cpu, stream, frame, goal, number).await;
        }
        let source = Source::intra(cpu, stream, frame, number);
        let code = async |steps| source.encode_intra(steps);
        match goal {
            Goal::Steps(steps) => code(steps).await,
            Goal::Cap(cap) => {
                meet_cap(stream, &source.survey(), cap, &mut Experience::default(), code).await
            }
        }
    }

    /// Has the next frame of an inter stream mend all that a receiver's loss of these packets of frame `number` has
    /// spoilt by then. A loss more than 16 frames before it takes a key frame.
    ///
    /// The number counts modulo 4,096, as [`crate::Assembled`] has it, and [`Stream::lost_packets`] gives the packets.
    pub fn report_loss(&mut self, number: u32, packets: &[usize]) {
        self.losses.add(number, packets, self.stream.packet_count());
    }

    /// Has the next frame coded by itself, as for a receiver that has just joined or has lost a whole frame.
    pub fn request_key_frame(&mut self) {
        self.losses.request_key_frame();
    }
}

/// Decodes the frames of one stream, in any order unless it is an inter stream. Every device gives the same samples.
///
/// Any bytes decode: whatever is missing or damaged in them is concealed, and reported as lost. So are packets
/// of an earlier frame among those of a later one.
#[derive(Debug)]
pub struct Decoder {
    device: Device,
    stream: Stream,
    /// For each tile of the last frame.
    in_doubt: Vec<bool>,
    /// That of an inter stream, on the CPU.
    reference: Option<Box<Reference>>,
    #[cfg(feature = "gpu")]
    on_gpu: OnGpu<BandDecoder>,
}

/// A decoded frame.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Decoded {
    /// Its samples.
    pub frame: Frame,
    /// The areas whose packets were lost or damaged, and which are concealed.
    pub lost: Vec<Area>,
    /// As [`Decoder::in_doubt`] gives them.
    pub in_doubt: Vec<Area>,
}

impl Decoder {
    /// [`Device::auto`] starts on the CPU, and moves to a GPU once the frames so far would have paid
    /// for opening it. For an inter stream it chooses once, at the first frame.
    pub fn new(device: &Device, stream: &Stream) -> Self {
        Self {
            device: device.clone(),
            stream: *stream,
            in_doubt: Vec::new(),
            reference: None,
            #[cfg(feature = "gpu")]
            on_gpu: OnGpu::default(),
        }
    }

    /// Decodes into a new frame, unless [`Stream::check_enough_of`] refuses it.
    #[blocking]
    pub async fn decode_async(&mut self, coded: &[u8]) -> Result<Decoded> {
        if self.stream.refresh() == 1 || self.in_doubt.is_empty() {
            self.stream.check_enough_of(coded)?;
        }
        let mut frame = Frame::zeroed(self.stream.format())?;
        let lost = self.decode_into_async(coded, &mut frame, Concealment::Interpolate).await?;
        Ok(Decoded { frame, lost, in_doubt: self.in_doubt() })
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
        let (geometry, coded) = (self.stream.geometry(), self.stream.without_stale(coded)?);
        let [lost, in_doubt] = self.decode_on_device(&coded, frame, concealment).await?;
        self.in_doubt = match geometry.is_inter {
            true => in_doubt,
            false => (0..geometry.tiles()).map(|tile| lost[geometry.packet_of(tile)]).collect(),
        };
        let packets = (0..lost.len()).filter(|&packet| lost[packet]);
        Ok(packets.flat_map(|packet| geometry.areas_of(geometry.tiles_of(packet))).collect())
    }

    /// The areas of the last frame that may differ from the encoder's. They are those that were lost, and in an inter
    /// stream also those that were predicted from such, or from a frame that this decoder has not had.
    pub fn in_doubt(&self) -> Vec<Area> {
        let (geometry, mut end) = (self.stream.geometry(), 0);
        let runs = self.in_doubt.chunk_by(bool::eq).filter_map(|run| {
            end += run.len();
            run[0].then(|| geometry.areas_of(end - run.len()..end))
        });
        runs.flatten().collect()
    }

    /// Says of each packet whether it was lost, and in an inter stream of each tile whether it is in doubt.
    async fn decode_on_device(
        &mut self,
        coded: &[u8],
        frame: &mut Frame,
        concealment: Concealment,
    ) -> Result<[Vec<bool>; 2]> {
        #[cfg(feature = "gpu")]
        if let Some(bands) = self.on_gpu.get(&self.device, &self.stream, BandDecoder::new).await?
            && let Some(found) =
                self.device.recover(bands.decode(coded, frame, concealment).await)?
        {
            return Ok(found);
        }
        #[cfg(feature = "gpu")]
        self.on_gpu.give_up();
        let (cpu, stream) = (Cpu::of(&self.device), &self.stream);
        if stream.refresh() == 1 {
            return Ok([cpu::decode(cpu, stream, coded, concealment, frame), Vec::new()]);
        }
        let reference = match &mut self.reference {
            Some(reference) => reference,
            empty => empty.insert(Box::new(Reference::new(stream)?)),
        };
        let lost = reference.decode(cpu, stream, coded);
        reference.copy_to(frame);
        Ok([lost, reference.in_doubt()])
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
