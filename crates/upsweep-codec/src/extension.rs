//! The part that version 2 may put at the start of a packet: each tile's mode, and the bytes of its screen tiles.
//! `write_extension.wesl` and `read_extension.wesl` are its twins.

use crate::bits::{BitReader, BitString};
use crate::geometry::Geometry;
use crate::motion::{GlobalMotion, Vector};
use crate::packet::word;

/// No step is so fine, so in the step's place these say that an extension comes first. With the second, its screen
/// tiles are lossless.
pub(crate) const MARKER: u32 = 1;
pub(crate) const EXACT_MARKER: u32 = 2;
/// In an inter stream an extension starts with so many words: the skipped packets around it, and the global motion.
pub(crate) const INTER_WORDS: usize = 3;
/// The most words that an extension and its marker have besides the bytes of screen tiles.
pub(crate) const MOST_OTHER_WORDS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    /// Its samples are transformed, as all are in version 1.
    Intra,
    /// Its difference from a part of the frame before is.
    Inter(Vector),
    /// It skips the transform, and has bytes of its own.
    Screen,
}

pub(crate) struct Extension<Bytes> {
    pub is_exact: bool,
    pub modes: Vec<Mode>,
    /// For each tile. Only a screen tile has any.
    pub bytes: Vec<Bytes>,
    /// In each component, that of the screen tiles which name no other.
    pub background: [u32; 4],
}

impl<Bytes> Extension<Bytes> {
    /// A bit for each tile that has this mode.
    pub fn mask_of(&self, wanted: Mode) -> u32 {
        (0..).zip(&self.modes).map(|(lane, &mode)| u32::from(mode == wanted) << lane).sum()
    }
}

impl Extension<Vec<u8>> {
    /// With its marker. The skipped packets are left for [`set_skipped`].
    pub fn to_bytes(&self, geometry: &Geometry, packet: usize, global: GlobalMotion) -> Vec<u8> {
        let (mut bits, mut last) = (BitString::default(), None);
        for ((tile, &mode), bytes) in geometry.tiles_of(packet).zip(&self.modes).zip(&self.bytes) {
            let default = global.default_of(geometry, tile);
            match mode {
                Mode::Inter(vector) => {
                    bits.push((vector != default).into(), if vector == default { 1 } else { 2 });
                    let Vector(from) = last.replace(vector).unwrap_or(default);
                    let Vector(change) = Vector::wrapped([0, 1].map(|at| vector.0[at] - from[at]));
                    for part in change.into_iter().filter(|_| vector != default) {
                        bits.push_exp_golomb(2 * part.unsigned_abs() - u32::from(part > 0));
                    }
                }
                _ if geometry.is_inter => bits.push(3 | u32::from(mode == Mode::Screen) << 2, 3),
                _ => bits.push((mode == Mode::Screen).into(), 1),
            }
            if mode == Mode::Screen {
                bits.push_exp_golomb(bytes.len() as u32 / 16);
                bits.push(bytes.len() as u32 % 16, 4);
            }
        }
        if self.modes.contains(&Mode::Screen) {
            let background = &self.background[..geometry.format.layout.components()];
            background.iter().for_each(|&sample| bits.push(sample, geometry.format.depth));
        }
        let mut bytes = vec![0; 4];
        if geometry.is_inter {
            bytes.extend([0; 4]);
            bytes.extend(global.to_words().map(u32::to_le_bytes).as_flattened());
        }
        bytes.extend(bits.to_bytes().iter().chain(self.bytes.iter().flatten()));
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        let marker = if self.is_exact { EXACT_MARKER } else { MARKER };
        let first = marker | (bytes.len() as u32 / 4 - 1) << 16;
        bytes[..4].copy_from_slice(&first.to_le_bytes());
        bytes
    }
}

/// Whether an extension follows the first word of a packet.
pub(crate) fn is_extended(geometry: &Geometry, packet: &[u8]) -> bool {
    let marker = word(packet, 1).map(|word| word & 0xffff);
    geometry.has_extensions && matches!(marker, Some(MARKER | EXACT_MARKER))
}

impl<'a> Extension<&'a [u8]> {
    /// Reads that of a packet without its checksum. What is left has a word in place of the packet's first, so that it
    /// is laid out as a packet with no extension is.
    pub fn parse(
        geometry: &Geometry,
        packet: usize,
        global: GlobalMotion,
        body: &'a [u8],
    ) -> Option<(Self, &'a [u8])> {
        let (first, start) = (word(body, 1)?, 8 + 4 * INTER_WORDS * usize::from(geometry.is_inter));
        let end = 8 + 4 * (first as usize >> 16);
        let mut bits = BitReader { bytes: body.get(start..end)?, bit: 0 };
        let (mut modes, mut lengths, mut last) = (Vec::new(), Vec::new(), None);
        for tile in geometry.tiles_of(packet) {
            let default = global.default_of(geometry, tile);
            let mode = if geometry.is_inter && bits.take(1) == 0 {
                Mode::Inter(*last.insert(default))
            } else if geometry.is_inter && bits.take(1) == 0 {
                let Vector(from) = last.unwrap_or(default);
                Mode::Inter(*last.insert(Vector::wrapped(from.map(|part| {
                    let code = bits.take_exp_golomb() as i32;
                    part + if code % 2 == 1 { (code + 1) / 2 } else { -code / 2 }
                }))))
            } else if bits.take(1) == 1 {
                Mode::Screen
            } else {
                Mode::Intra
            };
            modes.push(mode);
            lengths.push(match mode {
                Mode::Screen => 16 * bits.take_exp_golomb() + bits.take(4),
                _ => 0,
            });
        }
        let mut background = [0; 4];
        if modes.contains(&Mode::Screen) {
            background[..geometry.format.layout.components()]
                .fill_with(|| bits.take(geometry.format.depth));
        }
        let mut rest = bits.bytes.get(bits.bit.div_ceil(8)..)?;
        let bytes = lengths.iter().map(|&length| rest.split_off(..length as usize));
        let (is_exact, bytes) = (first & 0xffff == EXACT_MARKER, bytes.collect::<Option<_>>()?);
        Some((Self { is_exact, modes, bytes, background }, &body[end - 4..]))
    }
}

/// How many packets are skipped just before a packet of an inter stream, and just after it.
pub(crate) fn skipped_around(packet: &[u8]) -> [usize; 2] {
    let both = word(packet, 2).unwrap_or(0) as usize;
    [both & 0xffff, both >> 16]
}

pub(crate) fn set_skipped(packet: &mut [u8], [before, after]: [usize; 2]) {
    packet[8..12].copy_from_slice(&((before | after << 16) as u32).to_le_bytes());
}

/// Every packet of an inter stream repeats it, so that any one will do to rebuild the frame's index.
pub(crate) fn global_motion(packet: &[u8]) -> GlobalMotion {
    GlobalMotion::from_words([3, 4].map(|at| word(packet, at).unwrap_or(0)))
}
