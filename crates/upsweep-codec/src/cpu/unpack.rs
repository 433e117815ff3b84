//! From one packet to its part of a strip.

use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;

use super::pixels::{self, Strip};
use super::{Tiles, read, screen, to_samples};
use crate::Stream;
use crate::extension::{Extension, Mode, is_extended};
use crate::geometry::Geometry;
use crate::index::FrameHead;
use crate::modes::screen_step;
use crate::packet::{self, INDEX_BITS};
use crate::rate::{DEEPEST_LOSSY, FINEST, LOSSLESS};

/// What a thread keeps from one packet to the next.
pub(super) struct Unpacker<'a> {
    cpu: Cpu,
    stream: &'a Stream,
    stream_crc: u32,
    geometry: Geometry,
    tiles: Tiles,
    workspace: read::Workspace,
}

#[derive(Default)]
pub(super) struct Unpacked {
    /// There are none without an extension.
    pub modes: Vec<Mode>,
    /// If not, its inter tiles were not written, and have no residual.
    pub has_levels: bool,
}

impl<'a> Unpacker<'a> {
    /// `geometry` is that of the frame that the strips are of.
    pub fn new(cpu: Cpu, stream: &'a Stream, geometry: Geometry) -> Self {
        let (tiles, workspace) = (Tiles::new(&geometry), read::Workspace::new(stream.tune()));
        Self { cpu, stream, stream_crc: stream.crc(), geometry, tiles, workspace }
    }

    /// Gives `None`, and writes nothing, if the packet is missing or makes no sense.
    pub fn unpack(
        &mut self,
        head: Option<FrameHead>,
        index: usize,
        bytes: &[u8],
        strip: &mut Strip,
    ) -> Option<Unpacked> {
        checkpoint();
        let Self { cpu, stream, geometry, tiles, workspace, .. } = self;
        let (first, mut body) = packet::checked(bytes, self.stream_crc)?;
        let is_in_place = first as usize % (1 << INDEX_BITS) == index
            && head.is_none_or(|head| {
                head.number == first >> INDEX_BITS && is_extended(geometry, body)
            });
        if !is_in_place || bytes.len() / 4 > geometry.most_packet_words() {
            return None;
        }
        tiles.start(geometry.tiles_of(index).len());
        let mut extension = None;
        if is_extended(geometry, body) {
            let global = head.map(|head| head.global).unwrap_or_default();
            let (found, rest) = Extension::parse(geometry, index, global, body)?;
            (tiles.chained, body) = (found.mask_of(Mode::Intra), rest);
            extension = Some(found);
        }
        let step = packet::word(body, 1)? & 0xffff;
        if step != LOSSLESS && (step < FINEST || geometry.format.depth > DEEPEST_LOSSY) {
            return None;
        }
        let has_tokens = extension.is_none() || body.len() > 8;
        if has_tokens {
            read::packet(*cpu, geometry, step, body, tiles, workspace)?;
        } else if tiles.chained != 0 {
            tiles.clear();
        }
        let has_levels = has_tokens || tiles.chained != 0;
        if has_levels {
            to_samples(*cpu, stream, geometry, step, tiles);
            pixels::store(*cpu, geometry, tiles, step == LOSSLESS, geometry.tiles_of(index), strip);
        }
        let Some(extension) = extension else {
            return Some(Unpacked { modes: Vec::new(), has_levels });
        };
        screen::read(
            geometry,
            index,
            &extension,
            screen_step(stream, step, extension.is_exact),
            strip,
        );
        Some(Unpacked { modes: extension.modes, has_levels })
    }
}
