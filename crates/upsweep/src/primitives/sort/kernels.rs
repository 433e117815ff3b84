//! The sort over words: one pass to count all digits, then one sweep for each.

use upsweep_gpu::plan::tuning::NVIDIA;
use upsweep_gpu::plan::{Length, Player, Scratch, Shape, Span, Steps, TileState};
use upsweep_gpu::shaders::block::radix_rank::{self, WARP};

use crate::Result;
use crate::primitives::histogram::kernels::Samples;
use crate::primitives::histogram::layout::Layout;
use crate::runtime::kernels::{Keys, payload, program};
use crate::shaders::sort::{copy_back, count_digits, sweep};
use crate::types::element::{Kind, Scalar};
use crate::types::order::Order;

/// The bits that one sweep sorts by.
const DIGIT_BITS: u32 = 8;
const RADIX: usize = 1 << DIGIT_BITS;
/// The digits of a word.
const DIGITS: usize = 4;

#[derive(Debug)]
pub(crate) struct SortKernels {
    keys: Keys,
    tile: usize,
    tile_state: TileState,
    /// How the first pass takes the keys, as the samples of a histogram.
    samples: Samples,
    count_digits: count_digits::Kernel,
    sweep: sweep::Kernel,
    /// For an odd number of sweeps, with the words that each of its workgroups copies.
    copy_back: Option<(copy_back::Kernel, usize)>,
    value_words: usize,
    spare_keys: Scratch,
    spare_values: Option<Scratch>,
}

impl SortKernels {
    pub fn new(gpu: &dyn Player, keys: Keys, value_words: usize, capacity: usize) -> Result<Self> {
        let (tuning, with_values, item_words) =
            (gpu.tuning(), value_words > 0, keys.words.max(value_words) as u32);
        let shape = if with_values { tuning.sort_pairs } else { tuning.sort };
        let is_unchecked = tuning.unchecked && [NVIDIA.sort, NVIDIA.sort_pairs].contains(&shape);
        let (warps, shape) =
            (warps_that_fit(gpu, shape), Shape { items: shape.items / item_words, ..shape });
        let tile = (warps * WARP * shape.items) as usize;
        // Which bits count is a parameter, so that sorts by different bits share their kernels.
        let all_bits = Keys {
            order: Order { flip: keys.order.flip, ..Keys::plain(keys.kind, keys.words).order },
            ..keys
        };
        let sweep = program(gpu, shape)
            .with(all_bits.constants())
            .with(payload(value_words))
            .with(radix_rank::Constants {
                radix_bits: DIGIT_BITS,
                warps,
                exchange_words: item_words,
            })
            .rolled_for_fxc();
        // SAFETY: in these shapes its indices come from thread numbers, from the length, which is clamped to slices
        // that were checked, and from counts of digits that the pass before made of the same keys.
        let sweep = if is_unchecked { unsafe { sweep.without_bounds_checks() } } else { sweep };

        let (counted, bits, channels, items) = match keys.words {
            1 => (all_bits, DIGIT_BITS, DIGITS, tuning.histogram.items),
            _ => (keys, 64, 1, 4),
        };
        let (layout, shape) =
            (Layout { channels, rows: None }, Shape { items, ..tuning.histogram });
        let samples = Samples { kind: keys.kind, bits, layout, shape };
        let sweeps = keys.order.bits.div_ceil(DIGIT_BITS);
        let copies = samples.copies(DIGITS * keys.words * RADIX, tuning.histogram_words as usize);
        let counted_sweeps = if keys.words == 1 { DIGITS as u32 } else { sweeps };
        let count_digits = samples
            .program(gpu)
            .with(counted.constants())
            .with(count_digits::Constants { sweeps: counted_sweeps, copies });

        let copy_back =
            || program(gpu, tuning.utility).compile().map(|kernel| (kernel, tuning.utility.tile()));
        let spare = |name, words: usize| Scratch::new(gpu, name, capacity.max(1) * words);
        Ok(Self {
            keys,
            tile,
            sweep: sweep.compile()?,
            tile_state: TileState::of_words(gpu, state_words(keys, capacity, tile))?,
            samples,
            count_digits: count_digits.compile()?,
            copy_back: (sweeps % 2 == 1).then(copy_back).transpose()?,
            spare_keys: spare("spare keys", keys.words)?,
            spare_values: with_values.then(|| spare("spare values", value_words)).transpose()?,
            value_words,
        })
    }

    /// With `makes_indices`, the values start as 0, 1, 2… whatever they held.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        keys: Span<'a>,
        values: Option<Span<'a>>,
        makes_indices: bool,
        length: Length<'a>,
    ) {
        self.tile_state.reset(steps, length, state_words(self.keys, length.bound, self.tile));
        self.add_count(steps, keys, length);

        let mut from = [keys, values.unwrap_or_default()];
        let mut to = [
            self.spare_keys.span(),
            self.spare_values.as_ref().map(Scratch::span).unwrap_or_default(),
        ];
        for (sweep, digit) in (0..).zip(self.keys.order.digits_of(DIGIT_BITS)) {
            let ([keys, values], [sorted_keys, sorted_values], padding) =
                (from, to, padding(self.keys, digit));
            let args = sweep::Args {
                keys,
                sorted_keys,
                values,
                sorted_values,
                tile_state: self.tile_state.span(),
                padding: [padding as u32, (padding >> 32) as u32],
                sweep,
                shift: digit.first_bit,
                digit_mask: (1 << digit.bits) - 1,
                makes_indices: (makes_indices && sweep == 0).into(),
            };
            steps.dispatch(&self.sweep, length.bound.div_ceil(self.tile), args);
            (from, to) = (to, from);
        }
        let Some((kernel, tile)) = &self.copy_back else { return };
        for (side, words) in [self.keys.words, self.value_words]
            .into_iter()
            .enumerate()
            .filter(|(_, words)| *words > 0)
        {
            let args = copy_back::Args {
                input: from[side],
                output: to[side],
                length,
                words: words as u32,
            };
            steps.dispatch(kernel, (length.bound * words).div_ceil(*tile), args);
        }
    }

    fn add_count<'a>(&'a self, steps: &mut Steps<'a>, keys: Span<'a>, length: Length<'a>) {
        let Order { first_bit, bits, .. } = self.keys.order;
        let counts = self
            .tile_state
            .span()
            .skip(TileState::HEADER_WORDS)
            .take(DIGITS * self.keys.words * RADIX);
        let (_, input, rows) = self.samples.share_out(keys);
        // A workgroup gets a few tiles at least, to be worth clearing and adding up its counters.
        let groups = length
            .bound
            .div_ceil(2 * self.samples.shape.tile())
            .min(self.samples.shape.groups as usize);
        let bit_mask = u32::MAX >> 32_u32.saturating_sub(bits);
        steps.dispatch(
            &self.count_digits,
            groups,
            count_digits::Args { input, counts, length, rows, first_bit, bit_mask },
        );
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.tile_state.bytes()
            + self.spare_keys.bytes()
            + self.spare_values.as_ref().map_or(0, Scratch::bytes)
    }
}

/// The counts of all digits, and a status word for each value of a digit in each tile.
fn state_words(keys: Keys, len: usize, tile: usize) -> usize {
    (DIGITS * keys.words + len.div_ceil(tile)) * RADIX
}

/// Each warp needs workgroup memory for its counters and later for its keys. Where there is too little for all threads,
/// the last ones hold no keys.
fn warps_that_fit(gpu: &dyn Player, shape: Shape) -> u32 {
    // These are `per_digit`, the block scan's two arrays of pairs, and a few single words.
    let other_words = RADIX as u32 + 2 * (shape.workgroup + shape.workgroup / 16) + 16;
    let per_warp = (WARP * shape.items).max(RADIX as u32);
    (gpu.profile().workgroup_words.saturating_sub(other_words) / per_warp)
        .min(shape.workgroup / WARP)
        .max(1)
}

/// A key whose digit no other key's exceeds. It fills the last tile, and stays behind the real keys
/// because the sweep is stable.
fn padding(keys: Keys, digit: Order) -> u64 {
    fn last<K: Scalar>(digit: Order) -> u64 {
        // No float's key is all zeros, but that of 0 is below its top bit. All ones are a NaN.
        let extremes = [K::LOWEST, K::zeroed(), K::HIGHEST, K::from_raw(u64::MAX)];
        extremes.into_iter().max_by_key(|&key| digit.rank(key)).map_or(0, |key| key.raw().into())
    }
    match (keys.kind, keys.words) {
        (Kind::Unsigned, 1) => last::<u32>(digit),
        (Kind::Signed, 1) => last::<i32>(digit),
        (Kind::Float, 1) => last::<f32>(digit),
        (Kind::Unsigned, _) => last::<u64>(digit),
        (Kind::Signed, _) => last::<i64>(digit),
        (Kind::Float, _) => last::<f64>(digit),
    }
}
