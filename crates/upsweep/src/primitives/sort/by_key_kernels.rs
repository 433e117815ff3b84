//! The dispatches of a sort by the caller's key: a selection that writes the keys, and then the sort of those.

use upsweep_gpu::plan::{Length, Player, Scratch, Span, Steps};

use super::kernels::{self, SortKernels};
use crate::Result;
use crate::primitives::select::kernels::{Arguments, Partition};
use crate::runtime::kernels::Keys;
use crate::types::custom::Code;

#[derive(Debug)]
pub struct SortByKernels {
    cull: Partition,
    sort: SortKernels,
    keys: Scratch,
    key_words: usize,
}

impl SortByKernels {
    /// For records of so many words.
    pub fn new(
        gpu: &dyn Player,
        words: usize,
        keys: Keys,
        code: Code,
        capacity: usize,
    ) -> Result<Self> {
        Ok(Self {
            cull: Partition::with_keys(gpu, [words, keys.words], code, capacity)?,
            sort: SortKernels::new(gpu, keys, 1, capacity)?,
            keys: Scratch::temporary(gpu, "keys", capacity * keys.words)?,
            key_words: keys.words,
        })
    }

    /// Where the keys go if the caller does not want them.
    pub fn own_keys(&self, length: Length) -> Span<'_> {
        self.keys.span().reinterpret(4 * self.key_words).take(length.bound)
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        records: Span<'a>,
        [keys, indices, count]: [Span<'a>; 3],
        length: Length<'a>,
    ) {
        let culling = Arguments {
            input: Some(records),
            output: indices,
            rest: Some(keys),
            count,
            length,
            writes_indices: true,
            ..Default::default()
        };
        self.cull.add(steps, culling);
        let kept = Length { on_gpu: Some(count), ..length };
        self.sort.add(steps, kernels::Arguments::in_place([keys, indices], kept));
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.cull.scratch_bytes() + self.sort.scratch_bytes() + self.keys.bytes()
    }
}
