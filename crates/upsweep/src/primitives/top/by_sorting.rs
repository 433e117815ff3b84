//! Finishes top K by sorts, where there are too many candidates for one workgroup.

use upsweep_gpu::plan::{Cover, Indirect, Length, Player, Program, Scratch, Span, Steps};

use super::kernels::{Blocks, SHAPE};
use super::tournament::Tournament;
use crate::Result;
use crate::primitives::sort::kernels::{Arguments, SortKernels};
use crate::runtime::kernels::Keys;
use crate::shaders::top_k::{list_candidates, write_top};
use crate::types::element::Kind;
use crate::types::order::Order;

/// How the lowest K radix keys are put in order.
#[derive(Debug)]
enum Ranking {
    Tournament(Tournament),
    Sort(Box<SortKernels>),
}

#[derive(Debug)]
pub(super) struct BySorting {
    list_candidates: list_candidates::Kernel,
    write_top: write_top::Kernel,
    ranking: Ranking,
    sort_blocks: SortKernels,
    indirect: Indirect,
    /// `best_of_blocks.wesl` writes how many blocks, chosen blocks and candidates the length makes.
    pub counts: Scratch,
    chosen_blocks: Scratch,
    indices: Scratch,
}

impl BySorting {
    pub fn new(
        gpu: &dyn Player,
        program: &Program,
        key_words: usize,
        top: usize,
        blocks: Blocks,
    ) -> Result<Self> {
        let words = Keys::plain(Kind::Unsigned, 1);
        let bits = blocks.per_row.next_power_of_two().ilog2().max(1).next_multiple_of(16);
        let by_block = Keys { order: Order { bits, ..words.order }, ..words };
        let (keys, items) = (Keys::plain(Kind::Unsigned, key_words), blocks.most_items());
        let ranking = match Tournament::new(gpu, keys, top, items)? {
            Some(tournament) => Ranking::Tournament(tournament),
            None => Ranking::Sort(Box::new(SortKernels::new(gpu, keys, 1, items)?)),
        };
        Ok(Self {
            list_candidates: program.compile()?,
            write_top: program.compile()?,
            ranking,
            sort_blocks: SortKernels::new(gpu, by_block, 0, blocks.chosen())?,
            indirect: Indirect::new(gpu)?,
            counts: Scratch::new(gpu, "counts", 3)?,
            chosen_blocks: Scratch::new(gpu, "blocks", blocks.per_row)?,
            indices: Scratch::new(gpu, "candidates", blocks.candidates())?,
        })
    }

    /// `radix_keys` starts with the best of each block, and has room for the candidates.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [keys, radix_keys]: [Span<'a>; 2],
        [sorted_keys, top_indices]: [Span<'a>; 2],
        blocks: Blocks,
        length: Length<'a>,
    ) {
        let (chosen_blocks, indices) = (self.chosen_blocks.span(), self.indices.span());
        let count = |word, bound| Length {
            bound,
            on_gpu: length.on_gpu.map(|_| self.counts.span().skip(word).take(1)),
        };
        let (all, chosen, candidates) =
            (count(0, blocks.per_row), count(1, blocks.chosen()), count(2, blocks.candidates()));

        // Choose the blocks with the best keys, and put those back in input order.
        let chosen_blocks = self.add_ranking(steps, [radix_keys, chosen_blocks], true, all);
        let blocks_alone = [chosen_blocks.take(chosen.bound), Span::default()];
        self.sort_blocks.add(steps, Arguments::in_place(blocks_alone, chosen));

        // Sort their keys, and write the first.
        let threads = Cover::tiles(SHAPE.workgroup as usize);
        let writers = threads.at_most(threads.groups(blocks.top));
        let [listing, writing] = self.indirect.cover(steps, candidates, [threads, writers]);
        let args = list_candidates::Args {
            keys,
            chosen_blocks,
            radix_keys,
            indices,
            length,
            block_len: blocks.len as u32,
            candidates: candidates.bound as u32,
        };
        steps.dispatch(&self.list_candidates, listing, args);
        let indices = self.add_ranking(steps, [radix_keys, indices], false, candidates);
        let args = write_top::Args {
            keys,
            indices,
            sorted_keys,
            top_indices,
            length,
            top: blocks.top as u32,
        };
        steps.dispatch(&self.write_top, writing, args);
    }

    /// Returns where the indices of the lowest keys are.
    fn add_ranking<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [keys, indices]: [Span<'a>; 2],
        makes_indices: bool,
        length: Length<'a>,
    ) -> Span<'a> {
        match &self.ranking {
            Ranking::Tournament(tournament) => {
                tournament.add(steps, keys, (!makes_indices).then_some(indices), length)
            }
            Ranking::Sort(sort) => {
                let arguments = Arguments::in_place([keys.take(length.bound), indices], length);
                sort.add(steps, Arguments { makes_indices, ..arguments });
                indices
            }
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        let ranking = match &self.ranking {
            Ranking::Tournament(tournament) => tournament.scratch_bytes(),
            Ranking::Sort(sort) => sort.scratch_bytes(),
        };
        ranking
            + self.sort_blocks.scratch_bytes()
            + self.indirect.bytes()
            + self.counts.bytes()
            + self.chosen_blocks.bytes()
            + self.indices.bytes()
    }
}
