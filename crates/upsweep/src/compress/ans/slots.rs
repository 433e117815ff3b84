//! The decoder's table, which finds the symbol that owns a state's slot.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::planes::{SlotPlanes, are_fast};
use super::table::Table;
use super::{LANES, MOST_VECTORS, PRECISION, SLOTS};
use crate::runtime::cpu::Cpu;

/// For each slot: its symbol, from bit 8 the symbol's frequency, and from bit 20 the slot's place among
/// the symbol's.
pub(crate) struct Slots {
    entries: Box<[u32]>,
    planes: SlotPlanes,
}

impl Slots {
    /// It fills only the form of the table that the CPU's vectors use.
    pub fn new(cpu: Cpu, table: &Table) -> Self {
        let firsts = table
            .ranges()
            .map(|(symbol, start, frequency)| (start, frequency << 8 | symbol as u32));
        if dispatch!(cpu.level, simd => has_fast_shuffles(simd)) {
            return Self { planes: SlotPlanes::new(firsts), entries: Box::default() };
        }
        let mut entries = Vec::with_capacity(SLOTS);
        firsts.for_each(|(_, first)| {
            entries.extend((0..first >> 8).map(|place| place << 20 | first))
        });
        Self { planes: SlotPlanes::new(std::iter::empty()), entries: entries.into() }
    }

    /// The entry of each state's slot, for `N` streams.
    #[inline(always)]
    pub fn look_up<S: Simd, const N: usize>(
        &self,
        simd: S,
        states: &[[S::u32s; MOST_VECTORS]; N],
    ) -> [[S::u32s; MOST_VECTORS]; N] {
        let mut found = [[S::u32s::splat(simd, 0); MOST_VECTORS]; N];
        if are_fast::<S>() {
            for pair in 0..N.div_ceil(2) {
                let (one, other) = (2 * pair, (2 * pair + 1).min(N - 1));
                let four = [states[one][0], states[one][1], states[other][0], states[other][1]];
                [found[one][0], found[one][1], found[other][0], found[other][1]] =
                    self.planes.look_up(simd, four);
            }
            return found;
        }
        let entries = &self.entries[..SLOTS];
        for stream in 0..N {
            for vector in 0..LANES / S::u32s::LEN {
                // Gathers are no faster than this, and on many machines slower.
                let state = states[stream][vector];
                found[stream][vector] =
                    S::u32s::from_fn(simd, |lane| entries[state[lane] as usize % SLOTS]);
            }
        }
        found
    }
}

fn has_fast_shuffles<S: Simd>(_: S) -> bool {
    are_fast::<S>()
}

/// The states without the symbols of these entries.
#[inline(always)]
pub(crate) fn pop_slot<S: Simd>(state: S::u32s, entry: S::u32s) -> S::u32s {
    (entry >> 8 & (SLOTS as u32 - 1)) * (state >> PRECISION) + (entry >> 20)
}
