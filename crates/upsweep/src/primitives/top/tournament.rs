//! Finds the K lowest of many radix keys, where K is much less than a tile.

use upsweep_gpu::plan::{Length, Player, Scratch, Span, Steps};

use crate::Result;
use crate::primitives::sort::kernels::{tile_program, tile_shape};
use crate::runtime::kernels::Keys;
use crate::shaders::top_k::best_of_tiles;

/// Rounds in which each tile passes on its best K, until one tile is left.
#[derive(Debug)]
pub(super) struct Tournament {
    top: usize,
    tile: usize,
    kernel: best_of_tiles::Kernel,
    /// The keys and the indices of the winners. Rounds write to these two pairs in turn.
    winners: [[Scratch; 2]; 2],
}

impl Tournament {
    /// It is `None` if a round would not drop at least two thirds of the keys.
    pub fn new(gpu: &dyn Player, keys: Keys, top: usize, capacity: usize) -> Result<Option<Self>> {
        let shape = tile_shape(gpu.tuning().single_tile, keys);
        if top > shape.tile() / 3 {
            return Ok(None);
        }
        let len = capacity.div_ceil(shape.tile()) * top;
        let pair = || {
            Ok::<_, crate::Error>([
                Scratch::new(gpu, "winners", len * keys.words)?,
                Scratch::new(gpu, "winners", len)?,
            ])
        };
        let kernel = tile_program(gpu, shape, keys).compile()?;
        Ok(Some(Self { top, tile: shape.tile(), kernel, winners: [pair()?, pair()?] }))
    }

    /// Without `indices`, each key's index is its place. It returns where the winners' indices are.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        radix_keys: Span<'a>,
        indices: Option<Span<'a>>,
        length: Length<'a>,
    ) -> Span<'a> {
        let (mut from, mut len, mut round) =
            ([radix_keys, indices.unwrap_or_default()], length.bound, 0);
        loop {
            let (to, tiles) =
                (self.winners[round % 2].each_ref().map(Scratch::span), len.div_ceil(self.tile));
            let args = best_of_tiles::Args {
                radix_keys: from[0],
                indices: from[1],
                best_keys: to[0],
                best_indices: to[1],
                length,
                top: self.top as u32,
                round: round as u32,
                makes_indices: (indices.is_none() && round == 0).into(),
            };
            steps.dispatch(&self.kernel, tiles, args);
            if tiles <= 1 {
                return to[1];
            }
            (from, len, round) = (to, tiles * self.top, round + 1);
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.winners.as_flattened().iter().map(Scratch::bytes).sum()
    }
}
