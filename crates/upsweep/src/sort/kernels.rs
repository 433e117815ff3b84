//! The sort over words: one pass to count all digits, then one sweep for each.

use upsweep_gpu::chain::{Chain, HEADER_WORDS};
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};
use upsweep_gpu::tuning::{Shape, Tuning, workgroup_words};

use super::order::Order;
use crate::element::{Kind, Scalar};
use crate::histogram::kernels::{Samples, Visitor};
use crate::histogram::layout::Layout;
use crate::{Gpu, Result, plan};

/// The bits that one sweep sorts by.
const DIGIT_BITS: u32 = 8;
const RADIX: usize = 1 << DIGIT_BITS;
/// The digits of a word, each of which has counts at the start of the state.
const DIGITS: usize = 4;
/// Threads that rank their keys together.
const TEAM: u32 = 16;

#[derive(Debug)]
pub(super) struct SortKernels {
    kind: Kind,
    order: Order,
    tile: usize,
    chain: Chain,
    count: Visitor,
    sweep: Kernel,
    /// After an odd number of sweeps the result is in the spare copy. This brings it back, so many
    /// words to a workgroup.
    copy_back: Option<(Kernel, usize)>,
    spare_keys: Scratch,
    spare_values: Option<Scratch>,
}

impl SortKernels {
    pub fn new(
        gpu: &Gpu,
        kind: Kind,
        order: Order,
        with_values: bool,
        capacity: usize,
    ) -> Result<Self> {
        let tuning = Tuning::of(gpu);
        let shape = if with_values { tuning.sort_pairs } else { tuning.sort };
        let teams = teams_that_fit(gpu, shape);
        let tile = (teams * TEAM * shape.items) as usize;
        let sweep = plan::program(gpu, "sort sweep", shape, kind)
            .constant("RADIX", RADIX as u32)
            .constant("DIGITS", DIGITS as u32)
            .constant("TEAM", TEAM)
            .constant("TEAMS", teams)
            .constant("FLIP", order.flip as u32)
            .flag("WITH_VALUES", with_values)
            .buffers(&["keys", "sorted_keys", "values", "sorted_values"])
            .params(&["sweep", "shift", "digit_mask", "padding", "make_indices"])
            .with_chain()
            .with_workgroup_scan()
            .with_lane_barrier()
            .include(include_str!("rank.wgsl"))
            .include(include_str!("digit_look_back.wgsl"))
            .include(include_str!("sweep.wgsl"))
            .compile()?;

        // Counting digits is a histogram of four 8-bit channels.
        let digits = Samples {
            kind,
            bits: DIGIT_BITS,
            layout: Layout { channels: DIGITS, rows: None },
            per_element: DIGITS as u32,
            transform: include_str!("digits.wgsl"),
        };
        let copy_back = || {
            let program =
                Program::new(gpu, "copy back", tuning.utility).buffers(&["source", "copy"]);
            let kernel = program.with_length().include(include_str!("copy.wgsl")).compile();
            kernel.map(|kernel| (kernel, tuning.utility.tile()))
        };
        let spare = |name| Scratch::new(gpu, name, capacity.max(1));
        Ok(Self {
            kind,
            order,
            tile,
            chain: Chain::of_words(gpu, state_words(capacity, tile))?,
            count: Visitor::counter(gpu, digits, RADIX, false)?,
            sweep,
            copy_back: (order.digits_of(DIGIT_BITS).len() % 2 == 1).then(copy_back).transpose()?,
            spare_keys: spare("spare keys")?,
            spare_values: with_values.then(|| spare("spare values")).transpose()?,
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
        let order = self.order;
        let state = self.chain.reset(steps, length, state_words(length.bound, self.tile));
        self.count
            .add(steps, keys, length)
            .bind("counts", state.skip(HEADER_WORDS).take(DIGITS * RADIX))
            .set("transform_a", order.flip as u32)
            .set("transform_b", order.first_bit | order.bits << 8);

        let mut from = (keys, values);
        let mut to = (self.spare_keys.span(), self.spare_values.as_ref().map(Scratch::span));
        for (sweep, digit) in (0..).zip(order.digits_of(DIGIT_BITS)) {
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
                .set("padding", padding(self.kind, digit))
                .set("make_indices", (make_indices && sweep == 0).into());
            (from, to) = (to, from);
        }
        if let Some((kernel, tile)) = &self.copy_back {
            for (source, copy) in [(from.0, to.0)].into_iter().chain(from.1.zip(to.1)) {
                let call = steps.call(kernel, length.bound.div_ceil(*tile));
                call.bind("source", source).bind("copy", copy).length(length);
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
fn state_words(len: usize, tile: usize) -> usize {
    (DIGITS + len.div_ceil(tile)) * RADIX
}

/// Each team needs workgroup memory for its counters and later its keys. Where there is too little
/// for all threads, the last ones hold no keys.
fn teams_that_fit(gpu: &Gpu, shape: Shape) -> u32 {
    let other_words = RADIX as u32 + 2 * (shape.workgroup + shape.workgroup / 16) + 16;
    let per_team = (TEAM * shape.items).max(RADIX as u32);
    ((workgroup_words(gpu) - other_words) / per_team).min(shape.workgroup / TEAM)
}

/// A key whose digit no other key's exceeds. It fills the last tile, and stays behind the real keys
/// because the sweep is stable.
fn padding(kind: Kind, digit: Order) -> u32 {
    fn last<K: Scalar<Bits = u32>>(digit: Order, extremes: &[K]) -> u32 {
        extremes.iter().max_by_key(|&&key| digit.rank(key)).map_or(0, |key| key.raw())
    }
    match kind {
        Kind::Unsigned => last(digit, &[u32::MIN, u32::MAX]),
        Kind::Signed => last(digit, &[i32::MIN, i32::MAX]),
        // No float's key is all zeros, but that of 0 is below its top bit.
        Kind::Float => last(digit, &[f32::NEG_INFINITY, 0.0, f32::NAN]),
    }
}
