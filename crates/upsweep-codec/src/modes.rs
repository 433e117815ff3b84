//! What an encoder weighs a tile's modes by. No decoder depends on it, except on [`screen_step`].

use crate::rate::{FINEST, LOSSLESS};
use crate::{Stream, Tune};

/// An edge that counts as evidence is at least so many levels of 8 bits high.
pub(crate) const SHARP_EDGE: i16 = 32;

/// A transform's cost is counted in quarters of a bit, with its error included. These are what a tile costs, and what
/// each unit of a token adds to [`level_cost`].
pub(crate) const TILE_COST: u32 = 60;
pub(crate) const TOKEN_COST: u32 = 6;
/// No screen tile would beat a transform of fewer bits.
pub(crate) const LEAST_RIVAL: u32 = 24;

/// A residual whose tokens add up to no more is dropped, since a tile's state alone costs over 20 bits.
pub(crate) const DROPPED_TOKENS: u32 = 6;

/// Repeated columns are found through a table of so many bits of their hashes.
pub(crate) const HASH_BITS: u32 = 11;
pub(crate) const HASH_FACTOR: u32 = 0x9e37_79b1;

/// The step that a tile is *settled* at, where its picture has changed since it was last coded.
pub(crate) const UNSETTLED: u32 = 0x1_0000;

/// What a level that is not 0 costs. The visual tune leaves few, and with them the ringing that shows most on text.
pub(crate) const fn level_cost(step: u32, tune: Tune) -> u32 {
    match (step, tune) {
        (LOSSLESS, _) => 9,
        (_, Tune::Psnr) => 20,
        (_, Tune::Visual) => 38,
    }
}

/// A screen tile's step in sixteenths of a level of 8 bits, for a packet's step.
fn flat_step(step: u32, tune: Tune) -> u32 {
    if tune == Tune::Visual { step * 5 / 16 } else { step }
}

/// The same in sixteenths of a sample's unit. At 16 a screen tile is lossless.
pub(crate) fn screen_step(stream: &Stream, step: u32, is_exact: bool) -> u32 {
    if is_exact {
        16
    } else {
        (flat_step(step, stream.tune()) << (stream.format().depth - 8)).max(16)
    }
}

/// The bits that a squared error is worth, both it and the step being for 8 bits.
pub(crate) fn bits_of_error(error: u32, step: u32) -> u32 {
    error * 10 / (step / 16).clamp(1, 4096).pow(2)
}

/// The sum of absolute errors, in levels of 8 bits, that a vector of a tile's own must save.
pub(crate) fn vector_cost(step: u32, tune: Tune) -> u32 {
    flat_step(step, tune) / 4
}

/// The step from which a capped inter stream codes what stands still without loss. A transform would cost more than
/// that does, and never quite get there.
pub(crate) fn exact_step(stream: &Stream) -> u32 {
    let two_levels = if stream.tune() == Tune::Visual { 128 } else { 32 };
    FINEST.max(two_levels >> (stream.format().depth - 8))
}
