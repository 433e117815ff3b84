//! A coded frame is an index and its packets. This takes them apart and puts them together.
//!
//! Most packets of a still screen are skipped, so the index of an inter stream has a bit for each, and a word only for
//! those that are sent. `open_frame.wesl` and `write_index.wesl` are the twins of that form.

use upsweep::Result;
use upsweep::runtime::memory::reserve;

use crate::Stream;
use crate::motion::GlobalMotion;
use crate::packet::{NUMBERS, checked, word};

/// The words before the bitmap: the frame's number, and its global motion.
pub(crate) const BITMAP_START: usize = 3;

/// What an inter stream's index says of the whole frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FrameHead {
    pub number: u32,
    pub global: GlobalMotion,
}

pub(crate) struct Index<'a> {
    coded: &'a [u8],
    /// There is none in an intra stream, or if the index is damaged.
    pub head: Option<FrameHead>,
    /// The word at which the entries start, and how many there are.
    start: usize,
    entries: usize,
    /// For each word of the bitmap: that word, and the bits that are set before it.
    bitmap: Vec<(u32, usize)>,
}

impl<'a> Index<'a> {
    /// Of `count` packets of an intra stream.
    pub fn plain(coded: &'a [u8], count: usize) -> Self {
        Self { coded, head: None, start: 0, entries: count, bitmap: Vec::new() }
    }

    pub fn new(stream: &Stream, coded: &'a [u8]) -> Self {
        let (count, start) = (stream.packet_count(), stream.geometry().head_words());
        if start == 0 {
            return Self::plain(coded, count);
        }
        let Some((number, head)) =
            coded.get(..4 * start).and_then(|head| checked(head, stream.crc()))
        else {
            return Self::plain(&[], count);
        };
        let (words, mut entries) = (head.as_chunks().0, 0);
        let bitmap = words[BITMAP_START..].iter().map(|&bits| {
            let (bits, before) = (u32::from_le_bytes(bits), entries);
            entries += bits.count_ones() as usize;
            (bits, before)
        });
        let global = GlobalMotion::from_words([words[1], words[2]].map(u32::from_le_bytes));
        let (head, bitmap) = (FrameHead { number: number % NUMBERS, global }, bitmap.collect());
        Self { coded, head: Some(head), start, entries, bitmap }
    }

    /// A packet, or `None` if it is skipped. It is empty if it is missing, or the index makes no sense.
    pub fn find(&self, packet: usize) -> Option<&'a [u8]> {
        let entry = match self.bitmap.get(packet / 32) {
            Some((bits, _)) if bits >> (packet % 32) & 1 == 0 => return None,
            Some((bits, before)) => before + (bits % (1 << (packet % 32))).count_ones() as usize,
            None => packet,
        };
        let end_of = |entry| (word(self.coded, self.start + entry)? as usize).checked_mul(4);
        let start = entry.checked_sub(1).map_or(Some(4 * (self.start + self.entries)), end_of);
        let found = start.zip(end_of(entry)).and_then(|(start, end)| self.coded.get(start..end));
        Some(found.unwrap_or_default())
    }
}

/// The start of an inter stream's index, for the packets that are sent.
pub(crate) fn head_bytes(
    head: FrameHead,
    is_sent: impl ExactSizeIterator<Item = bool>,
    stream_crc: u32,
) -> Vec<u8> {
    let mut words = [&[head.number % NUMBERS][..], &head.global.to_words()].concat();
    words.resize(BITMAP_START + is_sent.len().div_ceil(32), 0);
    for (packet, is_sent) in is_sent.enumerate() {
        words[BITMAP_START + packet / 32] |= u32::from(is_sent) << (packet % 32);
    }
    let mut bytes: Vec<_> = words.into_iter().flat_map(u32::to_le_bytes).collect();
    bytes.extend((crc32fast::hash(&bytes) ^ stream_crc).to_le_bytes());
    bytes
}

/// A coded frame of these packets. Only an inter stream has a `head`.
pub(crate) fn join(head: &[u8], packets: &[impl AsRef<[u8]>]) -> Result<Vec<u8>> {
    let mut coded = Vec::new();
    reserve(&mut coded, joined_len(head, packets))?;
    join_into(head, packets, &mut coded);
    Ok(coded)
}

pub(crate) fn joined_len(head: &[u8], packets: &[impl AsRef<[u8]>]) -> usize {
    head.len() + packets.iter().map(|packet| 4 + packet.as_ref().len()).sum::<usize>()
}

pub(crate) fn join_into(head: &[u8], packets: &[impl AsRef<[u8]>], coded: &mut Vec<u8>) {
    coded.extend(head);
    let mut end = head.len() / 4 + packets.len();
    for packet in packets {
        end += packet.as_ref().len() / 4;
        coded.extend((end as u32).to_le_bytes());
    }
    packets.iter().for_each(|packet| coded.extend(packet.as_ref()));
}
