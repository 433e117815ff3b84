//! The sums over each window by Fourier transforms, for a mask with too many corners to read from the integrals.
//!
//! A variance is the difference of two such sums, so they must be exact, and a GPU's transforms are in f32. As in the
//! multiplication of long integers, samples and their squares are therefore cut into limbs. Those are so short that the
//! correlation of each with the mask rounds to the right integer.

use upsweep::runtime::memory::collect;
use upsweep::{Gpu, Result};
use upsweep_gpu::plan::{Player, Scratch, Span, Steps};

use super::pass::{Levels, SHAPE, WIDE_ENTRY};
use crate::Size;
use crate::correlate::kernels::{Arguments, Correlator};
use crate::correlate::{Extent, Sweep};
use crate::gpu::picture::Source;
use crate::gpu::program;
use crate::matching::template::Prepared;
use crate::shaders::matching::{add_limb, take_limb};

/// A window's sum of a limb has at most so many bits, which leaves f32 five for the transforms' errors.
const SUM_BITS: u32 = 19;
/// One limb takes about as long as this many corners.
const CORNERS_PER_LIMB: usize = 64;

#[derive(Clone, Copy, Debug)]
struct Limb {
    is_square: bool,
    shift: u32,
}

#[derive(Debug)]
pub(super) struct MaskedSums {
    area: usize,
    limb_bits: u32,
    limbs: Vec<Limb>,
    correlator: Correlator,
    take_limb: take_limb::Kernel,
    add_limb: add_limb::Kernel,
    mask: Scratch,
    plane: Scratch,
    limb_sums: Scratch,
    spectra: Scratch,
    pub sums: Scratch,
}

impl MaskedSums {
    /// For levels of so many `bits`. It is `None` if the mask's `corners` are quicker.
    pub fn new(
        gpu: &Gpu,
        template: &Prepared,
        corners: usize,
        picture: Size,
        bits: u32,
    ) -> Result<Option<Self>> {
        let limb_bits = SUM_BITS.saturating_sub(template.area.next_power_of_two().ilog2());
        let limbs = Vec::from_iter([(false, bits), (true, 2 * bits)].into_iter().flat_map(
            |(is_square, bits)| {
                (0..bits)
                    .step_by(limb_bits.max(1) as usize)
                    .map(move |shift| Limb { is_square, shift })
            },
        ));
        let [plane, mask] = [picture, template.size].map(|size| Size { channels: 1, ..size });
        let sweep = Sweep::new(plane, mask, Extent::Valid)?;
        let places = sweep.outputs[0] * sweep.outputs[1];
        let bytes = places * picture.channels * WIDE_ENTRY;
        if limb_bits == 0
            || corners <= CORNERS_PER_LIMB * limbs.len()
            || bytes as u64 > gpu.profile().max_bytes
        {
            return Ok(None);
        }
        let correlator = Correlator::new(gpu, sweep)?;
        let mask = collect(template.counts.iter().map(|&counts| f32::from(counts).to_bits()))?;
        let own = Self {
            area: template.area,
            limb_bits,
            limbs,
            take_limb: program(gpu, SHAPE).compile()?,
            add_limb: program(gpu, SHAPE).compile()?,
            mask: Scratch::with_words(gpu, "the mask", &mask)?,
            plane: Scratch::new(gpu, "limbs", plane.samples())?,
            limb_sums: Scratch::new(gpu, "the sums of limbs", places)?,
            spectra: Scratch::new(gpu, "the spectra of limbs", correlator.scratch_words().max(1))?,
            sums: Scratch::new(gpu, "the windows' sums", bytes / 4)?,
            correlator,
        };
        let mut steps = Steps::default();
        own.correlator.prepare(&mut steps, own.mask.span());
        steps.submit(gpu)?;
        Ok(Some(own))
    }

    pub fn scratch_bytes(&self) -> u64 {
        let own = [&self.mask, &self.plane, &self.limb_sums, &self.spectra, &self.sums];
        own.map(Scratch::bytes).iter().sum::<u64>() + self.correlator.scratch_bytes()
    }

    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, picture: Source<'a>, levels: Levels<'a>) {
        let (limbs, limb_sums) = (self.plane.span(), self.limb_sums.span());
        let groups = |span: Span| span.len().div_ceil(SHAPE.workgroup as usize);
        let largest = (1 << self.limb_bits) - 1;
        for channel in 0..picture.size.channels as u32 {
            for &Limb { is_square, shift } in &self.limbs {
                let args = take_limb::Args {
                    input: picture.span,
                    statistics: levels.statistics,
                    limbs,
                    picture: picture.params(),
                    tiles: levels.tiles,
                    level_bits: levels.bits,
                    channel,
                    is_square: is_square.into(),
                    shift,
                    largest,
                };
                steps.dispatch(&self.take_limb, groups(limbs), args);
                let arguments = Arguments {
                    base: Source::of(limbs, self.correlator.sweep.base, 4),
                    mask: self.mask.span(),
                    is_prepared: true,
                    dc_offsets: None,
                    scratch: self.spectra.span(),
                    output: limb_sums,
                };
                self.correlator.add(steps, arguments);
                let args = add_limb::Args {
                    limb_sums,
                    masked_sums: self.sums.span(),
                    places: limb_sums.len() as u32,
                    channel,
                    is_square: is_square.into(),
                    shift,
                    bias: 0.5 * largest as f32 * self.area as f32,
                };
                steps.dispatch(&self.add_limb, groups(limb_sums), args);
            }
        }
    }
}
