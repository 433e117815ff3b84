use upsweep_gpu::plan::{Cover, Indirect, Length, Player, Scratch, Shape, Span, Steps};

use super::block_len;
use super::by_sorting::BySorting;
use crate::runtime::kernels::{Keys, program};
use crate::shaders::top_k::{best_of_blocks, radix_select};
use crate::{Error, Result};

pub(super) const SHAPE: Shape = Shape::new(256, 4);
/// The most keys that the radix select finds in a row.
pub(super) const MAX_SELECTED: usize = radix_select::MAX_TOP as usize;

/// How a row is cut into blocks, and how many keys are wanted from it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Blocks {
    /// The keys in a block.
    pub len: usize,
    pub per_row: usize,
    pub top: usize,
}

impl Blocks {
    fn new(len: usize, row_len: usize, top: usize) -> Self {
        Self { len, per_row: row_len.div_ceil(len), top: top.min(row_len) }
    }

    pub fn chosen(self) -> usize {
        self.top.min(self.per_row)
    }

    /// The keys of the chosen blocks.
    pub fn candidates(self) -> usize {
        self.chosen() * self.len
    }

    /// The most that is selected from at once.
    pub fn most_items(self) -> usize {
        self.per_row.max(self.candidates())
    }
}

#[derive(Debug)]
enum Finish {
    RadixSelect(radix_select::Kernel),
    BySorting(Box<BySorting>),
}

#[derive(Debug)]
pub struct TopKernels {
    top: usize,
    /// Without it, all keys are one row.
    pub row_len: Option<usize>,
    block_len: usize,
    key_words: usize,
    best_of_blocks: best_of_blocks::Kernel,
    finish: Finish,
    indirect: Indirect,
    radix_keys: Scratch,
}

impl TopKernels {
    pub fn new(
        gpu: &dyn Player,
        keys: Keys,
        top: usize,
        row_len: Option<usize>,
        capacity: usize,
    ) -> Result<Self> {
        let selects = Self::selects(gpu, top.min(capacity), row_len, capacity);
        Self::with(gpu, keys, (top, row_len), capacity, selects)
    }

    /// Whether a radix select is the way to finish. Many rows keep many workgroups busy. A single row is left to one
    /// only if it has few items.
    pub fn selects(gpu: &dyn Player, top: usize, row_len: Option<usize>, capacity: usize) -> bool {
        let items = Blocks::new(block_len(capacity, top), capacity, top).most_items();
        row_len.is_some() || (top <= MAX_SELECTED && items <= gpu.tuning().top_k_len as usize)
    }

    pub fn with(
        gpu: &dyn Player,
        keys: Keys,
        (top, row_len): (usize, Option<usize>),
        capacity: usize,
        selects: bool,
    ) -> Result<Self> {
        let longest = row_len.unwrap_or(capacity).min(capacity);
        let blocks = Blocks::new(block_len(longest, top), longest, top);
        if selects && blocks.top > MAX_SELECTED {
            let reason = format!("a plan finds at most {MAX_SELECTED} keys in each row, not {top}");
            return Err(Error::invalid("top", reason));
        }

        let (tuning, utility) = (gpu.tuning(), program(gpu, SHAPE).with(keys.constants()));
        let (finish, items) = if selects {
            let kernel = program(gpu, tuning.top_k).with(keys.constants()).compile()?;
            (Finish::RadixSelect(kernel), capacity / longest.max(1) * blocks.per_row)
        } else {
            let sorts = BySorting::new(gpu, &utility, keys.words, top, blocks)?;
            (Finish::BySorting(Box::new(sorts)), blocks.most_items())
        };
        Ok(Self {
            top,
            row_len,
            block_len: blocks.len,
            key_words: keys.words,
            best_of_blocks: utility.compile()?,
            finish,
            indirect: Indirect::new(gpu)?,
            radix_keys: Scratch::new(gpu, "radix keys", items * keys.words)?,
        })
    }

    /// How many keys are found among `len`, which must be whole rows.
    pub fn output_len(&self, len: usize) -> usize {
        self.row_len.map_or(self.top.min(len), |row_len| len / row_len * self.top.min(row_len))
    }

    /// The length's bound must be whole rows.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        keys: Span<'a>,
        outputs: [Span<'a>; 2],
        length: Length<'a>,
    ) {
        if length.bound == 0 {
            return;
        }
        let row_len = self.row_len.unwrap_or(length.bound);
        let (rows, blocks) =
            (length.bound / row_len, Blocks::new(self.block_len, row_len, self.top));
        let radix_keys = self.radix_keys.span().reinterpret(4 * self.key_words);

        let threads = SHAPE.workgroup as usize;
        // A short input needs more threads to keep its loads in flight.
        let words_per_thread = if length.bound <= 1 << 20 { 16 } else { 64 };
        let sharing = (blocks.len * self.key_words / words_per_thread).clamp(1, threads);
        // The product would overflow the 32 bits that a browser has.
        let keys_per_group =
            (row_len as u64 * threads as u64 / (blocks.per_row * sharing) as u64).max(1) as usize;
        // Where there are several rows, a length on the GPU is rounded up to a whole one.
        let reading = Cover::tiles(keys_per_group)
            .plus(if rows > 1 { row_len } else { 0 })
            .at_most((rows * blocks.per_row * sharing).div_ceil(threads));
        let [reading, each_row] =
            self.indirect.cover(steps, length, [reading, Cover::tiles(row_len)]);

        let mut args = best_of_blocks::Args {
            input: keys,
            radix_keys,
            length,
            row_len: row_len as u32,
            block_len: blocks.len as u32,
            blocks_per_row: blocks.per_row as u32,
            blocks: (rows * blocks.per_row) as u32,
            threads_per_block: sharing as u32,
            top: blocks.top as u32,
            ..Default::default()
        };
        match &self.finish {
            Finish::RadixSelect(kernel) => {
                steps.dispatch(&self.best_of_blocks, reading, args);
                let args = radix_select::Args {
                    keys,
                    radix_keys,
                    sorted_keys: outputs[0],
                    top_indices: outputs[1],
                    length,
                    row_len: args.row_len,
                    block_bits: blocks.len.ilog2(),
                    blocks_per_row: args.blocks_per_row,
                    top: args.top,
                };
                steps.dispatch(kernel, each_row, args);
            }
            Finish::BySorting(sorts) => {
                args.counts = sorts.counts.span();
                steps.dispatch(&self.best_of_blocks, reading, args);
                sorts.add(steps, [keys, radix_keys], outputs, blocks, length);
            }
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        let sorts = match &self.finish {
            Finish::RadixSelect(_) => 0,
            Finish::BySorting(sorts) => sorts.scratch_bytes(),
        };
        sorts + self.indirect.bytes() + self.radix_keys.bytes()
    }
}
