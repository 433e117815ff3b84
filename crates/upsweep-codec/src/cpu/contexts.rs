//! Which table each symbol takes. Reading and writing share it. `contexts.wesl` is its twin.

use std::sync::OnceLock;

use fearless_simd::prelude::*;
use upsweep::compress::ans::step::range;

use super::lanes::{Lanes, vectors};
use crate::Tune;
use crate::geometry::Cell;
use crate::model::{
    END_GROUPS, END_TABLES, FIRST_TOKEN_TABLES, IDLE_TABLE, Kind, SIZE_TABLES, SYMBOLS, TABLES,
    ranges, weights,
};

/// Tables are padded to this many, so that a mask makes any number one of them.
pub(super) const PADDED_TABLES: usize = TABLES.next_power_of_two();

/// Where a range has room for its symbol.
pub(super) const SYMBOL_SHIFT: u32 = 12;

/// The slots of each symbol of each table, with the symbol.
pub(super) type Ranges = [u32; PADDED_TABLES * SYMBOLS];

pub(super) fn ranges_of(tune: Tune) -> &'static Ranges {
    static RANGES: [OnceLock<Ranges>; 2] = [const { OnceLock::new() }; 2];
    RANGES[tune as usize].get_or_init(|| {
        std::array::from_fn(|at| {
            let (start, frequency) = ranges(tune, (at / SYMBOLS).min(TABLES - 1))[at % SYMBOLS];
            range(start, frequency) | ((at % SYMBOLS) as u32) << SYMBOL_SHIFT
        })
    })
}

/// A block with a border of zeros: two rows above it and one below, two columns before it and one after.
type Bordered = [Lanes; 11 * 11];

#[inline(always)]
fn bordered(place: usize) -> usize {
    (place / 8 + 2) * 11 + place % 8 + 2
}

pub(super) struct Contexts {
    weights_of_kinds: [[[i32; 7]; 3]; 7],
    tokens: Bordered,
    /// Of the tokens and the ends of the blocks before, in eighths.
    averages: Bordered,
    average_end: Lanes,
    weights: [[Lanes; 7]; 3],
    kind: Kind,
    /// How many diagonals of each lane's block hold tokens, and the most of any.
    ends: Lanes,
    pub last_end: usize,
}

/// The table of a block's size, where it has one.
#[inline(always)]
pub(super) fn size_table(cell: &Cell, block: usize) -> i16 {
    (SIZE_TABLES as u32 + (block.trailing_zeros() / 2).min(cell.side_log - 3)) as i16
}

/// The lanes in which a block is part of the transform of the block before, whose size is `log`.
#[inline(always)]
pub(super) fn continues<S: Simd>(log: S::i16s, block: usize) -> S::mask16s {
    log.simd_gt((block.trailing_zeros() / 2 + 3) as i16)
}

impl Contexts {
    pub fn new(tune: Tune) -> Box<Self> {
        let (blank, zero) = ([Lanes::ZERO; 11 * 11], Lanes::ZERO);
        Box::new(Self {
            weights_of_kinds: weights(tune),
            tokens: blank,
            averages: blank,
            average_end: zero,
            weights: [[zero; 7]; 3],
            kind: Kind::First,
            ends: zero,
            last_end: 0,
        })
    }

    /// Starts a block, and gives the table of its end.
    #[inline(always)]
    pub fn open<S: Simd>(&mut self, simd: S, kind: Kind, siblings: Lanes) -> Lanes {
        self.kind = kind;
        let mut tables = Lanes::ZERO;
        for lane in vectors::<S>() {
            let is_sibling = siblings.get(simd, lane).simd_ne(0);
            let pairs = self.weights_of_kinds[kind as usize]
                .as_flattened()
                .iter()
                .zip(self.weights_of_kinds[Kind::Sibling as usize].as_flattened());
            for (weight, (&own, &sibling)) in self.weights.as_flattened_mut().iter_mut().zip(pairs)
            {
                weight.set::<S>(
                    lane,
                    is_sibling.select(
                        S::i16s::splat(simd, sibling as i16),
                        S::i16s::splat(simd, own as i16),
                    ),
                );
            }
            let average = self.average_end.get(simd, lane);
            tables.set::<S>(
                lane,
                is_sibling
                    .select(end_table::<S>(Kind::Sibling, average), end_table::<S>(kind, average)),
            );
        }
        tables
    }

    #[inline(always)]
    pub fn set_ends(&mut self, ends: Lanes) {
        self.ends = ends;
        self.last_end = ends.0.iter().fold(0, |last, &end| last.max(end)) as usize;
    }

    /// The table of the token at `place`, whose diagonal is before [`Contexts::last_end`].
    #[inline(always)]
    pub fn table<S: Simd>(&self, simd: S, place: usize, lane: usize) -> S::i16s {
        let (at, diagonal) = (bordered(place % 64), (place / 8 + place % 8) as i16);
        let edge = if place == 0 {
            0
        } else if place < 8 || place.is_multiple_of(8) {
            1
        } else {
            2
        };
        let (tokens, averages, zero) = (&self.tokens, &self.averages, S::i16s::splat(simd, 0));
        let left = self.ends.get(simd, lane) - diagonal;
        let share = const { [24, 12, 8, 6, 4, 4, 3, 3] }[diagonal.min(14 - diagonal) as usize % 8];
        let terms = [
            tokens[at - 1].get(simd, lane) + tokens[at - 11].get(simd, lane),
            tokens[at - 2].get(simd, lane)
                + tokens[at - 22].get(simd, lane)
                + tokens[at - 12].get(simd, lane)
                + tokens[at - 10].get(simd, lane),
            averages[at].get(simd, lane),
            averages[at - 1].get(simd, lane)
                + averages[at + 1].get(simd, lane)
                + averages[at - 11].get(simd, lane)
                + averages[at + 11].get(simd, lane),
            left,
            left.simd_eq(1).select(S::i16s::splat(simd, share), zero),
        ];
        let mut score = self.weights[edge][6].get(simd, lane);
        for (term, weight) in terms.into_iter().zip(&self.weights[edge]) {
            score += term * weight.get(simd, lane);
        }
        let score = score.max(0);
        let table = match place {
            0 => (score >> 10).min(15) + FIRST_TOKEN_TABLES as i16,
            _ => (score >> 6)
                .min((score >> 8) + 12)
                .min((score >> 9) + 20)
                .min(FIRST_TOKEN_TABLES as i16 - 1),
        };
        left.simd_gt(0).select(table, S::i16s::splat(simd, IDLE_TABLE as i16))
    }

    #[inline(always)]
    pub fn token(&mut self, place: usize) -> &mut Lanes {
        &mut self.tokens[bordered(place % 64)]
    }

    /// Ends a block. The first of a cell starts the averages anew.
    #[inline(always)]
    pub fn close<S: Simd>(&mut self, simd: S) {
        let is_first = !matches!(self.kind, Kind::Neighbour | Kind::Lossless);
        for lane in vectors::<S>() {
            for at in (0..64).map(bordered) {
                let average = blend::<S>(
                    is_first,
                    self.averages[at].get(simd, lane),
                    self.tokens[at].get(simd, lane),
                );
                self.averages[at].set::<S>(lane, average);
            }
            let average =
                blend::<S>(is_first, self.average_end.get(simd, lane), self.ends.get(simd, lane));
            self.average_end.set::<S>(lane, average);
        }
    }
}

#[inline(always)]
fn end_table<S: Simd>(kind: Kind, average: S::i16s) -> S::i16s {
    let [first, more, shift] = END_GROUPS[kind as usize].map(|number| number as i16);
    ((average + (1 << (shift - 1))) >> shift as u32).min(more) + (END_TABLES as i16 + first)
}

#[inline(always)]
fn blend<S: Simd>(is_first: bool, average: S::i16s, value: S::i16s) -> S::i16s {
    if is_first { value << 3 } else { ((average * 5 + 4) >> 3) + value * 3 }
}
