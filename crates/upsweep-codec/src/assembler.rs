//! From packets that arrive in any order, or never, back to coded frames.

use std::collections::BTreeMap;

use crate::Stream;
use crate::extension::{global_motion, skipped_around};
use crate::index::{FrameHead, head_bytes, join_into, joined_len};
use crate::packet::{self, INDEX_BITS};

const NUMBERS: u64 = packet::NUMBERS as u64;
/// No network holds a packet back for so many frames.
const LONGEST_DELAY: u64 = 64;

/// Gathers a stream's packets into coded frames, which come out in order.
///
/// A frame comes out once it is complete, or a later one is, or packets of more frames than the
/// window allows are waiting. What it then lacks, a decoder conceals.
///
/// A sender that starts again numbers its frames from 0. Its first packets look late, and are followed
/// once two frames of them have come with none of the old stream between.
#[derive(Debug)]
pub struct Assembler {
    stream_crc: u32,
    packets: usize,
    is_inter: bool,
    longest: usize,
    window: usize,
    waiting: BTreeMap<u64, Arrivals>,
    /// The last frame that came out, and the latest that a packet was of.
    released: Option<u64>,
    latest: Option<u64>,
    /// The late packets since the last that was in time, which may be those of a sender that has started again.
    late: BTreeMap<u64, Arrivals>,
}

/// The packets of one frame that have come.
#[derive(Debug, Default)]
struct Arrivals {
    packets: BTreeMap<usize, Vec<u8>>,
    /// How many those are, with the skipped ones that follow each.
    covered: usize,
}

impl Arrivals {
    fn add(&mut self, index: usize, packet: &[u8], is_inter: bool) {
        self.packets.entry(index).or_insert_with(|| {
            self.covered = self
                .covered
                .saturating_add(1 + if is_inter { skipped_around(packet)[1] } else { 0 });
            packet.to_vec()
        });
    }

    /// Each packet of an inter stream counts the skipped ones on both sides, so one loss leaves only itself unknown.
    fn skipped(&self, count: usize) -> Vec<bool> {
        let (mut skipped, mut gap_start, mut after_last) = (vec![false; count], 0, 0);
        let came = self.packets.iter().map(|(&index, packet)| (index, skipped_around(packet)));
        for (index, [before, after]) in came.chain([(count, [0; 2])]) {
            for (at, is_skipped) in (gap_start..).zip(&mut skipped[gap_start..index]) {
                *is_skipped = at < gap_start + after_last || at + before >= index;
            }
            (gap_start, after_last) = (index + 1, after);
        }
        skipped
    }
}

/// A frame as an [`Assembler`] gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Assembled {
    /// Its number, modulo 4,096 as packets carry it. Frames of which nothing came are skipped.
    pub number: u32,
    /// What to give a decoder.
    pub coded: Vec<u8>,
    /// How many of its packets did not come. [`Stream::lost_packets`] names them.
    pub missing: usize,
}

impl Assembler {
    /// With a window of two frames.
    pub fn new(stream: &Stream) -> Self {
        let (packets, longest) = (stream.packet_count(), 4 * stream.geometry().most_packet_words());
        let (waiting, released, latest, late) = Default::default();
        Self {
            stream_crc: stream.crc(),
            packets,
            is_inter: stream.refresh() > 1,
            longest,
            window: 2,
            waiting,
            released,
            latest,
            late,
        }
    }

    /// The same, waiting for up to this many frames at once, and at least one. A wider window
    /// forgives later packets, and holds a frame with a lost one longer.
    #[must_use]
    pub fn with_window(self, frames: usize) -> Self {
        Self { window: frames.clamp(1, NUMBERS as usize / 4), ..self }
    }

    /// Takes a packet, and gives the frames that come out. One that is damaged, repeated, too late
    /// or of another stream is dropped.
    pub fn push(&mut self, packet: &[u8]) -> Vec<Assembled> {
        let Some((first, _)) = packet::checked(packet, self.stream_crc) else { return Vec::new() };
        let (number, index) =
            (self.unwrapped(first >> INDEX_BITS), (first % (1 << INDEX_BITS)) as usize);
        if index >= self.packets || packet.len() > self.longest {
            return Vec::new();
        }
        if let Some(released) = self.released.filter(|&released| released >= number) {
            return self.push_late(number, released, index, packet);
        }
        self.late.clear();
        self.latest = self.latest.max(Some(number));
        let frame = self.waiting.entry(number).or_default();
        frame.add(index, packet, self.is_inter);
        let due = match frame.covered == self.packets {
            true => {
                // Stragglers from before a new start look far ahead, and would narrow the window for good.
                self.waiting
                    .retain(|&other, _| other <= number + LONGEST_DELAY + self.window as u64);
                self.waiting.range(..=number).count()
            }
            false => self.waiting.len().saturating_sub(self.window),
        };
        self.release(due)
    }

    /// Keeps a late packet, and starts afresh from the late ones if they are a new stream's.
    fn push_late(
        &mut self,
        number: u64,
        released: u64,
        index: usize,
        packet: &[u8],
    ) -> Vec<Assembled> {
        const FRAMES_KEPT: u64 = 4;
        self.late.retain(|other, _| other.abs_diff(number) < FRAMES_KEPT);
        self.late.entry(number).or_default().add(index, packet, self.is_inter);
        // Repeats of recent frames must not pass for a new start. Its frame 0 may be lost, so 1 counts too.
        let is_start = self.late.keys().next().is_some_and(|&first| {
            let delay = released - first;
            delay > LONGEST_DELAY || first % NUMBERS <= 1 && delay >= self.window as u64
        });
        let has_whole_frame = self.late.values().any(|frame| frame.covered == self.packets);
        if !is_start || self.late.len() + usize::from(has_whole_frame) < 3 {
            return Vec::new();
        }
        let mut frames = self.flush();
        (self.released, self.latest) = (None, None);
        for packet in std::mem::take(&mut self.late)
            .into_values()
            .flat_map(|frame| frame.packets.into_values())
        {
            frames.extend(self.push(&packet));
        }
        frames
    }

    /// Gives all frames that are waiting, as after a timeout or at the end.
    pub fn flush(&mut self) -> Vec<Assembled> {
        self.release(self.waiting.len())
    }

    /// The number nearest to the latest that ends in these bits.
    fn unwrapped(&self, low_bits: u32) -> u64 {
        let earliest = self.latest.map_or(NUMBERS, |latest| latest - NUMBERS / 2);
        earliest + u64::from(low_bits).wrapping_sub(earliest) % NUMBERS
    }

    fn release(&mut self, frames: usize) -> Vec<Assembled> {
        let oldest = std::iter::from_fn(|| self.waiting.pop_first()).take(frames);
        let assembled = oldest.map(|(number, came)| {
            self.released = Some(number);
            let (number, mut head) = ((number % NUMBERS) as u32, Vec::new());
            let mut skipped = vec![false; self.packets];
            if let Some(any) = came.packets.values().next().filter(|_| self.is_inter) {
                skipped = came.skipped(self.packets);
                let is_sent = skipped.iter().map(|&is_skipped| !is_skipped);
                head = head_bytes(
                    FrameHead { number, global: global_motion(any) },
                    is_sent,
                    self.stream_crc,
                );
            }
            let sent: Vec<_> = (0..self.packets)
                .filter(|&index| !skipped[index])
                .map(|index| came.packets.get(&index).map_or(&[][..], Vec::as_slice))
                .collect();
            let mut coded = Vec::with_capacity(joined_len(&head, &sent));
            join_into(&head, &sent, &mut coded);
            Assembled { number, coded, missing: sent.len() - came.packets.len() }
        });
        assembled.collect()
    }
}
