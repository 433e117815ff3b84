//! From a frame to its packets.

use fearless_simd::dispatch;
use rayon::prelude::*;
use upsweep::Result;
use upsweep::compress::ans::LANES;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::check_available;
use upsweep_image::Frame;

use super::inter::{Residual, TilePlan};
use super::modes::{Choice, Looks, classify};
use super::picture::Picture;
use super::{Tiles, adapt, pixels, survey, to_levels, write};
use crate::extension::{Extension, Mode, set_skipped};
use crate::geometry::Geometry;
use crate::index::{FrameHead, head_bytes, join};
use crate::modes::UNSETTLED;
use crate::quantiser::Quantiser;
use crate::rate::{EMPTY, LOSSLESS, Steps};
use crate::survey::{BINS, Histograms, REFERENCE_STEP};
use crate::{Stream, Tune, packet};

/// A frame that is ready to be coded, as often as rate control needs.
pub(crate) struct Source<'a> {
    pub(super) cpu: Cpu,
    pub(super) stream: &'a Stream,
    pub(super) frame: &'a Frame<&'a [u8]>,
    /// Only an inter stream has one.
    pub(super) residual: Option<Residual<'a>>,
    pub(super) number: u32,
}

impl<'a> Source<'a> {
    pub fn intra(cpu: Cpu, stream: &'a Stream, frame: &'a Frame<&'a [u8]>, number: u32) -> Self {
        Self { cpu, stream, frame, residual: None, number }
    }

    /// Fills the tiles with what is to be transformed. Their adaptations, and their looks if it `classifies`, are those
    /// of the frame itself.
    fn load(
        &self,
        geometry: &Geometry,
        packet: usize,
        [lossless, classifies]: [bool; 2],
        tiles: &mut Tiles,
    ) -> Looks {
        let (cpu, range, mut looks) = (self.cpu, geometry.tiles_of(packet), Looks::default());
        checkpoint();
        pixels::load(cpu, geometry, self.frame, range.clone(), lossless, tiles);
        if self.stream.tune() == Tune::Visual && !lossless {
            dispatch!(cpu.level, simd => adapt::adapt(simd, geometry, tiles));
        }
        if classifies {
            looks = dispatch!(cpu.level, simd => classify(simd, geometry, lossless, tiles));
        }
        if let Some(residual) = &self.residual {
            pixels::load(cpu, &geometry.padded(), &residual.frame.view(), range, lossless, tiles);
        }
        looks
    }

    /// The histograms that the frame's size is estimated from.
    pub fn survey(&self) -> Histograms {
        // Whole packets keep each even tile beside the next, whatever the stream's packets are.
        let geometry = Geometry { per_packet: LANES, ..self.stream.geometry() };
        let cells: Vec<_> = geometry
            .cells()
            .map(|cell| (cell, Quantiser::new(self.stream, REFERENCE_STEP, &cell)))
            .collect();
        let workspace = || (Tiles::new(&geometry), survey::Counters::new());
        let indices = (0..geometry.packets()).into_par_iter().with_min_len(16);
        let parts = indices.fold(workspace, |(mut tiles, mut counters), index| {
            self.load(&geometry, index, [false; 2], &mut tiles);
            dispatch!(self.cpu.level, simd => counters.count(simd, &cells, &tiles));
            (tiles, counters)
        });
        parts.map(|(_, counters)| counters.total()).reduce(|| [[0; BINS]; 2], crate::survey::sum)
    }

    pub fn encode_intra(&self, steps: Steps) -> Result<Vec<u8>> {
        self.encode(steps, &mut Vec::new())
    }

    /// The coded frame. In an inter stream, `outcomes` gets what the next frame must know of each tile.
    pub(super) fn encode(&self, steps: Steps, outcomes: &mut Vec<TilePlan>) -> Result<Vec<u8>> {
        // The packets are many and small, and together seldom larger than the frame.
        if self.frame.bytes().len() > 1 << 20 {
            check_available(self.frame.bytes().len() * 3 / 2)?;
        }
        let (geometry, stream_crc) = (self.stream.geometry(), self.stream.crc());
        let workspace =
            || (Tiles::new(&geometry), write::Workspace::new(&geometry, self.stream.tune()));
        let indices = (0..geometry.packets()).into_par_iter().with_min_len(4);
        let coded = indices.map_init(workspace, |(tiles, workspace), index| {
            self.packet(&geometry, index, steps, tiles, workspace)
        });
        let (mut packets, plans): (Vec<_>, Vec<_>) = coded.unzip();
        let mut head = Vec::new();
        if let Some(residual) = &self.residual {
            *outcomes = plans.concat();
            let sent: Vec<_> = (0..packets.len()).filter(|&at| !packets[at].is_empty()).collect();
            let mut before = 0;
            for (&at, &next) in sent.iter().zip(sent[1..].iter().chain([&packets.len()])) {
                set_skipped(&mut packets[at], [before, next - at - 1]);
                before = next - at - 1;
            }
            let is_sent = packets.iter().map(|packet| !packet.is_empty());
            head = head_bytes(
                FrameHead { number: self.number, global: residual.global },
                is_sent,
                stream_crc,
            );
            packets.retain(|packet| !packet.is_empty());
        }
        for bytes in &mut packets {
            bytes.extend((crc32fast::hash(bytes) ^ stream_crc).to_le_bytes());
        }
        join(&head, &packets)
    }

    /// A packet without its checksum, which is empty if it is skipped, and the outcomes of its tiles.
    fn packet(
        &self,
        geometry: &Geometry,
        packet: usize,
        steps: Steps,
        tiles: &mut Tiles,
        workspace: &mut write::Workspace,
    ) -> (Vec<u8>, Vec<TilePlan>) {
        let (cpu, stream, range) = (self.cpu, self.stream, geometry.tiles_of(packet));
        let step = steps.of_tile(range.start);
        let is_exact = step <= steps.exact;
        let global = self.residual.as_ref().map(|residual| residual.global).unwrap_or_default();
        let defaults = range.clone().map(|tile| global.default_of(geometry, tile));
        let mut plans = vec![TilePlan::INTRA; range.len()];
        if let Some(residual) = &self.residual {
            plans.copy_from_slice(&residual.plans[range.clone()]);
            for (plan, default) in plans.iter_mut().zip(defaults.clone()).filter(|_| step == EMPTY)
            {
                *plan = TilePlan { vector: Some(default), settled: 0, ..TilePlan::INTRA };
            }
        }

        let mut extension = None;
        if plans.iter().all(|plan| plan.is_settled(step, is_exact)) {
            let modes = plans.iter().filter_map(|plan| plan.vector.map(Mode::Inter)).collect();
            extension = Some(Extension {
                is_exact,
                modes,
                bytes: vec![Vec::new(); plans.len()],
                background: [0; 4],
            });
            tiles.start(range.len());
            tiles.kept = 0;
        } else {
            let classifies = geometry.has_extensions && step != EMPTY;
            let looks = self.load(geometry, packet, [step == LOSSLESS, classifies], tiles);
            to_levels(cpu, stream, geometry, [step, steps.choosing], tiles);
            if classifies {
                let choice = Choice { stream, packet, step, is_exact, plans: &plans };
                extension = choice.choose(cpu, &Picture::new(self.frame), looks, tiles);
            }
        }

        let mut bytes = packet::first_word(self.number, packet).to_le_bytes().to_vec();
        bytes.extend(extension.iter().flat_map(|own| own.to_bytes(geometry, packet, global)));
        let has_tokens =
            write::packet(cpu, geometry, step, extension.is_some(), tiles, workspace, &mut bytes);
        let Some(Extension { modes, .. }) = extension.filter(|_| geometry.is_inter) else {
            return (bytes, Vec::new());
        };
        // The first packet is always sent, so that a receiver hears of every frame.
        if packet > 0 && !has_tokens && defaults.map(Mode::Inter).eq(modes.iter().copied()) {
            bytes.clear();
        }
        for (plan, mode) in plans.iter_mut().zip(modes) {
            plan.is_deferred &= mode != Mode::Screen;
            plan.settled = match step {
                EMPTY => UNSETTLED,
                _ if plan.is_settled(step, is_exact) => plan.settled,
                _ => step.max(1),
            };
        }
        (bytes, plans)
    }
}
