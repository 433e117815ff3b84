use upsweep_gpu::plan::{Length, Player, Scratch, Shape, Span, Steps};

use super::block_len;
use crate::Result;
use crate::primitives::sort::kernels::{Arguments, SortKernels};
use crate::runtime::kernels::{Keys, program};
use crate::shaders::top_k::{best_of_blocks, list_candidates, write_top};
use crate::types::element::Kind;
use crate::types::order::Order;

const SHAPE: Shape = Shape::new(256, 4);
/// The words of a block for each thread that shares it.
const WORDS_PER_THREAD: usize = 64;

#[derive(Debug)]
pub(crate) struct TopKernels {
    pub top: usize,
    block_len: usize,
    key_words: usize,
    best_of_blocks: best_of_blocks::Kernel,
    list_candidates: list_candidates::Kernel,
    write_top: write_top::Kernel,
    sort_keys: SortKernels,
    sort_blocks: SortKernels,
    radix_keys: Scratch,
    chosen_blocks: Scratch,
    indices: Scratch,
}

impl TopKernels {
    pub fn new(gpu: &dyn Player, keys: Keys, top: usize, capacity: usize) -> Result<Self> {
        let (block_len, program) =
            (block_len(capacity, top), program(gpu, SHAPE).with(keys.constants()));
        let blocks = capacity.div_ceil(block_len);
        let (chosen, words) = (top.min(blocks), Keys::plain(Kind::Unsigned, 1));
        let most = blocks.max(chosen * block_len);
        let by_block = Order {
            bits: blocks.next_power_of_two().ilog2().max(1).next_multiple_of(16),
            ..words.order
        };
        Ok(Self {
            top,
            block_len,
            key_words: keys.words,
            best_of_blocks: program.compile()?,
            list_candidates: program.compile()?,
            write_top: program.compile()?,
            sort_keys: SortKernels::new(gpu, Keys::plain(Kind::Unsigned, keys.words), 1, most)?,
            sort_blocks: SortKernels::for_len(gpu, Keys { order: by_block, ..words }, 0, chosen)?,
            radix_keys: Scratch::new(gpu, "radix keys", most * keys.words)?,
            chosen_blocks: Scratch::new(gpu, "blocks", blocks)?,
            indices: Scratch::new(gpu, "candidates", chosen * block_len)?,
        })
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        keys: Span<'a>,
        [top_keys, top_indices]: [Span<'a>; 2],
        length: Length<'a>,
    ) {
        let (threads, block_len) = (SHAPE.workgroup as usize, self.block_len as u32);
        let radix_keys = self.radix_keys.span().reinterpret(4 * self.key_words);
        let (chosen_blocks, indices) = (self.chosen_blocks.span(), self.indices.span());

        // Choose the blocks with the best keys, and put those back in input order.
        let blocks = length.bound.div_ceil(self.block_len);
        let (chosen, sharing) = (
            self.top.min(blocks),
            (self.block_len * self.key_words / WORDS_PER_THREAD).clamp(1, threads),
        );
        let args = best_of_blocks::Args {
            input: keys,
            radix_keys,
            length,
            block_len,
            blocks: blocks as u32,
            threads_per_block: sharing as u32,
        };
        steps.dispatch(&self.best_of_blocks, (blocks * sharing).div_ceil(threads), args);
        let of_blocks =
            Arguments::in_place([radix_keys.take(blocks), chosen_blocks], Length::exactly(blocks));
        self.sort_keys.add(steps, Arguments { makes_indices: true, ..of_blocks });
        let blocks_alone = [chosen_blocks.take(chosen), Span::default()];
        self.sort_blocks.add(steps, Arguments::in_place(blocks_alone, Length::exactly(chosen)));

        // Sort their keys, and write the first.
        let (count, top) = (chosen * self.block_len, self.top.min(length.bound));
        let candidates = count as u32;
        let args = list_candidates::Args {
            keys,
            chosen_blocks,
            radix_keys,
            indices,
            length,
            block_len,
            candidates,
        };
        steps.dispatch(&self.list_candidates, count.div_ceil(threads), args);
        self.sort_keys.add(
            steps,
            Arguments::in_place([radix_keys.take(count), indices], Length::exactly(count)),
        );
        let args =
            write_top::Args { keys, indices, top_keys, top_indices, length, top: top as u32 };
        steps.dispatch(&self.write_top, top.div_ceil(threads), args);
    }

    pub fn scratch_bytes(&self) -> u64 {
        let sorts = self.sort_keys.scratch_bytes() + self.sort_blocks.scratch_bytes();
        sorts + self.radix_keys.bytes() + self.chosen_blocks.bytes() + self.indices.bytes()
    }
}
