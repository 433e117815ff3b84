//! The steps of each plane, and what the encoder weighs its choices by. `quantiser.wesl` is its twin.

use crate::geometry::Cell;
use crate::rate::{EMPTY, FINEST};

/// Samples are transformed as signed numbers of this many bits.
pub(crate) const WORKING_DEPTH: u32 = 14;

/// The encoder measures coefficients in 64ths of a step, and adds one of these before it rounds down.
pub(crate) const PLAIN_ROUNDING: i32 = 23;
pub(crate) const LOW_ROUNDING: i32 = 26;
pub(crate) const MEAN_ROUNDING: i32 = 32;

/// Costs are in the units of squared error: of a coefficient that is not 0, of each doubling of it,
/// and of splitting a transform into four.
pub(crate) const COST_OF_ANY: i32 = 1434;
pub(crate) const COST_OF_DOUBLING: i32 = 573;
pub(crate) const COST_OF_SPLIT: i32 = 5450;

#[derive(Clone, Copy)]
pub(crate) struct Step {
    /// In the units of a coefficient.
    pub size: i32,
    /// A magnitude times this, shifted down, is in 64ths of the step.
    pub inverse: u32,
    pub shift: u32,
}

/// The steps of one plane.
#[derive(Clone, Copy)]
pub(crate) struct Quantiser {
    pub usual: Step,
    /// For the first place of each block. It is finer where a flat area would show its error.
    pub low: Step,
}

impl Quantiser {
    pub fn new(step: u32, chroma_scale: u32, depth: u32, cell: &Cell) -> Self {
        let usual = if cell.is_chroma { step * chroma_scale / 16 } else { step };
        let level = 16 >> (depth - 8);
        let low =
            if cell.is_alpha { FINEST * level } else { (usual >> (depth - 8)).max(8 * level) };
        let [usual, low] = [usual, low.min(usual)].map(|own| {
            let whole = own.ilog2();
            let inverse = if step == EMPTY { 0 } else { ((1 << (13 + whole)) + own / 2) / own };
            Step { size: 4 * own as i32, inverse, shift: 9 + whole }
        });
        Self { usual, low }
    }
}
