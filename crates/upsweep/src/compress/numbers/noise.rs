//! Floats of 64 bits that were round until arithmetic disturbed their last bits. `noise.wesl` is its twin.
//!
//! An `f32` picture that was resampled in `f64` is such a case. Its keys have no common divisor and few repeats, but
//! they have both once the low bits are rounded off. Those bits then go to the corrections.

use super::bits::Bits;

const LOW_BITS: u64 = 0xffff;
/// A key that is at most this far from a multiple of 2^16 counts as round. By chance, one in eight does.
const NEAR: u64 = 0x1000;
/// So many keys must be nearly round, but not exactly, that chance cannot explain it.
const FEWEST_DISTURBED: usize = 32;

/// Judges by the distinct keys of a sample of `f64`.
pub(super) fn has_noise<T: Bits>(distinct: &[T]) -> bool {
    let low_bits = distinct.iter().map(|key| key.wide() & LOW_BITS);
    let round = low_bits.filter(|low| (low + NEAR) & LOW_BITS < 2 * NEAR);
    4 * round.clone().count() >= 3 * distinct.len()
        && round.filter(|&low| low != 0).count() >= FEWEST_DISTURBED
}

/// Among noisy keys, the least that rounds as this one does. Mappings round down, so that one can stand for them all.
#[inline(always)]
pub(super) fn denoised<T: Bits>(key: T, is_noisy: bool) -> T {
    let half = T::of(LOW_BITS.div_ceil(2));
    match T::WIDTH == 64 && is_noisy {
        true => (key.max(half).minus(half) & T::of(!LOW_BITS)).plus(half),
        false => key,
    }
}
