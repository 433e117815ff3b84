//! Tiled run lengths over packed elements of 1, 2 or 4 bytes.

use upsweep_gpu::plan::{Cover, Indirect, Length, Player, Span, Steps, TileState};
use upsweep_gpu::shaders::util::input_bytes;

use crate::Result;
use crate::primitives::rle::kernels::BLOCK_DECODE;
use crate::runtime::kernels::{program, tile_count};
use crate::shaders::tiled_rle::{decode, encode, sizes};

/// About as many values as one workgroup decodes.
const GROUP_LEN: usize = 16 << 10;

#[derive(Debug)]
pub(crate) struct EncodeKernels {
    pub block_size: usize,
    tile: usize,
    sizes_per_group: usize,
    pub tile_state: TileState,
    encode: encode::Kernel,
    sizes: sizes::Kernel,
}

impl EncodeKernels {
    pub fn new(
        gpu: &dyn Player,
        item_bytes: usize,
        block_size: usize,
        capacity: usize,
    ) -> Result<Self> {
        let (shape, utility) = (gpu.tuning().rle_encode, gpu.tuning().utility);
        let encode = program(gpu, shape)
            .with(input_bytes::Constants { item_bytes: item_bytes as u32 })
            .with(encode::Constants { packed: item_bytes < 4 });
        Ok(Self {
            block_size,
            tile: shape.tile(),
            sizes_per_group: utility.workgroup as usize,
            tile_state: TileState::new(gpu, tile_count(capacity, shape.tile()))?,
            encode: encode.compile()?,
            sizes: program(gpu, utility).compile()?,
        })
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        input: Span<'a>,
        [sizes, offsets, pairs]: [Span<'a>; 3],
        length: Length<'a>,
    ) {
        let (blocks, block_size) = (length.bound.div_ceil(self.block_size), self.block_size as u32);
        let (known_length, tiles) = self.tile_state.start(steps, length, self.tile);
        let args = encode::Args {
            input: input.narrow_as_bytes(),
            offsets,
            pairs,
            tile_state: self.tile_state.span(),
            known_length,
            block_size,
            max_runs: (pairs.len() / 2) as u32,
        };
        steps.dispatch(&self.encode, tiles, args);
        let args = sizes::Args { offsets, sizes, length, block_size, blocks: blocks as u32 };
        steps.dispatch(&self.sizes, blocks.div_ceil(self.sizes_per_group), args);
    }
}

#[derive(Debug)]
pub(crate) struct DecodeKernel {
    pub block_size: usize,
    decode: decode::Kernel,
    indirect: Indirect,
}

impl DecodeKernel {
    pub fn new(gpu: &dyn Player, item_bytes: usize, block_size: usize) -> Result<Self> {
        let program = program(gpu, BLOCK_DECODE)
            .fully_checked()
            .with(input_bytes::Constants { item_bytes: item_bytes as u32 })
            .with(decode::Constants { packed: item_bytes < 4 });
        Ok(Self { block_size, decode: program.compile()?, indirect: Indirect::new(gpu)? })
    }

    /// `length` counts values.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [offsets, pairs]: [Span<'a>; 2],
        output: Span<'a>,
        length: Length<'a>,
    ) {
        // It is a multiple of four where it can be, so that each workgroup's values start on a whole vector.
        let blocks_per_group = (GROUP_LEN / self.block_size / 4 * 4).max(1);
        let args = decode::Args {
            offsets,
            pairs,
            output: output.narrow_as_bytes(),
            length,
            block_size: self.block_size as u32,
            blocks_per_group: blocks_per_group as u32,
            pair_words: pairs.len() as u32,
        };
        let cover = Cover::tiles(blocks_per_group * self.block_size);
        let [groups] = self.indirect.cover(steps, length, [cover]);
        steps.dispatch(&self.decode, groups, args);
    }
}
