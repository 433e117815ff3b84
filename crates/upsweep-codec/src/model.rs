//! What the entropy coder codes, and with which table. `contexts.wesl` is its twin.
//!
//! The tables are fixed, so that a packet needs nothing from any other. They follow the picture
//! through the contexts alone: tables fitted to each picture would save under 1%, before their own cost.

use upsweep::compress::ans::SLOTS;

use crate::tables::{ENDS, FIRST_TOKENS, SIZES, TOKENS, WEIGHTS};
use crate::{Tune, visual_tables};

/// The symbols of every table.
pub(crate) const SYMBOLS: usize = 16;

/// Each token's number of raw bits.
pub(crate) const RAW_BITS: [u8; SYMBOLS] = [0, 1, 1, 1, 2, 2, 3, 3, 5, 6, 7, 8, 9, 10, 11, 16];

/// Where each group of tables starts.
pub(crate) const FIRST_TOKEN_TABLES: usize = TOKENS.len();
/// Its one symbol has every slot, and so costs nothing. A lane with nothing to code uses it.
pub(crate) const IDLE_TABLE: usize = FIRST_TOKEN_TABLES + FIRST_TOKENS.len();
pub(crate) const END_TABLES: usize = IDLE_TABLE + 1;
pub(crate) const SIZE_TABLES: usize = END_TABLES + ENDS.len();
pub(crate) const ADAPTATION_TABLE: usize = SIZE_TABLES + SIZES.len();
pub(crate) const TABLES: usize = ADAPTATION_TABLE + 1;

/// What the blocks before a block of 8×8 tokens are to it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// It starts luma or alpha.
    First,
    /// It starts chroma, after the luma.
    FirstOfChroma,
    /// It starts another cell of chroma.
    LaterCell,
    /// Its neighbours in the picture.
    Neighbour,
    /// Other frequencies of the same transform.
    Sibling,
    FirstOfLossless,
    Lossless,
}

/// For each kind: its first table of ends, how many more it has, and log2 of the average end, in
/// eighths, from one to the next.
pub(crate) const END_GROUPS: [[i32; 3]; 7] =
    [[0, 0, 4], [1, 7, 4], [9, 7, 4], [17, 7, 4], [25, 15, 3], [41, 0, 4], [42, 7, 4]];

impl Kind {
    /// `block` counts within its cell. A neighbour may turn out to be a sibling.
    pub fn of(lossless: bool, is_chroma: bool, plane: usize, cell: usize, block: usize) -> Self {
        match (lossless, block) {
            (true, 0) => Self::FirstOfLossless,
            (true, _) => Self::Lossless,
            (false, 0) if !is_chroma => Self::First,
            (false, 0) if (plane, cell) == (1, 0) => Self::FirstOfChroma,
            (false, 0) => Self::LaterCell,
            (false, _) => Self::Neighbour,
        }
    }
}

/// The weights of a token's score, for each kind.
pub(crate) fn weights(tune: Tune) -> [[[i32; 7]; 3]; 7] {
    let own = |kind: usize| visual_tables::WEIGHTS.get(kind).filter(|_| tune == Tune::Visual);
    std::array::from_fn(|kind| *own(kind).unwrap_or(&WEIGHTS[kind]))
}

/// Each symbol's first slot, and its number of slots.
pub(crate) fn ranges(tune: Tune, table: usize) -> [(u32, u32); SYMBOLS] {
    let of_tune = |flat: &[[u16; SYMBOLS]], visual: &[[u16; SYMBOLS]], at: usize| {
        *visual.get(at).filter(|_| tune == Tune::Visual).unwrap_or(&flat[at])
    };
    let frequencies = match table {
        ..FIRST_TOKEN_TABLES => TOKENS[table],
        FIRST_TOKEN_TABLES..IDLE_TABLE => {
            of_tune(&FIRST_TOKENS, &visual_tables::FIRST_TOKENS, table - FIRST_TOKEN_TABLES)
        }
        IDLE_TABLE => std::array::from_fn(|symbol| if symbol == 0 { SLOTS as u16 } else { 0 }),
        END_TABLES..SIZE_TABLES => of_tune(&ENDS, &visual_tables::ENDS, table - END_TABLES),
        SIZE_TABLES..ADAPTATION_TABLE => SIZES[table - SIZE_TABLES],
        _ => visual_tables::ADAPTATIONS,
    };
    let mut end = 0;
    frequencies.map(u32::from).map(|frequency| {
        end += frequency;
        (end - frequency, frequency)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_fills_its_slots_and_can_code_what_may_come() {
        for (tune, table) in (0..TABLES).flat_map(|at| [(Tune::Psnr, at), (Tune::Visual, at)]) {
            let ranges = ranges(tune, table);
            assert_eq!(ranges[SYMBOLS - 1].0 + ranges[SYMBOLS - 1].1, SLOTS as u32);
            let possible = match table {
                IDLE_TABLE => 1,
                ADAPTATION_TABLE => 4,
                SIZE_TABLES.. => table - SIZE_TABLES + 2,
                _ => SYMBOLS,
            };
            assert!((0..SYMBOLS).all(|symbol| (ranges[symbol].1 > 0) == (symbol < possible)));
        }
    }

    /// Both devices work scores out in 16 bits.
    #[test]
    fn a_score_fits_16_bits() {
        let largest_terms = [2 * 15, 4 * 15, 120, 4 * 120, 15, 24, 1];
        for weights in [Tune::Psnr, Tune::Visual].map(weights).as_flattened().as_flattened() {
            let terms = largest_terms.into_iter().zip(weights);
            assert!(terms.map(|(term, weight)| term * weight.abs()).sum::<i32>() < 1 << 15);
        }
    }
}
