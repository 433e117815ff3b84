//! Tiled run lengths over packed elements of 1, 2 or 4 bytes.

use upsweep_gpu::chain::Chain;
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};
use upsweep_gpu::tuning::Tuning;

use crate::primitives::rle::parts::{FILLING, with_fill, with_packed_output, with_tails};
use crate::{Gpu, Result, runtime::plan};

/// About as many values as one workgroup decodes.
const GROUP_LEN: usize = 16 << 10;

/// The single-pass encoder, with a run cut at the end of each block: its scan gives the offsets.
#[derive(Debug)]
pub(super) struct EncodeKernels {
    pub block_size: usize,
    tile: usize,
    sizes_per_group: usize,
    pub chain: Chain,
    encode: Kernel,
    sizes: Kernel,
}

impl EncodeKernels {
    pub fn new(gpu: &Gpu, width: usize, block_size: usize, capacity: usize) -> Result<Self> {
        let (shape, utility) = (Tuning::of(gpu).rle_encode, Tuning::of(gpu).utility);
        let encode = plan::trusted(gpu, "encode tiled runs", shape);
        let encode = match width {
            4 => {
                encode.quads("input").with_tile_of("input").include(include_str!("open_words.wgsl"))
            }
            _ => encode.with_bytes_in(width).with_tile().include(include_str!("open_bytes.wgsl")),
        };
        let encode = with_tails(
            encode.buffers(&["offsets", "pairs"]).params(&["block_size", "room"]).with_look_back(),
        )
        .include(include_str!("cut_runs.wgsl"))
        .include(include_str!("../encode.wgsl"));
        let sizes = plan::trusted(gpu, "tile sizes", utility)
            .buffers(&["offsets", "sizes"])
            .params(&["block_size", "blocks"])
            .with_length()
            .include(include_str!("sizes.wgsl"));
        Ok(Self {
            block_size,
            tile: shape.tile(),
            sizes_per_group: utility.workgroup as usize,
            chain: Chain::new(gpu, plan::tile_count(capacity, shape.tile()))?,
            encode: encode.compile()?,
            sizes: sizes.compile()?,
        })
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        input: Span<'a>,
        [sizes, offsets, pairs]: [Span<'a>; 3],
        length: Length<'a>,
    ) {
        let (tiles, blocks) =
            (plan::tile_count(length.bound, self.tile), length.bound.div_ceil(self.block_size));
        self.chain
            .call(steps, &self.encode, tiles, length)
            .bind("input", input.narrow_as_bytes())
            .bind("offsets", offsets)
            .bind("pairs", pairs)
            .set("block_size", self.block_size as u32)
            .set("room", (pairs.len() / 2) as u32);
        steps
            .call(&self.sizes, blocks.div_ceil(self.sizes_per_group))
            .bind("offsets", offsets)
            .bind("sizes", sizes)
            .set("block_size", self.block_size as u32)
            .set("blocks", blocks as u32)
            .length(length);
    }
}

#[derive(Debug)]
pub(super) struct DecodeKernel {
    pub block_size: usize,
    decode: Kernel,
}

impl DecodeKernel {
    pub fn new(gpu: &Gpu, width: usize, block_size: usize) -> Result<Self> {
        let decode = with_fill(plan::trusted(gpu, "decode tiled runs", FILLING).fully_checked())
            .constant("WIDTH", width as u32)
            .buffers(&["offsets", "pairs"])
            .params(&["block_size", "blocks_per_group", "pair_words"])
            .with_length()
            .include(include_str!("decode.wgsl"));
        let decode = match width {
            4 => decode.quads("output").include(include_str!("put_words.wgsl")),
            _ => with_packed_output(decode),
        };
        Ok(Self { block_size, decode: decode.compile()? })
    }

    /// `length` counts values.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [offsets, pairs]: [Span<'a>; 2],
        output: Span<'a>,
        length: Length<'a>,
    ) {
        // A multiple of four where it can be, so that each workgroup's values start on a quad.
        let blocks_per_group = (GROUP_LEN / self.block_size / 4 * 4).max(1);
        steps
            .call(&self.decode, length.bound.div_ceil(blocks_per_group * self.block_size))
            .bind("offsets", offsets)
            .bind("pairs", pairs)
            .bind("output", output.narrow_as_bytes())
            .set("block_size", self.block_size as u32)
            .set("blocks_per_group", blocks_per_group as u32)
            .set("pair_words", pairs.len() as u32)
            .length(length);
    }
}
