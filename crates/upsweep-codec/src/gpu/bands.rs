//! Frames in host memory through a GPU. One that is larger than a binding goes in bands of whole strips.

use std::ops::Range;

use upsweep::runtime::cost::{Job, Workload};
use upsweep::runtime::memory::{collect, reserve};
use upsweep::{Device, Gpu, Result, Slice};
use upsweep_gpu::plan::{Player, Scratch, Steps};
use upsweep_gpu::transfer;
use upsweep_image::Frame;

use super::decoding::{self, Decoding};
use super::encoding::{self, Encoding};
use super::programs::Band;
use crate::geometry::{Geometry, STRIP_ROWS};
use crate::index::{Index, head_bytes, join};
use crate::rate::Goal;
use crate::search::{Experience, meet_cap};
use crate::survey::{BINS, Histograms, sum};
use crate::{Concealment, Stream};

/// The most bytes of a band's largest buffer. A 4K frame of any layout is one band.
const LARGEST_BUFFER: u64 = 128 << 20;

/// A coder that is made when its device first picks a GPU.
#[derive(Debug)]
pub(crate) struct OnGpu<T> {
    coder: Option<T>,
    workload: Workload,
    /// Whether an inter stream has had its first frame.
    has_chosen: bool,
}

impl<T> Default for OnGpu<T> {
    fn default() -> Self {
        Self { coder: None, workload: Workload::default(), has_chosen: false }
    }
}

impl<T> OnGpu<T> {
    /// The coder for the next frame, or `None` for the CPU.
    pub async fn get(
        &mut self,
        device: &Device,
        stream: &Stream,
        make: fn(&Gpu, &Stream) -> Result<T>,
    ) -> Result<Option<&T>> {
        let samples = stream.format().frame_len() / stream.format().sample_len();
        if stream.refresh() > 1 {
            // The reference stays where it is, and is not cut into bands.
            if !self.has_chosen {
                let work = samples.saturating_mul(stream.refresh() as usize);
                let gpu = self.workload.gpu_for(device, Job::CODEC, work).await?;
                if let Some(gpu) =
                    gpu.filter(|gpu| strips_in_band(gpu, stream) >= stream.geometry().strips())
                {
                    self.coder = device.recover(make(gpu, stream))?;
                }
                self.has_chosen = true;
            }
            return Ok(self.coder.as_ref());
        }
        match self.workload.gpu_for(device, Job::CODEC, samples).await? {
            Some(gpu) if self.coder.is_none() => self.coder = device.recover(make(gpu, stream))?,
            Some(_) => {}
            None => self.coder = None,
        }
        Ok(self.coder.as_ref())
    }

    /// After a failure. An inter stream then stays on the CPU, since the GPU's reference is out of date.
    pub fn give_up(&mut self) {
        self.coder = None;
    }
}

fn strips_in_band(gpu: &Gpu, stream: &Stream) -> usize {
    let geometry = stream.geometry();
    let strip_len = geometry.packets_per_strip() * (4 * geometry.most_packet_words() + 512);
    let largest = if geometry.is_inter { u64::MAX } else { LARGEST_BUFFER };
    (gpu.profile().max_bytes.min(largest) as usize / strip_len).max(1)
}

/// The bands of a stream's frames, and the buffers that each passes through.
#[derive(Debug)]
struct Bands {
    gpu: Gpu,
    /// Each with the bytes of a frame that it is made of.
    bands: Vec<(Band, Vec<Range<usize>>)>,
    frame: Scratch,
    coded: Scratch,
}

impl Bands {
    fn new(gpu: &Gpu, stream: &Stream) -> Result<Self> {
        let whole = Band::whole(stream);
        let Geometry { format, tile_log, .. } = whole.geometry;
        let strips = strips_in_band(gpu, stream);
        let band = |first_strip: usize| {
            let (top, mut own) = ((first_strip * STRIP_ROWS) << tile_log, format);
            own.height =
                (format.height - top as u32).min(((strips * STRIP_ROWS) << tile_log) as u32);
            let mut parts: Vec<Range<usize>> = Vec::new();
            for (component, (plane, own_plane)) in format.planes().zip(own.planes()).enumerate() {
                let first = top >> format.layout.subsampling(component)[1];
                let [start, end] = [first, first + own_plane.height]
                    .map(|y| plane.index(0, y) * format.sample_len());
                // Components that lie side by side are one part.
                parts.extend(
                    parts.last().is_none_or(|last| start >= last.end).then_some(start..end),
                );
            }
            let first_packet = first_strip * whole.geometry.packets_per_strip();
            (Band { geometry: whole.geometry.resized(own), first_packet, ..whole }, parts)
        };
        let bands: Vec<_> = (0..whole.geometry.strips()).step_by(strips).map(band).collect();
        let largest = bands[0].0.geometry;
        let frame =
            Scratch::new(gpu, "a strip of the frame", largest.format.frame_len().div_ceil(4))?;
        Ok(Self {
            gpu: gpu.clone(),
            bands,
            frame,
            coded: Scratch::new(gpu, "a coded strip", largest.most_len() / 4)?,
        })
    }

    async fn upload(&self, frame: &Frame<&[u8]>, parts: &[Range<usize>]) -> Result<()> {
        if self.bands.len() == 1 {
            return Ok(transfer::write(&self.gpu, self.frame.buffer(), frame.bytes()).await?);
        }
        let mut band = Vec::new();
        reserve(&mut band, parts.iter().map(Range::len).sum())?;
        parts.iter().for_each(|part| band.extend_from_slice(&frame.bytes()[part.clone()]));
        Ok(transfer::write(&self.gpu, self.frame.buffer(), &band).await?)
    }
}

#[derive(Debug)]
pub(crate) struct BandEncoder {
    bands: Bands,
    encoding: Encoding,
    total: Scratch,
}

impl BandEncoder {
    pub fn new(gpu: &Gpu, stream: &Stream) -> Result<Self> {
        let bands = Bands::new(gpu, stream)?;
        Ok(Self {
            encoding: Encoding::new(gpu, &bands.bands[0].0)?,
            bands,
            total: Scratch::new(gpu, "length", 1)?,
        })
    }

    pub async fn encode(
        &self,
        frame: &Frame<&[u8]>,
        goal: Goal,
        number: u32,
        losses: &[Vec<Range<usize>>],
    ) -> Result<Vec<u8>> {
        let first = &self.bands.bands[0];
        if self.bands.bands.len() == 1 {
            return self.encode_band(first, frame, goal, number, losses).await;
        }
        let code = async |steps| {
            let mut packets = Vec::new();
            for band in &self.bands.bands {
                let own = self.encode_band(band, frame, Goal::Steps(steps), number, &[]).await?;
                let (count, index) =
                    (band.0.geometry.packets(), Index::plain(&own, band.0.geometry.packets()));
                for packet in (0..count).filter_map(|packet| index.find(packet)) {
                    packets.push(collect(packet.iter().copied())?);
                }
            }
            join(&[], &packets)
        };
        match goal {
            Goal::Steps(steps) => code(steps).await,
            // A cap is the whole frame's, so here the host searches.
            Goal::Cap(cap) => {
                meet_cap(
                    &first.0.stream,
                    &self.survey(frame).await?,
                    cap,
                    &mut Experience::default(),
                    code,
                )
                .await
            }
        }
    }

    async fn survey(&self, frame: &Frame<&[u8]>) -> Result<Histograms> {
        let (Bands { gpu, frame: on_gpu, bands, .. }, mut total) = (&self.bands, [[0; BINS]; 2]);
        for (band, parts) in bands {
            self.bands.upload(frame, parts).await?;
            let mut steps = Steps::default();
            self.encoding.add_survey(&mut steps, band, on_gpu.span().reinterpret(1));
            steps.submit(gpu)?;
            let counts = gpu.download_async::<u32>(self.encoding.histograms().buffer()).await?;
            total =
                sum(total, [0, BINS].map(|first| std::array::from_fn(|bin| counts[first + bin])));
        }
        Ok(total)
    }

    async fn encode_band(
        &self,
        (band, parts): &(Band, Vec<Range<usize>>),
        frame: &Frame<&[u8]>,
        goal: Goal,
        number: u32,
        losses: &[Vec<Range<usize>>],
    ) -> Result<Vec<u8>> {
        let (Bands { gpu, frame: on_gpu, coded, .. }, mut steps) = (&self.bands, Steps::default());
        self.bands.upload(frame, parts).await?;
        let (frame, output, total) =
            (on_gpu.span().reinterpret(1), coded.span(), self.total.span());
        self.encoding.add(
            &mut steps,
            band,
            encoding::Arguments { frame, goal, number, losses: losses.to_vec(), output, total },
        );
        steps.submit(gpu)?;
        let words = gpu.download_async::<u32>(self.total.buffer()).await?[0] as usize;
        Ok(gpu.download_async(Slice::new(coded.buffer()).range(..4 * words)).await?)
    }
}

#[derive(Debug)]
pub(crate) struct BandDecoder {
    bands: Bands,
    decoding: Decoding,
    lost: Scratch,
    stream: Stream,
}

impl BandDecoder {
    pub fn new(gpu: &Gpu, stream: &Stream) -> Result<Self> {
        let bands = Bands::new(gpu, stream)?;
        let lost = Scratch::new(gpu, "lost packets", bands.bands[0].0.geometry.packets())?;
        Ok(Self { decoding: Decoding::new(gpu, &bands.bands[0].0)?, bands, lost, stream: *stream })
    }

    /// A coded frame of the band's packets alone, but for any that is longer than a packet can be.
    fn part_of(&self, coded: &[u8], band: &Band) -> Result<Vec<u8>> {
        let (index, longest) =
            (Index::new(&self.stream, coded), 4 * band.geometry.most_packet_words());
        let packets = band.first_packet..band.first_packet + band.geometry.packets();
        let found: Vec<_> = packets.map(|packet| index.find(packet)).collect();
        let head = index
            .head
            .map(|head| head_bytes(head, found.iter().map(Option::is_some), self.stream.crc()));
        let sent = found
            .into_iter()
            .flatten()
            .map(|packet| if packet.len() > longest { &[] } else { packet });
        join(&head.unwrap_or_default(), &sent.collect::<Vec<_>>())
    }

    /// Says of each packet whether it was lost, and in an inter stream of each tile whether it is in doubt.
    pub async fn decode(
        &self,
        coded: &[u8],
        frame: &mut Frame,
        concealment: Concealment,
    ) -> Result<[Vec<bool>; 2]> {
        let (Bands { gpu, frame: on_gpu, coded: coded_on_gpu, .. }, mut all_lost) =
            (&self.bands, Vec::new());
        for (band, parts) in &self.bands.bands {
            let (count, own) = (band.geometry.packets(), self.part_of(coded, band)?);
            transfer::write(gpu, coded_on_gpu.buffer(), &own).await?;
            if concealment == Concealment::Keep && !band.geometry.is_inter {
                self.bands.upload(&frame.view(), parts).await?;
            }
            let (coded, lost, mut steps) =
                (coded_on_gpu.span().take(own.len() / 4), self.lost.span(), Steps::default());
            let arguments = decoding::Arguments {
                coded,
                concealment,
                frame: on_gpu.span().reinterpret(1),
                lost,
            };
            self.decoding.add(&mut steps, band, arguments);
            steps.submit(gpu)?;
            let mut offset = 0;
            for part in parts {
                transfer::read(gpu, on_gpu.buffer(), offset, &mut frame.bytes_mut()[part.clone()])
                    .await?;
                offset += part.len() as u64;
            }
            let lost =
                gpu.download_async::<u32>(Slice::new(self.lost.buffer()).range(..count)).await?;
            all_lost.extend(lost.into_iter().map(|flag| flag == 1));
        }
        let geometry = self.stream.geometry();
        Ok([
            all_lost,
            if geometry.is_inter {
                self.decoding.in_doubt(gpu, geometry.tiles()).await?
            } else {
                Vec::new()
            },
        ])
    }
}
