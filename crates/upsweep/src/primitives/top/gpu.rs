use upsweep_gpu::plan::Span;

use super::check_rows;
use super::kernels::TopKernels;
use crate::runtime::kernels::Keys;
use crate::runtime::plan::types::plan_types;
use crate::wgpu::CommandEncoder;
use crate::{Gpu, Len, Result, Slice, SortKey, SortOptions, runtime::plan};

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
        let keys = Keys::in_buffer::<K>(options)?;
        self.finish_packed(gpu, |capacity| {
            row_len.map_or(Ok(()), |row_len| check_rows(capacity, row_len))?;
            TopKernels::new(gpu, keys, top, row_len, capacity)
        })
    }
}

impl<K: SortKey> TopK<K> {
    /// Starts a plan for so many keys.
    pub fn builder(top: usize) -> TopKBuilder<K> {
        TopKBuilder::with(Settings { top, options: SortOptions::new(), row_len: None })
    }

    /// Records the writing of the first keys to `output`, in order, and of their `indices`. With fewer keys than that, it writes them all.
    pub fn record<'a>(
        &self,
        encoder: &mut CommandEncoder,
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
        plan::record(&self.gpu, encoder, |steps| self.kernels.add(steps, keys, outputs, length))
    }
}
