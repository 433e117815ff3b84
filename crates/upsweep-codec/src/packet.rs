//! What a packet starts and ends with, and what can be told of a coded frame from those.

use std::borrow::Cow;

use upsweep::Result;

use crate::Stream;
use crate::index::{Index, join};

/// The bits of a packet's first word that hold its place. The others hold its frame's number.
pub(crate) const INDEX_BITS: u32 = 20;
/// Packets carry their frame's number modulo this.
pub(crate) const NUMBERS: u32 = 1 << (32 - INDEX_BITS);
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
pub(crate) fn checked(packet: &[u8], stream_crc: u32) -> Option<(u32, &[u8])> {
    let (body, checksum) = packet.split_last_chunk().filter(|_| packet.len().is_multiple_of(4))?;
    (crc32fast::hash(body) ^ stream_crc == u32::from_le_bytes(*checksum))
        .then_some((word(body, 0)?, body))
}

impl Stream {
    /// The frame number of a packet that is intact and in its place.
    fn number_of(&self, packet: &[u8], index: usize) -> Option<u32> {
        word(packet, 0).filter(|first| (first % (1 << INDEX_BITS)) as usize == index)?;
        checked(packet, self.crc()).map(|(first, _)| first >> INDEX_BITS)
    }

    /// `coded` without the packets that an earlier frame left in a reused buffer. The frame is the newest that
    /// an intact packet is of. `drop_stale.wesl` is the twin.
    pub(crate) fn without_stale<'a>(&self, coded: &'a [u8]) -> Result<Cow<'a, [u8]>> {
        let mut claimed =
            self.packets(coded).filter_map(|packet| Some(word(packet, 0)? >> INDEX_BITS));
        // An inter stream's index says which frame it is.
        if self.refresh() > 1
            || claimed.next().is_none_or(|first| claimed.all(|other| other == first))
        {
            return Ok(coded.into());
        }
        let numbers: Vec<_> = self
            .packets(coded)
            .enumerate()
            .map(|(index, packet)| self.number_of(packet, index))
            .collect();
        // Numbers wrap, so they are compared by their distance from the first.
        let first = numbers.iter().flatten().next().unwrap_or(&0);
        let newest = numbers
            .iter()
            .flatten()
            .max_by_key(|&number| (number + NUMBERS + NUMBERS / 2 - first) % NUMBERS);
        let current = self.packets(coded).zip(&numbers).map(|(packet, number)| {
            if number.is_some() && number.as_ref() == newest { packet } else { &[] }
        });
        join(&[], &current.collect::<Vec<_>>()).map(Cow::Owned)
    }

    /// Refuses a coded frame that is not worth allocating a frame for: one of more than 2^24 pixels, of whose
    /// packets under a sixteenth are intact. A few bytes could otherwise ask for gigabytes, and a minute to conceal them.
    ///
    /// [`crate::Decoder::decode`] checks this, for an inter stream only until it has decoded a frame. Call it before making a frame for [`crate::Decoder::decode_into`].
    pub fn check_enough_of(&self, coded: &[u8]) -> Result<()> {
        let (format, least) = (self.format(), self.packet_count().div_ceil(16));
        let intact = self
            .packets(coded)
            .enumerate()
            .filter_map(|(index, packet)| self.number_of(packet, index));
        if format.width * format.height > 1 << 24 && intact.take(least).count() < least {
            return Err(upsweep::Error::damaged(upsweep::Damage::Missing));
        }
        Ok(())
    }

    /// Whether a packet's checksum matches, and is of this stream.
    pub fn is_intact(&self, packet: &[u8]) -> bool {
        checked(packet, self.crc()).is_some()
    }

    /// The packets of a coded frame that are missing or damaged, for [`crate::Encoder::report_loss`].
    pub fn lost_packets(&self, coded: &[u8]) -> Vec<usize> {
        let (index, stream_crc) = (Index::new(self, coded), self.crc());
        let is_lost = |&packet: &usize| {
            index.find(packet).is_some_and(|own| checked(own, stream_crc).is_none())
        };
        (0..self.packet_count()).filter(is_lost).collect()
    }

    /// The packets of a coded frame, to send one by one. One that is missing is empty. So is one that an inter stream
    /// has skipped, which need not be sent.
    pub fn packets<'a>(
        &self,
        coded: &'a [u8],
    ) -> impl ExactSizeIterator<Item = &'a [u8]> + use<'a> {
        let index = Index::new(self, coded);
        (0..self.packet_count()).map(move |packet| index.find(packet).unwrap_or_default())
    }
}
