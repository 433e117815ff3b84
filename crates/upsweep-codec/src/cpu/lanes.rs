//! One 16-bit value of each tile of a packet, and the vector arithmetic that instruction sets lack for such.

use fearless_simd::prelude::*;
use fearless_simd::u8x16;
use upsweep::compress::ans::LANES;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Lanes(pub [i16; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0; LANES]);

    /// The vector that starts at `lane`.
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, lane: usize) -> S::i16s {
        S::i16s::from_slice(simd, &self.0[lane..][..S::i16s::LEN])
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, lane: usize, vector: S::i16s) {
        vector.store_slice(&mut self.0[lane..][..S::i16s::LEN]);
    }

    /// Replaces one [`half`] of a vector. Values wrap.
    #[inline(always)]
    pub fn set_half<S: Simd>(&mut self, simd: S, lane: usize, which: usize, values: S::i32s) {
        self.set_half_where(simd, lane, which, S::mask32s::splat(simd, true), values);
    }

    #[inline(always)]
    pub fn set_half_where<S: Simd>(
        &mut self,
        simd: S,
        lane: usize,
        which: usize,
        mask: S::mask32s,
        values: S::i32s,
    ) {
        let (old, shift) = (self.get(simd, lane).bitcast::<S::i32s>(), 16 * which as u32);
        let taken = mask.to_vector() & 0xffff << shift;
        self.set::<S>(lane, (old & !taken | values << shift & taken).bitcast());
    }
}

/// The first lane of each vector.
#[inline(always)]
pub(super) fn vectors<S: Simd>() -> impl DoubleEndedIterator<Item = usize> {
    (0..LANES / S::i16s::LEN).map(|vector| vector * S::i16s::LEN)
}

/// The low `bits` of each lane, as a signed number.
#[inline(always)]
pub(super) fn wrapped<S: Simd>(values: S::i16s, bits: u32) -> S::i16s {
    values << (16 - bits) >> (16 - bits)
}

/// Every other lane, in 32 bits. Unlike the first or last lanes, these take no shuffle.
#[inline(always)]
pub(super) fn half<S: Simd>(values: S::i16s, which: usize) -> S::i32s {
    values.bitcast::<S::i32s>() << (16 - 16 * which as u32) >> 16
}

/// Each vector that has one of the first `count` lanes, with each [`half`] of it.
#[inline(always)]
pub(super) fn halves<S: Simd>(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..2 * count.div_ceil(S::i16s::LEN)).map(|at| (at / 2 * S::i16s::LEN, at % 2))
}

/// Undoes [`half`]. Values wrap.
#[inline(always)]
pub(super) fn joined<S: Simd>([low, high]: [S::i32s; 2]) -> S::i16s {
    (low & 0xffff | high << 16).bitcast()
}

/// Each lane by its own count, of at most 16.
#[inline(always)]
pub(super) fn shifted_up<S: Simd>(values: S::u16s, counts: S::i16s) -> S::u16s {
    let (pairs, counts) = (values.bitcast::<S::u32s>(), counts.bitcast::<S::u32s>());
    (pairs << (counts & 31) & 0xffff | (pairs & !0xffff) << (counts >> 16)).bitcast()
}

/// Each lane by its own count, of at most 16.
#[inline(always)]
pub(super) fn shifted_down<S: Simd>(values: S::u16s, counts: S::i16s) -> S::u16s {
    let (pairs, counts) = (values.bitcast::<S::u32s>(), counts.bitcast::<S::u32s>());
    ((pairs & 0xffff) >> (counts & 31) | pairs >> (counts >> 16) & !0xffff).bitcast()
}

/// The entry of each index below 16. The first entry must be 0, since each lane's high byte takes it.
#[inline(always)]
pub(super) fn entries<S: Simd>(simd: S, table: [u8; 16], indices: S::i16s) -> S::i16s {
    let table = S::u8s::block_splat(u8x16::from_slice(simd, &table));
    table.swizzle_dyn_within_blocks(indices.bitcast::<S::u8s>()).bitcast()
}
