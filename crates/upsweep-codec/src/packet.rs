//! A coded frame is an index and its packets. This takes them apart and puts them together.

use crate::Stream;

/// The bits of a packet's first word that hold its place. The others hold its frame's number.
pub(crate) const INDEX_BITS: u32 = 20;
/// The half that says how long each tile's state is.
pub(crate) const CLASSES_START: usize = 3;

/// The half at which the states of a packet of so many tiles start.
pub(crate) const fn states_start(tiles: usize) -> usize {
    CLASSES_START + tiles.div_ceil(4)
}

pub(crate) fn first_word(frame_number: u32, packet: usize) -> u32 {
    frame_number << INDEX_BITS | packet as u32
}

pub(crate) fn word(bytes: &[u8], at: usize) -> Option<u32> {
    bytes.as_chunks().0.get(at).copied().map(u32::from_le_bytes)
}

/// The first word of a packet whose checksum matches, and all of it before the checksum.
pub(crate) fn checked(packet: &[u8], seal: u32) -> Option<(u32, &[u8])> {
    let (body, checksum) = packet.split_last_chunk().filter(|_| packet.len().is_multiple_of(4))?;
    (crc32fast::hash(body) ^ seal == u32::from_le_bytes(*checksum))
        .then_some((word(body, 0)?, body))
}

/// One packet of a frame of `count`. It is empty if it is missing, or the index makes no sense.
pub(crate) fn find(coded: &[u8], count: usize, packet: usize) -> &[u8] {
    let end_of = |packet| (word(coded, packet)? as usize).checked_mul(4);
    let start = packet.checked_sub(1).map_or(Some(4 * count), end_of);
    start.zip(end_of(packet)).and_then(|(start, end)| coded.get(start..end)).unwrap_or_default()
}

/// A coded frame of these packets.
pub(crate) fn join(packets: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut end = packets.len();
    let mut coded =
        Vec::with_capacity(packets.iter().map(|packet| 4 + packet.as_ref().len()).sum());
    for packet in packets {
        end += packet.as_ref().len() / 4;
        coded.extend((end as u32).to_le_bytes());
    }
    packets.iter().for_each(|packet| coded.extend(packet.as_ref()));
    coded
}

impl Stream {
    /// Whether a packet's checksum matches, and is of this stream.
    pub fn is_intact(&self, packet: &[u8]) -> bool {
        checked(packet, self.seal()).is_some()
    }

    /// The packets of a coded frame, to send one by one. One that is missing is empty.
    pub fn packets<'a>(
        &self,
        coded: &'a [u8],
    ) -> impl ExactSizeIterator<Item = &'a [u8]> + use<'a> {
        let count = self.packet_count();
        (0..count).map(move |packet| find(coded, count, packet))
    }
}
