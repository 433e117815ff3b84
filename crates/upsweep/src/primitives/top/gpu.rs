use upsweep_gpu::plan::Span;

use super::kernels::TopKernels;
use crate::runtime::kernels::Keys;
use crate::runtime::plan::types::plan_types;
use crate::types::order::Order;
use crate::wgpu::CommandEncoder;
use crate::{Gpu, Len, Result, Slice, SortOptions, Word, runtime::plan};

plan_types! {
    /// A plan that finds the first keys of a sort, reading the input once. See [`crate::Device::top_k`].
    TopK<K>(TopKernels), TopKBuilder((usize, SortOptions))
}

impl<K: Word> TopKBuilder<K> {
    /// See [`SortOptions::descending`].
    pub fn descending(self) -> Self {
        Self { settings: (self.settings.0, self.settings.1.descending()), ..self }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<TopK<K>> {
        let (top, options) = self.settings;
        self.finish(gpu, |capacity| {
            TopKernels::new(gpu, Keys::of::<K>(Order::new::<K>(options)?), top, capacity)
        })
    }
}

impl<K: Word> TopK<K> {
    /// Starts a plan for so many keys.
    pub fn builder(top: usize) -> TopKBuilder<K> {
        TopKBuilder::with((top, SortOptions::new()))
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
        let top = self.kernels.top.min(length.bound);
        let outputs = [plan::sized("output", output, top)?, plan::sized("indices", indices, top)?];
        plan::check_disjoint(&outputs, &[keys], length)?;
        plan::record(&self.gpu, encoder, |steps| self.kernels.add(steps, keys, outputs, length))
    }
}
