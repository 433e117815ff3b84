//! The sort over words: one pass to count all digits, then one sweep for each.

use upsweep_gpu::chain::{Chain, HEADER_WORDS};
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Call, Length, Steps};
use upsweep_gpu::tuning::{NVIDIA, Shape, Tuning, workgroup_words};

use crate::primitives::histogram::kernels::{LOCAL_COUNTERS, Samples, Visitor};
use crate::primitives::histogram::layout::Layout;
use crate::runtime::plan::keys::{Keys, type_of};
use crate::types::element::{Kind, Scalar};
use crate::types::order::Order;
use crate::{Gpu, Result};

/// The bits that one sweep sorts by.
const DIGIT_BITS: u32 = 8;
const RADIX: usize = 1 << DIGIT_BITS;
/// The digits of a word. Each of a key has counts at the start of the state.
const DIGITS: usize = 4;
/// Threads that rank their keys together.
const TEAM: u32 = 16;

#[derive(Debug)]
pub(crate) struct SortKernels {
    keys: Keys,
    tile: usize,
    chain: Chain,
    count: Counter,
    sweep: Kernel,
    /// After an odd number of sweeps the result is in the spare copy. This brings it back, so many
    /// words to a workgroup.
    copy_back: Option<(Kernel, usize)>,
    value_words: usize,
    spare_keys: Scratch,
    spare_values: Option<Scratch>,
}

#[derive(Debug)]
enum Counter {
    Words(Visitor),
    Pairs(Kernel, Shape),
}

impl Counter {
    fn new(gpu: &Gpu, keys: Keys) -> Result<Self> {
        if keys.words == 1 {
            // Counting digits is a histogram of four 8-bit channels.
            let layout = Layout { channels: DIGITS, rows: None };
            let digits = Samples {
                kind: keys.kind,
                bits: DIGIT_BITS,
                layout,
                per_element: DIGITS as u32,
                transform: include_str!("digits.wgsl"),
            };
            return Ok(Self::Words(Visitor::counter(gpu, digits, RADIX, false)?));
        }
        let (tuning, counted) = (Tuning::of(gpu), (2 * DIGITS * RADIX) as u32);
        let shape = Shape { items: 4, ..tuning.histogram };
        let program = keys
            .program(gpu, "count wide digits", shape, &["keys"])
            .atomics("counts")
            .params(&["first_bit"])
            .with_length()
            .constant("SWEEPS", keys.order.bits.div_ceil(DIGIT_BITS))
            .constant("CHANNELS", 1)
            .constant("COUNTED", counted)
            .constant("COPIES", 1 << (tuning.histogram_words / counted).ilog2());
        Ok(Self::Pairs(
            program
                .include(LOCAL_COUNTERS)
                .include(include_str!("count_wide_digits.wgsl"))
                .compile()?,
            shape,
        ))
    }

    fn add<'a, 's>(
        &'a self,
        steps: &'s mut Steps<'a>,
        keys: Span<'a>,
        order: Order,
        length: Length<'a>,
    ) -> &'s mut Call<'a> {
        match self {
            Self::Words(visitor) => visitor.add(steps, keys, length).set_all([
                ("transform_a", order.flip as u32),
                ("transform_b", order.first_bit | order.bits << 8),
            ]),
            Self::Pairs(kernel, shape) => {
                let groups = length.bound.div_ceil(2 * shape.tile()).min(shape.groups as usize);
                steps
                    .call(kernel, groups)
                    .bind("keys", keys)
                    .set("first_bit", order.first_bit)
                    .length(length)
            }
        }
    }
}

impl SortKernels {
    pub fn new(gpu: &Gpu, keys: Keys, value_words: usize, capacity: usize) -> Result<Self> {
        let (tuning, with_values, item_words) =
            (Tuning::of(gpu), value_words > 0, keys.words.max(value_words));
        let shape = if with_values { tuning.sort_pairs } else { tuning.sort };
        let is_unchecked = tuning.unchecked && [NVIDIA.sort, NVIDIA.sort_pairs].contains(&shape);
        let (teams, shape) =
            (teams_that_fit(gpu, shape), Shape { items: shape.items / item_words as u32, ..shape });
        let tile = (teams * TEAM * shape.items) as usize;
        // Which bits count is a parameter.
        let all_bits = Order { flip: keys.order.flip, ..Keys::plain(keys.kind, keys.words).order };
        let sweep = Keys { order: all_bits, ..keys }
            .program(gpu, "sort sweep", shape, &["keys", "sorted_keys"])
            .include(&format!(
                "alias Item = {};\nalias Payload = {};\n",
                type_of(item_words),
                type_of(value_words)
            ))
            .include(if value_words == 2 {
                "fn payload_from(words: vec2<u32>) -> Payload { return words; }\n"
            } else {
                "fn payload_from(words: vec2<u32>) -> Payload { return words.x; }\n"
            })
            .constant("VALUE_WORDS", value_words as u32)
            .constant("ITEM_WORDS", item_words as u32)
            .constant("RADIX", RADIX as u32)
            .constant("DIGITS", (DIGITS * keys.words) as u32)
            .constant("TEAM", TEAM)
            .constant("TEAMS", teams)
            .flag("WITH_VALUES", with_values)
            .typed("values", type_of(value_words))
            .typed("sorted_values", type_of(value_words))
            .params(&["sweep", "shift", "digit_mask", "padding", "padding_high", "make_indices"])
            .with_chain()
            .with_workgroup_scan()
            .with_lane_barrier()
            .rolled_for_fxc()
            .include(include_str!("rank.wgsl"))
            .include(include_str!("digit_look_back.wgsl"))
            .include(include_str!("sweep.wgsl"));
        // SAFETY: in these shapes its indices come from thread numbers, from the length, which is clamped to slices
        // that were checked, and from counts of digits that the pass before made of the same keys.
        let sweep = if is_unchecked { unsafe { sweep.without_bounds_checks() } } else { sweep }
            .compile()?;

        let copy_back = || {
            let program = crate::runtime::plan::trusted(gpu, "copy back", tuning.utility)
                .buffers(&["source", "copy"])
                .params(&["words"]);
            let kernel = program.with_length().include(include_str!("copy.wgsl")).compile();
            kernel.map(|kernel| (kernel, tuning.utility.tile()))
        };
        let spare = |name, words: usize| Scratch::new(gpu, name, capacity.max(1) * words);
        Ok(Self {
            keys,
            tile,
            chain: Chain::of_words(gpu, state_words(keys, capacity, tile))?,
            count: Counter::new(gpu, keys)?,
            sweep,
            copy_back: (keys.order.digits_of(DIGIT_BITS).len() % 2 == 1)
                .then(copy_back)
                .transpose()?,
            spare_keys: spare("spare keys", keys.words)?,
            spare_values: with_values.then(|| spare("spare values", value_words)).transpose()?,
            value_words,
        })
    }

    /// With `make_indices`, the values start as 0, 1, 2… whatever they held.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        keys: Span<'a>,
        values: Option<Span<'a>>,
        make_indices: bool,
        length: Length<'a>,
    ) {
        let order = self.keys.order;
        let state =
            self.chain.reset(steps, length, state_words(self.keys, length.bound, self.tile));
        let counts = state.skip(HEADER_WORDS).take(DIGITS * self.keys.words * RADIX);
        self.count.add(steps, keys, order, length).bind("counts", counts);

        let mut from = (keys, values);
        let mut to = (self.spare_keys.span(), self.spare_values.as_ref().map(Scratch::span));
        for (sweep, digit) in (0..).zip(order.digits_of(DIGIT_BITS)) {
            let padding = padding(self.keys, digit);
            steps
                .call(&self.sweep, length.bound.div_ceil(self.tile))
                .bind("state", state)
                .bind("keys", from.0)
                .bind("values", from.1)
                .bind("sorted_keys", to.0)
                .bind("sorted_values", to.1)
                .set("sweep", sweep)
                .set("shift", digit.first_bit)
                .set("digit_mask", (1 << digit.bits) - 1)
                .set_all([("padding", padding as u32), ("padding_high", (padding >> 32) as u32)])
                .set("make_indices", (make_indices && sweep == 0).into());
            (from, to) = (to, from);
        }
        if let Some((kernel, tile)) = &self.copy_back {
            let copies = [(from.0, to.0)].into_iter().chain(from.1.zip(to.1));
            for ((source, copy), words) in copies.zip([self.keys.words, self.value_words]) {
                let call = steps.call(kernel, (length.bound * words).div_ceil(*tile));
                call.bind("source", source)
                    .bind("copy", copy)
                    .set("words", words as u32)
                    .length(length);
            }
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.chain.bytes()
            + self.spare_keys.bytes()
            + self.spare_values.as_ref().map_or(0, Scratch::bytes)
    }
}

/// The counts of all digits, and a word for each value of a digit in each tile.
fn state_words(keys: Keys, len: usize, tile: usize) -> usize {
    (DIGITS * keys.words + len.div_ceil(tile)) * RADIX
}

/// Each team needs workgroup memory for its counters and later its keys. Where there is too little
/// for all threads, the last ones hold no keys.
fn teams_that_fit(gpu: &Gpu, shape: Shape) -> u32 {
    let other_words = RADIX as u32 + 2 * (shape.workgroup + shape.workgroup / 16) + 16;
    let per_team = (TEAM * shape.items).max(RADIX as u32);
    (workgroup_words(gpu).saturating_sub(other_words) / per_team).min(shape.workgroup / TEAM).max(1)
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
