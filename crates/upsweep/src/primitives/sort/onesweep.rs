//! The sort of many tiles: one pass to count all digits, then one sweep for each, or only two where
//! buckets can finish it.

use upsweep_gpu::plan::tuning::NVIDIA;
use upsweep_gpu::plan::{
    Cover, Groups, Indirect, Length, Player, Scratch, Shape, Span, Steps, TileState,
};
use upsweep_gpu::shaders::block::radix_rank::{self, WARP};

use super::buckets::BucketKernels;
use super::kernels::Arguments;
use super::wide_values::{self, WideValues};
use crate::Result;
use crate::primitives::histogram::kernels::Samples;
use crate::primitives::histogram::layout::Layout;
use crate::runtime::kernels::{Keys, payload, program};
use crate::shaders::sort::{
    buckets, copy_back, copy_packed_keys, count_digits, reset_state, sweep,
};
use crate::types::element::Kind;
use crate::types::order::Order;

/// The bits that one sweep sorts by.
const DIGIT_BITS: u32 = 8;
const RADIX: usize = 1 << DIGIT_BITS;
/// The digits of a word.
const DIGITS: usize = 4;

#[derive(Debug)]
pub(super) struct Onesweep {
    keys: Keys,
    value_words: usize,
    tile: usize,
    /// The most workgroups of a sweep.
    sweep_groups: usize,
    /// The tile of the kernels that clear and copy.
    utility_tile: usize,
    /// How the first pass takes the keys, as the samples of a histogram.
    samples: Samples,
    reset_state: reset_state::Kernel,
    count_digits: count_digits::Kernel,
    /// The kernel of the sweeps that may go by buckets, and that of the later ones.
    sweeps: [sweep::Kernel; 2],
    copy_back: Option<copy_back::Kernel>,
    copy_packed_keys: Option<copy_packed_keys::Kernel>,
    wide_values: Option<WideValues>,
    buckets: Option<BucketKernels>,
    indirect: Indirect,
    /// It holds a length that is on the GPU, or 0 if another kernel sorts so few keys.
    header: Scratch,
    tile_state: Scratch,
    spare_keys: Scratch,
    spare_values: Option<Scratch>,
}

/// The sizes of one recording's dispatches, and the length that they work on.
#[derive(Clone, Copy)]
struct Sizes<'a> {
    length: Length<'a>,
    reset: Groups<'a>,
    count: Groups<'a>,
    sweep: Groups<'a>,
    copy: Groups<'a>,
}

impl Onesweep {
    pub fn new(gpu: &dyn Player, keys: Keys, value_words: usize, capacity: usize) -> Result<Self> {
        let payload_words = wide_values::payload_words(value_words);
        let (tuning, with_values, item_words) =
            (gpu.tuning(), value_words > 0, keys.words.max(payload_words) as u32);
        let shape = tuning.sweep(gpu.tuned_for(capacity), with_values, item_words > 1);
        let is_unchecked = tuning.unchecked && NVIDIA.sweeps().contains(&shape);
        let buckets = BucketKernels::new(gpu, keys, payload_words, capacity)?;
        let takes_turns = buckets.is_some();
        let (warps, shape) =
            (warps_that_fit(gpu, shape), Shape { items: shape.items / item_words, ..shape });
        let tile = (warps * WARP * shape.items) as usize;
        let equal_keys_are_alike =
            !with_values && keys.kind != Kind::Float && keys.order.bits == 32 * keys.words as u32;
        let sweep = program(gpu, shape)
            .with(payload(payload_words))
            .with(sweep::Constants { equal_keys_are_alike, takes_turns })
            .with(radix_rank::Constants {
                radix_bits: DIGIT_BITS,
                warps,
                exchange_words: item_words,
            })
            .rolled_for_fxc();
        // SAFETY: in these shapes its indices come from thread numbers, from the length, which is clamped to slices
        // that were checked, and from counts of digits that the pass before made of the same keys.
        let sweep = if is_unchecked { unsafe { sweep.without_bounds_checks() } } else { sweep };

        // Buckets need the bits that do not count to be zero. Other sorts by different bits share their kernels.
        let compared = |buckets| if buckets { keys } else { keys.by_all_bits() };
        let sweep = |buckets| {
            sweep
                .clone()
                .with(compared(buckets).constants())
                .with(buckets::Constants { buckets })
                .compile()
        };

        let (counted, bits, channels, items) = match keys.bytes() {
            4 => (compared(buckets.is_some()), DIGIT_BITS, DIGITS, tuning.histogram.items),
            bytes => (keys, 8 * bytes as u32, 1, 4),
        };
        let (layout, shape) =
            (Layout { channels, rows: None }, Shape { items, ..tuning.histogram });
        let samples = Samples { kind: keys.kind, bits, half: None, layout, shape };
        let sweeps = keys.order.bits.div_ceil(DIGIT_BITS);
        let copies = samples.copies(DIGITS * keys.words * RADIX, tuning.histogram_words as usize);
        let counted_sweeps = if keys.bytes() == 4 { DIGITS as u32 } else { sweeps };
        let count_digits = samples
            .program(gpu)
            .with(counted.constants())
            .with(buckets::Constants { buckets: buckets.is_some() })
            .with(count_digits::Constants { sweeps: counted_sweeps, copies });

        let utility = program(gpu, tuning.utility);
        let (is_odd, wide_values) = (sweeps % 2 == 1, WideValues::new(gpu, value_words)?);
        let spare_key_bytes = keys.bytes().max(if wide_values.is_some() { 4 } else { 0 });
        let spare_words = wide_values::spare_words(value_words, capacity);
        Ok(Self {
            keys,
            value_words,
            tile,
            sweep_groups: if takes_turns { shape.groups as usize } else { usize::MAX },
            utility_tile: tuning.utility.tile(),
            samples,
            reset_state: utility.compile()?,
            count_digits: count_digits.compile()?,
            sweeps: [sweep(buckets.is_some())?, sweep(false)?],
            copy_back: is_odd.then(|| utility.compile()).transpose()?,
            copy_packed_keys: (is_odd && keys.is_packed)
                .then(|| utility.with(keys.by_all_bits().constants()).compile())
                .transpose()?,
            wide_values,
            buckets,
            indirect: Indirect::new(gpu)?,
            header: Scratch::new(gpu, "length", TileState::HEADER_WORDS)?,
            tile_state: Scratch::temporary(
                gpu,
                "look-back state",
                state_words(keys, capacity, tile),
            )?,
            spare_keys: Scratch::temporary(
                gpu,
                "spare keys",
                (capacity * spare_key_bytes).div_ceil(4),
            )?,
            spare_values: with_values
                .then(|| Scratch::temporary(gpu, "spare values", spare_words))
                .transpose()?,
        })
    }

    /// It does nothing if the length is on the GPU and is at most `skipped_len`.
    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, arguments: Arguments<'a>, skipped_len: usize) {
        let sizes = self.add_sizes(steps, arguments.length, skipped_len);
        let (spare_keys, length) = (self.spare_keys.span(), sizes.length);
        let spare_values = self.spare_values.as_ref().map(Scratch::span).unwrap_or_default();
        let Some(wide_values) = &self.wide_values else {
            return self.add_sweeps(
                steps,
                arguments,
                [spare_keys, spare_values],
                self.value_words,
                sizes,
            );
        };

        let [sorted_keys, sorted_values] = arguments.output;
        let [indices, spare_indices] = wide_values::index_arrays(spare_values, length.bound);
        let of_indices =
            Arguments { output: [sorted_keys, indices], makes_indices: true, ..arguments };
        self.add_sweeps(steps, of_indices, [spare_keys, spare_indices], 1, sizes);
        if let Some([_, values]) = arguments.input {
            return wide_values.gather.add(steps, [values, indices, sorted_values], length);
        }
        let spare = [spare_keys, spare_values];
        wide_values.add_in_place(steps, sorted_values, spare, (length, sizes.copy));
    }

    fn add_sizes<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        length: Length<'a>,
        skipped_len: usize,
    ) -> Sizes<'a> {
        // The state has a row of RADIX words for each tile of keys, after a few other rows.
        let other_rows = state_words(self.keys, 0, self.tile).div_ceil(RADIX);
        let rows_per_group = (self.utility_tile / RADIX).max(1);
        let key_bytes = self.keys.bytes();
        let covers = [
            Cover::tiles(rows_per_group * self.tile).plus(other_rows * self.tile),
            self.samples.cover(length.bound, key_bytes, key_bytes * self.samples.shape.tile()),
            Cover::tiles(self.tile).at_most(self.sweep_groups),
            Cover::tiles(self.utility_tile),
        ];
        let header = self.header.span();
        let [reset, count, sweep, copy] =
            self.indirect.cover_into(steps, header, (length, skipped_len), covers);
        let length = Length { on_gpu: length.on_gpu.map(|_| header.take(1)), ..length };
        Sizes { length, reset, count, sweep, copy }
    }

    fn add_sweeps<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        Arguments { input, output, makes_indices, .. }: Arguments<'a>,
        spare: [Span<'a>; 2],
        payload_words: usize,
        sizes: Sizes<'a>,
    ) {
        let (tile_state, length) = (self.tile_state.span(), sizes.length);
        let words = state_words(self.keys, length.bound, self.tile) as u32;
        steps.dispatch(&self.reset_state, sizes.reset, reset_state::Args { tile_state, words });
        let mut from = input.unwrap_or(output);
        let buckets = self.buckets.as_ref();
        let unbucketed =
            buckets.map_or(length, |buckets| buckets.add_choice(steps, from[0], length));
        let bucket_state = buckets.map(BucketKernels::state).unwrap_or_default();
        self.add_count(steps, [from[0], bucket_state], sizes);

        // Sweeps write to the output and to the spare buffers in turn. The last should write to the output, but in
        // place the first cannot, and in a sort by buckets the last is the second.
        let digits = self.keys.order.digits_of(DIGIT_BITS);
        let is_odd = digits.len() % 2 == 1;
        let starts_with_output = is_odd && input.is_some() && buckets.is_none();
        let targets = if starts_with_output { [output, spare] } else { [spare, output] };
        // Each workgroup may take about twice its share of the tiles, so that none is left with work while others are
        // idle.
        let turns =
            2 * length.bound.div_ceil(self.tile).div_ceil(sizes.sweep.most).max(1) as u32 - 1;
        for (sweep, digit) in (0..).zip(digits) {
            let to = targets[sweep as usize % 2];
            let makes_indices = makes_indices && sweep == 0;
            let is_later = sweep >= buckets::BUCKET_BITS / DIGIT_BITS;
            let args = sweep::Args {
                length: if is_later { unbucketed } else { length },
                keys: from[0],
                sorted_keys: to[0],
                values: if makes_indices { Span::default() } else { from[1] },
                sorted_values: to[1],
                tile_state,
                bucket_state,
                turns,
                sweep,
                shift: digit.first_bit,
                digit_mask: (1 << digit.bits) - 1,
                makes_indices: makes_indices.into(),
            };
            steps.dispatch(&self.sweeps[usize::from(is_later)], sizes.sweep, args);
            from = to;
        }
        if let Some(buckets) = buckets {
            buckets.add_finish(steps, output, spare, length.bound);
        }
        if is_odd && !starts_with_output {
            let sizes = Sizes { length: unbucketed, ..sizes };
            if let Some(kernel) = &self.copy_packed_keys {
                let args =
                    copy_packed_keys::Args { keys: spare[0], sorted_keys: output[0], length };
                steps.dispatch(kernel, sizes.copy, args);
            } else {
                self.add_copy(steps, [spare[0], output[0]], self.keys.words, sizes);
            }
            self.add_copy(steps, [spare[1], output[1]], payload_words, sizes);
        }
    }

    fn add_count<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [keys, bucket_state]: [Span<'a>; 2],
        sizes: Sizes<'a>,
    ) {
        let Order { first_bit, bits, .. } = self.keys.order;
        let counts = self.tile_state.span().skip(TileState::HEADER_WORDS);
        let args = count_digits::Args {
            input: keys.reinterpret(self.samples.bits as usize / 8),
            counts: counts.take(DIGITS * self.keys.words * RADIX),
            bucket_state,
            length: sizes.length,
            rows: self.samples.rows(),
            first_bit,
            bit_mask: u32::MAX >> 32_u32.saturating_sub(bits),
        };
        steps.dispatch(&self.count_digits, sizes.count, args);
    }

    fn add_copy<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        [input, output]: [Span<'a>; 2],
        words: usize,
        sizes: Sizes<'a>,
    ) {
        if words > 0 {
            let kernel =
                self.copy_back.as_ref().expect("it is compiled for every sort that copies");
            let args = copy_back::Args { input, output, length: sizes.length, words: words as u32 };
            steps.dispatch(kernel, sizes.copy, args);
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        let buffers = [&self.header, &self.tile_state, &self.spare_keys]
            .into_iter()
            .chain(&self.spare_values);
        buffers.map(Scratch::bytes).sum::<u64>()
            + self.indirect.bytes()
            + self.buckets.as_ref().map_or(0, BucketKernels::scratch_bytes)
            + self.wide_values.as_ref().map_or(0, WideValues::scratch_bytes)
    }
}

/// The header, the counts of all digits, and a status word for each value of a digit in each tile.
fn state_words(keys: Keys, len: usize, tile: usize) -> usize {
    TileState::HEADER_WORDS + (DIGITS * keys.words + len.div_ceil(tile)) * RADIX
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
