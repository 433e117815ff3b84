//! Table look-ups by byte shuffles, for vectors of 64 bytes. Two shuffles look 64 lanes up among 256
//! entries, in less time than a gather takes for 16.

use fearless_simd::prelude::*;

use super::{SLOTS, SYMBOLS};

/// One byte of each entry of a table.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Plane([u8; SYMBOLS]);

/// Whether the shuffles are single instructions.
#[inline(always)]
pub(super) fn are_fast<S: Simd>() -> bool {
    S::u8s::LEN == 64
}

impl Plane {
    #[inline(always)]
    fn look_up<S: Simd>(&self, simd: S, indices: S::u8s) -> S::u8s {
        let (low, width) = (indices & 127, S::u8s::LEN);
        let [a, b, c, d] = [
            &self.0[..width],
            &self.0[width..2 * width],
            &self.0[2 * width..3 * width],
            &self.0[3 * width..4 * width],
        ];
        let first =
            S::u8s::from_slice(simd, a).concat_swizzle_dyn(S::u8s::from_slice(simd, b), low);
        let second =
            S::u8s::from_slice(simd, c).concat_swizzle_dyn(S::u8s::from_slice(simd, d), low);
        indices.bitcast::<S::i8s>().simd_lt(0).select(second, first)
    }
}

/// A table of 256 words.
pub(super) struct Planes([Plane; 4]);

impl Planes {
    pub fn new(entries: &[u32; SYMBOLS]) -> Self {
        Self(std::array::from_fn(|byte| Plane(entries.map(|entry| entry.to_le_bytes()[byte]))))
    }

    /// The entries for the first byte of each lane, then those for the second, and so on.
    #[inline(always)]
    pub fn look_up<S: Simd>(&self, simd: S, indices: S::u32s) -> [S::u32s; 4] {
        let ([a, b, c, d], indices) = (&self.0, indices.bitcast());
        let (even_low, odd_low) = transpose::<S>(
            a.look_up(simd, indices).bitcast(),
            b.look_up(simd, indices).bitcast(),
            8,
            0x00ff_00ff,
        );
        let (even_high, odd_high) = transpose::<S>(
            c.look_up(simd, indices).bitcast(),
            d.look_up(simd, indices).bitcast(),
            8,
            0x00ff_00ff,
        );
        let (first, third) = transpose::<S>(even_low, even_high, 16, 0xffff);
        let (second, fourth) = transpose::<S>(odd_low, odd_high, 16, 0xffff);
        [first, second, third, fourth]
    }
}

/// Swaps the high fields of `a` with the low fields of `b`.
#[inline(always)]
fn transpose<S: Simd>(a: S::u32s, b: S::u32s, bits: u32, low: u32) -> (S::u32s, S::u32s) {
    (a & low | b << bits & !low, a >> bits & low | b & !low)
}

/// The decoder's table of slots, without a look-up among 4,096. A slot's owner is that of the first of
/// its group of 16, plus the symbols that start after that and up to the slot.
pub(super) struct SlotPlanes {
    first_owners: Plane,
    /// A bit for each of the group's slots 1 to 8, and 9 to 15, at which a symbol starts.
    starts: [Plane; 2],
    /// For each symbol present, the entry that slot 0 would have.
    entries: Planes,
}

impl SlotPlanes {
    /// Takes each symbol's first slot, and that slot's entry.
    pub fn new(symbols: impl Iterator<Item = (u32, u32)>) -> Self {
        let (mut first_owners, mut starts, mut entries) =
            (Plane([0; SYMBOLS]), [Plane([0; SYMBOLS]); 2], [0; SYMBOLS]);
        for (owner, (start, entry)) in symbols.enumerate() {
            entries[owner] = entry.wrapping_sub(start << 20);
            let start = start as usize;
            first_owners.0[start.div_ceil(16)..].fill(owner as u8);
            if let Some(bit) = (start % 16).checked_sub(1) {
                starts[bit / 8].0[start / 16] |= 1 << (bit % 8);
            }
        }
        Self { first_owners, starts, entries: Planes::new(&entries) }
    }

    /// The entry of slot `state % SLOTS`, for four vectors of states.
    #[inline(always)]
    pub fn look_up<S: Simd>(&self, simd: S, [a, b, c, d]: [S::u32s; 4]) -> [S::u32s; 4] {
        const { assert!(SLOTS == 16 * SYMBOLS) };
        let (even, odd) = (a & 0xffff | c << 16, b & 0xffff | d << 16);
        let groups: S::u8s = (even >> 4 & 0x00ff_00ff | odd << 4 & 0xff00_ff00).bitcast();
        let places: S::u8s = (even & 0x000f_000f | odd << 8 & 0x0f00_0f00).bitcast();
        let mut owners = self.first_owners.look_up(simd, groups);
        for (half, starts) in self.starts.iter().enumerate() {
            let reached = S::u8s::from_slice(simd, &REACHED[half][..S::u8s::LEN])
                .swizzle_dyn_within_blocks(places);
            owners += (starts.look_up(simd, groups) & reached).count_ones();
        }
        let [w, x, y, z] = self.entries.look_up(simd, owners.bitcast());
        [w + (a << 20), x + (b << 20), y + (c << 20), z + (d << 20)]
    }
}

/// For each place in a group, the bits of `starts` that it has reached.
const REACHED: [[u8; 64]; 2] = {
    let (mut masks, mut lane) = ([[0; 64]; 2], 0);
    while lane < 64 {
        [masks[0][lane], masks[1][lane]] = ((1_u16 << (lane % 16)) - 1).to_le_bytes();
        lane += 1;
    }
    masks
};
