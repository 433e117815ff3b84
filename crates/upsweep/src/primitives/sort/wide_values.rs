//! Values that are too wide to go through a sort's passes. Their indices do, and they are gathered once at the end.
//!
//! It needs no scratch beyond the sort's spare copy. The spare values hold the two arrays of indices meanwhile.

use upsweep_gpu::plan::{ALIGNMENT, Cover, Groups, Length, Player, Span, Steps};

use crate::Result;
use crate::primitives::gather::kernels::GatherKernel;
use crate::runtime::kernels::program;
use crate::shaders::sort::copy_back;

/// The most words of a value that moves with its key.
const WIDEST_PAYLOAD: usize = 2;

/// The words that move with each key: the value's own, or one for its index.
pub(super) fn payload_words(value_words: usize) -> usize {
    if value_words > WIDEST_PAYLOAD { 1 } else { value_words }
}

/// The words that the spare values need.
pub(super) fn spare_words(value_words: usize, capacity: usize) -> usize {
    let index_words = if value_words > WIDEST_PAYLOAD { 2 * index_stride(capacity) } else { 0 };
    (capacity * value_words).max(index_words)
}

/// The two arrays of `len` indices in the spare values. They are bound side by side, so each has blocks of its own.
pub(super) fn index_arrays(spare_values: Span<'_>, len: usize) -> [Span<'_>; 2] {
    let stride = index_stride(len);
    [0, stride].map(|start| spare_values.skip(start).take(stride))
}

fn index_stride(len: usize) -> usize {
    len.next_multiple_of(ALIGNMENT as usize / 4)
}

#[derive(Debug)]
pub(super) struct WideValues {
    words: usize,
    pub gather: GatherKernel,
    copy_back: copy_back::Kernel,
    /// The workgroups of a copy.
    pub cover: Cover,
}

impl WideValues {
    /// It is `None` for values that move with their keys.
    pub fn new(gpu: &dyn Player, words: usize) -> Result<Option<Self>> {
        if words <= WIDEST_PAYLOAD {
            return Ok(None);
        }
        let shape = gpu.tuning().utility;
        Ok(Some(Self {
            words,
            gather: GatherKernel::new(gpu, words, None)?,
            copy_back: program(gpu, shape).compile()?,
            cover: Cover::tiles(shape.tile()),
        }))
    }

    /// Puts `values` in the order of the first array of indices. The spare keys must have a word for each.
    pub fn add_in_place<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        values: Span<'a>,
        [spare_keys, spare_values]: [Span<'a>; 2],
        (length, groups): (Length<'a>, Groups<'a>),
    ) {
        let copy = |steps: &mut Steps<'a>, input, output, words: usize| {
            let args = copy_back::Args { input, output, length, words: words as u32 };
            steps.dispatch(&self.copy_back, groups, args);
        };
        // The indices move to the spare keys, which are free now, to make room for the gathered values.
        copy(steps, index_arrays(spare_values, length.bound)[0], spare_keys, 1);
        self.gather.add(steps, [values, spare_keys, spare_values], length);
        copy(steps, spare_values, values, self.words);
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.gather.scratch_bytes()
    }
}
