use upsweep_gpu::plan::{Cover, Indirect, Length, Player, Scratch, Shape, Span, Steps, TileState};
use upsweep_gpu::same_constants;

use crate::Result;
use crate::primitives::generic_scan::kernels::{Arguments, Bounds, ByWidth, Heads};
use crate::primitives::generic_scan::word_operator::WordOperator;
use crate::primitives::scan::kernels::ScanKernels;
use crate::runtime::kernels::{Keys, payload, program, tile_count};
use crate::shaders::rle::{block_decode, encode, expand, merge_path};
use crate::types::element::Kind;

/// The shape of a kernel that uses `block_decode.wesl`.
pub(crate) const BLOCK_DECODE: Shape = Shape::new(256, 4);
same_constants!(block_decode: SEARCH_STEPS = BLOCK_DECODE.tile().ilog2());

#[derive(Debug)]
pub(crate) struct EncodeKernels(ByWidth<OfWords>);

#[derive(Debug)]
struct OfWords {
    tile: usize,
    tile_state: TileState,
    encode: encode::Kernel,
}

impl EncodeKernels {
    pub fn new(gpu: &dyn Player, words: usize, capacity: usize) -> Result<Self> {
        if words > 1 {
            // Unsigned keys are equal when their bits are.
            let heads = Heads::Keys(Keys::plain(Kind::Unsigned, words));
            return ByWidth::wide(gpu, WordOperator::count(), heads, None, capacity).map(Self);
        }
        let shape = gpu.tuning().single_pass(|row| row.rle_encode, capacity);
        let (encode, tile) = (program(gpu, shape).compile()?, shape.tile());
        Ok(Self(ByWidth::Word(OfWords {
            tile,
            tile_state: TileState::new(gpu, tile_count(capacity, tile))?,
            encode,
        })))
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        input: Span<'a>,
        [values, lengths, count]: [Span<'a>; 3],
        length: Length<'a>,
    ) {
        match &self.0 {
            ByWidth::Word(OfWords { tile, tile_state, encode }) => {
                let (known_length, tiles) = tile_state.start(steps, length, *tile);
                let tile_state = tile_state.span();
                let args = encode::Args { input, values, lengths, count, tile_state, known_length };
                steps.dispatch(encode, tiles, args);
            }
            ByWidth::Wide(kernels) => {
                let arguments = Arguments::of(Bounds::Keys(length, input));
                kernels.add(
                    steps,
                    Arguments { unique_keys: values, output: lengths, total: count, ..arguments },
                );
            }
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.0.scratch_bytes_by(|own| own.tile_state.bytes())
    }
}

/// Scans the lengths into ends, cuts runs and elements together into equal tiles, and expands each.
#[derive(Debug)]
pub(crate) struct DecodeKernels {
    shape: Shape,
    scan: ScanKernels,
    merge_path: merge_path::Kernel,
    expand: expand::Kernel,
    ends: Scratch,
    splits: Scratch,
    indirect: Indirect,
}

impl DecodeKernels {
    /// For values of so many words. Without any, it writes each element's run and its rank in the run.
    pub fn new(gpu: &dyn Player, words: usize, capacity: usize, runs: usize) -> Result<Self> {
        let writes_ranks = words == 0;
        let shape = gpu.tuning().rle_decode;
        Ok(Self {
            shape,
            scan: ScanKernels::saturating_sum(gpu, runs)?,
            merge_path: program(gpu, shape).compile()?,
            expand: program(gpu, shape)
                .with(payload(if writes_ranks { 2 } else { words }))
                .with(expand::Constants { writes_ranks })
                .compile()?,
            indirect: Indirect::new(gpu)?,
            ends: Scratch::temporary(gpu, "run ends", runs.max(1))?,
            splits: Scratch::new(
                gpu,
                "splits",
                2 * (tile_count(capacity + runs, shape.tile()) + 1),
            )?,
        })
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [values, lengths]: [Span<'a>; 2],
        [output, count]: [Span<'a>; 2],
        runs: Length<'a>,
    ) {
        let (ends, splits) = (self.ends.span(), self.splits.span());
        self.scan.add(steps, lengths, ends, Some(count), runs);
        let (tile, elements) =
            (self.shape.tile(), Length { bound: output.len(), on_gpu: Some(count) });
        steps.clamped.push(elements);
        // A thread finds each split, and there is one more of those than there are tiles.
        let splitting = Cover::tiles(tile * self.shape.workgroup as usize).plus(2 * tile);
        let [tiles, splitting] =
            self.indirect.cover_sum(steps, (runs, elements), [Cover::tiles(tile), splitting]);
        let args = merge_path::Args {
            ends,
            splits,
            length: runs,
            tiles: tiles.most as u32,
            output_len: output.len() as u32,
        };
        steps.dispatch(&self.merge_path, splitting, args);
        steps.dispatch(&self.expand, tiles, expand::Args { ends, splits, values, output });
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.scan.scratch_bytes() + self.ends.bytes() + self.splits.bytes() + self.indirect.bytes()
    }
}
