//! What an encoder of an inter stream keeps from one frame to the next.

use std::collections::VecDeque;
use std::ops::Range;

use fearless_simd::dispatch;
use rayon::prelude::*;
use upsweep::Result;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::check_available;
use upsweep_image::Frame;

use super::search::{Summary, find_motion, vote};
use super::subtract::Subtraction;
use super::{Reference, Residual, TilePlan};
use crate::Stream;
use crate::cpu::Source;
use crate::cpu::picture::Picture;
use crate::cpu::pixels::Strip;
use crate::geometry::{Geometry, STRIP_ROWS};
use crate::losses::REMEMBERED_FRAMES;
use crate::modes::vector_cost;
use crate::motion::{IN_DOUBT, Vector};
use crate::rate::{Goal, LOSSLESS};
use crate::refresh::Turn;
use crate::search::{Experience, meet_cap};

#[derive(Debug)]
pub(crate) struct History {
    reference: Reference,
    /// The last frame that was given, and the summaries of that and of the one at hand.
    last_source: Frame,
    summaries: [Summary; 2],
    residual: Frame,
    /// For each tile, as in a [`TilePlan`].
    settled: Vec<u32>,
    is_deferred: Vec<bool>,
    /// Those of the last frames, the latest first.
    vectors: VecDeque<Vec<Option<Vector>>>,
    global_vector: Vector,
    experience: Experience,
}

impl History {
    pub fn new(stream: &Stream) -> Result<Self> {
        let geometry = stream.geometry();
        // Four frames, and two summaries with what is kept for each tile.
        check_available(8 * geometry.padded().format.frame_len())?;
        Ok(Self {
            reference: Reference::new(stream)?,
            last_source: Frame::zeroed(geometry.format)?,
            residual: Frame::zeroed(geometry.padded().format)?,
            summaries: [Summary::blank(&geometry), Summary::blank(&geometry)],
            settled: vec![0; geometry.tiles()],
            is_deferred: vec![false; geometry.tiles()],
            vectors: VecDeque::new(),
            global_vector: Vector::default(),
            experience: Experience::default(),
        })
    }

    /// Follows lost packets through the frames since, and puts in doubt all that they reached. Nothing is predicted from
    /// those tiles then. `mend.wesl` is its twin.
    pub fn mend(&mut self, geometry: &Geometry, losses: &[Vec<Range<usize>>]) {
        let mut reached = vec![0; geometry.tiles()];
        for (lag, runs) in losses.iter().enumerate().rev() {
            let reads = |tile: usize| {
                let vector = self.vectors.get(lag).and_then(|vectors| vectors[tile]);
                vector.map_or(0, |vector| vector.highest_read(geometry, tile, &reached))
            };
            reached = (0..reached.len()).map(reads).collect();
            for packet in runs.iter().cloned().flatten() {
                reached[geometry.tiles_of(packet)].fill(IN_DOUBT);
            }
        }
        self.reference.ages.iter_mut().zip(reached).for_each(|(age, reached)| *age |= reached);
    }

    pub async fn encode(
        &mut self,
        cpu: Cpu,
        stream: &Stream,
        frame: &Frame<&[u8]>,
        goal: Goal,
        number: u32,
    ) -> Result<Vec<u8>> {
        let geometry = stream.geometry();
        self.reference.expect(number);
        let [before, now] = &mut self.summaries;
        now.fill(cpu, &geometry, &Picture::new(frame));
        let vectors = find_motion(cpu, &geometry, [before, now], self.global_vector);
        let global = vote(&geometry, &vectors);
        let step = goal.fixed_step().unwrap_or(self.experience.step);
        let subtraction = Subtraction {
            geometry: &geometry,
            source: Picture::new(frame),
            last_source: Picture::new(&self.last_source),
            reference: Picture::new(&self.reference.frame),
            ages: &self.reference.ages,
            settled: &self.settled,
            is_deferred: &self.is_deferred,
            step,
            is_lossless: goal.fixed_step() == Some(LOSSLESS),
            vector_cost: vector_cost(step, stream.tune()),
        };
        let mut plans = vec![TilePlan::INTRA; geometry.tiles()];
        let strips = Strip::split(&geometry.padded(), &mut self.residual).into_par_iter();
        let strips = strips.zip(plans.par_chunks_mut(STRIP_ROWS * geometry.across));
        strips.enumerate().for_each(|(strip_number, (mut strip, plans))| {
            checkpoint();
            for (tile, plan) in (strip_number * STRIP_ROWS * geometry.across..).zip(plans) {
                let turn = Turn::new(
                    stream.refresh(),
                    number,
                    geometry.packet_of(tile),
                    geometry.packets(),
                );
                let both = [global.default_of(&geometry, tile), vectors[tile]];
                *plan = dispatch!(cpu.level, _ => subtraction.plan(tile, turn, both, &mut strip));
            }
        });

        let residual = Some(Residual { frame: &self.residual, plans, global });
        let (source, mut outcomes) = (Source { cpu, stream, frame, residual, number }, Vec::new());
        let mut code = async |steps| source.encode(steps, &mut outcomes);
        let coded = match goal {
            Goal::Steps(steps) => code(steps).await?,
            Goal::Cap(cap) => {
                meet_cap(stream, &source.survey(), cap, &mut self.experience, code).await?
            }
        };

        self.reference.decode(cpu, stream, &coded);
        self.vectors.truncate(REMEMBERED_FRAMES - 1);
        self.vectors.push_front(std::mem::take(&mut self.reference.vectors));
        (self.settled, self.is_deferred) =
            outcomes.iter().map(|plan| (plan.settled, plan.is_deferred)).unzip();
        self.last_source.bytes_mut().copy_from_slice(frame.bytes());
        self.summaries.swap(0, 1);
        self.global_vector = global.vector;
        Ok(coded)
    }
}
