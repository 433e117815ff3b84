//! A sequence of numbers, coded as tokens and raw bits. `section.wesl` is its twin.
//!
//! A token holds the sign, the bit length and the top bits of a number's distance from a centre. Its other bits go into
//! the same rANS state as they are, so a section needs no second sequence of bits, and no scan to find a place in one.
//! As with bytes, each lane of a stream codes whole words.

mod decode;
mod encode;

pub(super) use self::decode::decode;
pub(super) use self::encode::encode;
use super::bits::Bits;
use crate::compress::ans::{Counts, LANES, Table};

/// The token of a number that is too far from the centre for any other. All its bits are raw.
pub(crate) const ESCAPE: u32 = 254;
/// The token of the common value.
pub(crate) const COMMON: u32 = 255;
/// The most raw bits that a state takes at a time.
pub(crate) const CHUNK_BITS: u32 = 15;
pub(crate) const MOST_STREAMS: usize = 8;
/// With this, each number within 64 of the centre has a token of its own, which suits the codes of categories.
pub(super) const FINE_MANTISSA: u32 = 5;

/// A mantissa with which no number needs [`ESCAPE`].
pub(super) fn coarse_mantissa(width: u32) -> u32 {
    7 - width.ilog2()
}

/// What a section's tokens stand for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tokens<T> {
    pub centre: T,
    /// A value that may be frequent though far from the centre, such as 0 among floats. Unused if it is the centre.
    pub common: T,
    /// How many bits below a distance's top bit its token holds.
    pub mantissa: u32,
}

/// How many raw bits follow a token.
#[inline(always)]
fn raw_bits(token: u32, mantissa: u32, width: u32) -> u32 {
    match token {
        ESCAPE => width,
        COMMON => 0,
        _ => (token >> 1 >> mantissa).max(1) - 1,
    }
}

/// The numbers in a lane's word. A number of 64 bits has two words to itself.
const fn per_lane<T: Bits>() -> usize {
    4_usize.div_ceil(size_of::<T>())
}

/// The numbers that the lanes code from one word each.
pub(super) const fn row_len<T: Bits>() -> usize {
    LANES * per_lane::<T>()
}

/// The numbers in each stream but the last.
fn stream_len<T: Bits>(len: usize, streams: usize) -> usize {
    len.div_ceil(row_len::<T>()).div_ceil(streams) * row_len::<T>()
}

/// A count is stored in a byte, as a float with three bits of mantissa.
fn weight_of(count: u32) -> u8 {
    let shift = (count | 8).ilog2() - 3;
    (8 * shift + ((count + (1 << shift >> 1)) >> shift)) as u8
}

fn count_of(weight: u8) -> u32 {
    let shift = u32::from(weight / 8).max(1) - 1;
    (u32::from(weight) - 8 * shift) << shift
}

/// The weight of a whole block of bytes.
pub(crate) const MOST_WEIGHT: u8 = 120;

/// The frequencies for these weights, if they are valid.
fn table_of(weights: &[u8; 256]) -> Option<Table> {
    let counts: Counts = weights.map(|weight| count_of(weight.min(MOST_WEIGHT)));
    let is_valid = weights.iter().all(|&weight| weight <= MOST_WEIGHT)
        && weights.iter().filter(|&&weight| weight > 0).count() > 1
        && counts.iter().sum::<u32>() < 1 << 18;
    is_valid.then(|| Table::from_counts(&counts))
}
