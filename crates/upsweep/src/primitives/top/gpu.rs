use upsweep_gpu::plan::Span;

use super::check_rows;
use super::kernels::TopKernels;
use crate::runtime::kernels::Keys;
use crate::runtime::plan::types::plan_types;
use crate::types::words::words_of;
use crate::{Gpu, Len, Recorder, Result, Slice, SortKey, SortOptions, runtime::plan};

plan_types! {
    /// A plan that finds the first keys of a sort, reading the input once. See [`crate::Device::top_k`].
    TopK<K>(TopKernels), TopKBuilder(Settings)
}

#[derive(Clone, Copy, Debug)]
struct Settings {
    top: usize,
    options: SortOptions,
    row_len: Option<usize>,
}

impl<K: SortKey> TopKBuilder<K> {
    /// See [`SortOptions::descending`].
    pub fn descending(self) -> Self {
        let options = self.settings.options.descending();
        Self { settings: Settings { options, ..self.settings }, ..self }
    }

    /// Takes the keys as rows of this length, and finds the first keys of each, of which there may be up to 1,024. The
    /// rows' results follow one another, and an index counts from the start of its row.
    ///
    /// The capacity and the length still count keys. A length on the GPU may end within a row, which is then shorter.
    pub fn rows(self, row_len: usize) -> Self {
        Self { settings: Settings { row_len: Some(row_len), ..self.settings }, ..self }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<TopK<K>> {
        let Settings { top, options, row_len } = self.settings;
        self.finish_as(gpu, Self::build, 4 * words_of::<K>(), |gpu, capacity| {
            row_len.map_or(Ok(()), |row_len| check_rows(capacity, row_len))?;
            // The other way to finish has ten kernels, which are not worth compiling in case the plan grows.
            let first = self.common.first_capacity.or(self.common.capacity).unwrap_or(capacity);
            let selects = TopKernels::selects(gpu, top, row_len, first);
            TopKernels::with(gpu, Keys::in_buffer::<K>(options)?, (top, row_len), capacity, selects)
        })
    }
}

impl<K: SortKey> TopK<K> {
    /// Starts a plan for so many keys.
    pub fn builder(top: usize) -> TopKBuilder<K> {
        TopKBuilder::with(Settings { top, options: SortOptions::new(), row_len: None })
    }

    /// Records the writing of the first keys to `output`, in order, and of their `indices`. With fewer keys than that, it writes them all.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        keys: impl Into<Slice<'a, K>>,
        output: impl Into<Slice<'a, K>>,
        indices: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [keys]) = plan::resolve(len, self.capacity, [Span::new("keys", keys)?])?;
        self.kernels.row_len.map_or(Ok(()), |row_len| check_rows(length.bound, row_len))?;
        let top = self.kernels.output_len(length.bound);
        let outputs = [plan::sized("output", output, top)?, plan::sized("indices", indices, top)?];
        plan::check_disjoint(&outputs, &[keys], length)?;
        plan::record(&self.gpu, encoder, &[length], |steps| {
            self.kernels.add(steps, keys, outputs, length)
        })
    }
}
