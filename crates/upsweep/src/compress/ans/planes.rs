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
        let (first, second) = (self.in_half(simd, 0, indices), self.in_half(simd, 1, indices));
        indices.bitcast::<S::i8s>().simd_lt(0).select(second, first)
    }

    #[inline(always)]
    fn in_half<S: Simd>(&self, simd: S, half: usize, indices: S::u8s) -> S::u8s {
        let (low, high) = self.0[half * SYMBOLS / 2..][..2 * S::u8s::LEN].split_at(S::u8s::LEN);
        S::u8s::from_slice(simd, low)
            .concat_swizzle_dyn(S::u8s::from_slice(simd, high), indices & 127)
    }
}

/// A table of 256 words.
pub(super) struct Planes {
    planes: [Plane; 4],
    /// Whether the second half is unused, which saves half the shuffles.
    is_short: bool,
}

impl Planes {
    /// Entries that are never looked up are 0.
    pub fn new(entries: &[u32; SYMBOLS]) -> Self {
        let plane = |byte| Plane(entries.map(|entry| entry.to_le_bytes()[byte]));
        let is_short = entries[SYMBOLS / 2..].iter().all(|&entry| entry == 0);
        Self { planes: std::array::from_fn(plane), is_short }
    }

    /// The entries for the first byte of each lane, then those for the second, and so on.
    #[inline(always)]
    pub fn look_up<S: Simd>(&self, simd: S, indices: S::u32s) -> [S::u32s; 4] {
        let mut bytes = [indices; 4];
        for (bytes, plane) in bytes.iter_mut().zip(&self.planes) {
            *bytes = match self.is_short {
                true => plane.in_half(simd, 0, indices.bitcast()).bitcast(),
                false => plane.look_up(simd, indices.bitcast()).bitcast(),
            };
        }
        let (even_low, odd_low) = transpose::<S>(bytes[0], bytes[1], 8, 0x00ff_00ff);
        let (even_high, odd_high) = transpose::<S>(bytes[2], bytes[3], 8, 0x00ff_00ff);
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
