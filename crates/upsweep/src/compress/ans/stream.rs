//! A stream as it is stored: its states, and then its 16-bit words.

use fearless_simd::prelude::*;

use super::{LANES, LOWEST_STATE, MOST_VECTORS};
use crate::runtime::cpu::Cpu;

/// Padding on both sides of a stream's words, for all that can be read between two calls of [`Stream::check_end`].
const MARGIN: usize = 6 * LANES;

/// `words` hold 16 bits each.
pub(crate) fn write_stream(states: &[u32; LANES], words: &[u32], output: &mut Vec<u8>) {
    output.extend(states.map(u32::to_le_bytes).as_flattened());
    output.extend(words.iter().flat_map(|&word| (word as u16).to_le_bytes()));
    output.resize(output.len().next_multiple_of(4), 0);
}

/// A stream that is being decoded.
#[derive(Default)]
pub(crate) struct Stream {
    states: [u32; LANES],
    /// Widened, between margins.
    words: Vec<u32>,
    /// Where the words that are not yet taken end.
    end: usize,
}

impl Stream {
    /// Takes a stream of so many words off the front of `payload`, if a valid one is there.
    pub fn read(&mut self, cpu: Cpu, payload: &mut &[u8], words: usize) -> Option<()> {
        let states = payload.split_off(..4 * LANES)?.as_chunks().0;
        self.states = std::array::from_fn(|lane| u32::from_le_bytes(states[lane]));
        let stored =
            &payload.split_off(..words.div_ceil(2).checked_mul(4)?)?.as_chunks().0[..words];
        self.words.resize(self.words.len().max(words + 2 * MARGIN), 0);
        self.end = MARGIN + words;
        cpu.vectorized(
            #[inline(always)]
            || {
                for (wide, &word) in self.words[MARGIN..].iter_mut().zip(stored) {
                    *wide = u16::from_le_bytes(word).into();
                }
            },
        );
        self.states.iter().all(|state| (LOWEST_STATE..1 << 31).contains(state)).then_some(())
    }

    pub fn words(&self) -> &[u32] {
        &self.words
    }

    /// The states, and the end in [`Stream::words`], for a loop to keep in registers.
    #[inline(always)]
    pub fn position<S: Simd>(&self, simd: S) -> ([S::u32s; MOST_VECTORS], usize) {
        let mut states = [S::u32s::splat(simd, 0); MOST_VECTORS];
        for (state, lanes) in states.iter_mut().zip(self.states.chunks_exact(S::u32s::LEN)) {
            *state = S::u32s::from_slice(simd, lanes);
        }
        (states, self.end)
    }

    #[inline(always)]
    pub fn move_to<S: Simd>(&mut self, states: &[S::u32s; MOST_VECTORS], end: usize) {
        for (state, lanes) in states.iter().zip(self.states.chunks_exact_mut(S::u32s::LEN)) {
            state.store_slice(lanes);
        }
        self.end = end;
    }

    /// Gives `None` if more words have been taken than there were.
    #[inline(always)]
    pub fn check_end(end: usize) -> Option<()> {
        (end >= MARGIN).then_some(())
    }

    /// Whether every state is where the encoder began, with no word left over.
    pub fn is_finished(&self) -> bool {
        self.end == MARGIN && self.states == [LOWEST_STATE; LANES]
    }
}
