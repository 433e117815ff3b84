//! The steps of each plane, and what the encoder weighs its choices by. `quantiser.wesl` is its twin.

use crate::geometry::{BLOCK_LEN, Cell};
use crate::rate::{EMPTY, FINEST};
use crate::visual_tables::QUANTISATION_MATRICES;
use crate::{Preset, Stream, Tune};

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

/// In luma, in chroma and in alpha, for each adaptation of a tile: a coefficient is its level times its step times
/// this. Texture hides errors, so a busy tile takes the later ones.
pub(crate) const GAINS: [[u8; 4]; 3] = [[4, 6, 8, 11], [4, 5, 6, 7], [4; 4]];

/// What the encoder multiplies by to take a gain off, in 8,192ths.
pub(crate) const fn inverse_gain(gain: u8) -> u32 {
    ((1 << 15) + gain as u32 / 2) / gain as u32
}

/// The mean deviation of a block's samples, in 128ths of a level of 8 bits, below which texture hides nothing.
pub(crate) const VISIBLE_TEXTURE: u32 = 7 * 128;

/// A visual step is this many times a flat one that gives about the same size.
pub(crate) const VISUAL_STEPS: u32 = 5;

/// In luma, in chroma and in alpha: the step of each place of a block, in 256ths.
pub(crate) fn matrices(stream: &Stream) -> [[u32; BLOCK_LEN]; 3] {
    if stream.tune() == Tune::Psnr {
        return [[256; BLOCK_LEN]; 3];
    }
    let [luma, chroma] = QUANTISATION_MATRICES[usize::from(stream.preset() == Preset::Best)];
    [luma.map(u32::from), chroma.map(u32::from), [256 / VISUAL_STEPS; BLOCK_LEN]]
}

/// What a matrix is multiplied by. A visual one spans 20 to 1, and its finest place could not get coarse enough within
/// the 16 bits of a packet's step, so large steps are stretched.
pub(crate) fn scale(step: u32, tune: Tune) -> u32 {
    step + if tune == Tune::Visual { (step * step) >> 12 } else { 0 }
}

/// The place of the matrix for frequency `x`, `y` of a transform with a side of 2^`log`.
#[inline(always)]
pub(crate) fn place_of_frequency(log: u32, x: usize, y: usize) -> usize {
    (y << 3 >> log) * 8 + (x << 3 >> log)
}

/// The same for a place of a block. Where that holds four 4×4 transforms, they share their steps.
#[inline(always)]
pub(crate) fn place_of_level(log: u32, place: usize) -> usize {
    if log == 2 { place & 0o66 } else { place }
}

#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub size: i32,
    /// A magnitude times this, shifted down, is in 64ths of the step.
    pub inverse: u32,
    pub shift: u32,
}

/// The steps of one plane.
pub(crate) struct Quantiser {
    pub places: [Step; BLOCK_LEN],
    /// For the first place of each block. It is finer where a flat area would show its error, and does not adapt.
    pub low: Step,
    pub gains: [u8; 4],
}

impl Quantiser {
    pub fn new(stream: &Stream, step: u32, cell: &Cell) -> Self {
        let class = usize::from(cell.is_chroma) + 2 * usize::from(cell.is_alpha);
        let sixteenths = if cell.is_chroma { stream.chroma_scale() } else { 16 };
        let scale = scale(step, stream.tune());
        let sizes = matrices(stream)[class]
            .map(|weight| ((scale * weight) >> 8).clamp(FINEST, EMPTY) * sixteenths / 16);
        let extra_bits = stream.format().depth - 8;
        let level = 16 >> extra_bits;
        let low =
            if cell.is_alpha { FINEST * level } else { (sizes[0] >> extra_bits).max(8 * level) };
        let with_inverse = |size: u32| {
            let whole = size.ilog2();
            let inverse = if step == EMPTY { 0 } else { ((1 << (13 + whole)) + size / 2) / size };
            Step { size: size as i32, inverse, shift: 9 + whole }
        };
        Self {
            places: sizes.map(with_inverse),
            low: with_inverse(low.min(sizes[0])),
            gains: GAINS[class],
        }
    }
}
