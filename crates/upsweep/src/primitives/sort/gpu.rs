use upsweep_gpu::plan::Span;

use super::SortOptions;
use super::kernels::SortKernels;
use crate::runtime::kernels::Keys;
use crate::runtime::plan::types::{order_settings, plan_types};
use crate::types::order::Order;
use crate::types::words::words_of;
use crate::{Gpu, Len, Result, Slice, Word, runtime::plan, wgpu};

plan_types! {
    /// A plan that sorts keys of type `K` in place, alone or with values of type `V`.
    ///
    /// The sort is stable. −0 equals +0, NaNs go last, and keys come back bit for bit.
    ///
    /// ```
    /// use upsweep::{Gpu, Len, Sort};
    ///
    /// let gpu = Gpu::new()?;
    /// let sort = Sort::<f32>::builder().values::<u32>().capacity(3).build(&gpu)?;
    /// let (depths, order) = (gpu.upload(&[2.0_f32, -1.0, 0.5])?, gpu.upload(&[0_u32; 3])?);
    ///
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// sort.record_indices(&mut encoder, &depths, &order, Len::All)?;
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.download::<f32>(&depths)?, [-1.0, 0.5, 2.0]);
    /// assert_eq!(gpu.download::<u32>(&order)?, [1, 2, 0]);
    /// # Ok::<(), upsweep::Error>(())
    /// ```
    Sort<K, V = ()>(SortKernels), SortBuilder(SortOptions)
}

impl<K: Word, V> SortBuilder<K, V> {
    /// Moves a value of type `W` with each key.
    pub fn values<W: Word>(self) -> SortBuilder<K, W> {
        SortBuilder { capacity: self.capacity, ..SortBuilder::with(self.settings) }
    }

    order_settings!();

    /// Compiles the kernels and allocates the scratch: a little over one copy of keys and values.
    pub fn build(&self, gpu: &Gpu) -> Result<Sort<K, V>> {
        let keys = Keys::of::<K>(Order::new::<K>(self.settings)?);
        self.finish(gpu, |capacity| SortKernels::new(gpu, keys, words_of::<V>(), capacity))
    }
}

impl<K: Word> Sort<K> {
    /// Starts a plan, which sorts keys alone, ascending by all their bits, unless set otherwise.
    pub fn builder() -> SortBuilder<K> {
        SortBuilder::with(SortOptions::new())
    }

    /// Records the sorting of `keys`.
    pub fn record<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        keys: impl Into<Slice<'a, K>>,
        len: Len<'a>,
    ) -> Result<()> {
        self.record_spans(encoder, [Span::new("keys", keys)?], false, len)
    }
}

impl<K: Word, V: Word> Sort<K, V> {
    /// Records the sorting of `keys`, and the moving of `values` with them.
    pub fn record<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        keys: impl Into<Slice<'a, K>>,
        values: impl Into<Slice<'a, V>>,
        len: Len<'a>,
    ) -> Result<()> {
        self.record_spans(
            encoder,
            [Span::new("keys", keys)?, Span::new("values", values)?],
            false,
            len,
        )
    }
}

impl<K: Word> Sort<K, u32> {
    /// Records an argsort: `keys` are sorted, and `indices` gets the place that each came from.
    pub fn record_indices<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        keys: impl Into<Slice<'a, K>>,
        indices: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        self.record_spans(
            encoder,
            [Span::new("keys", keys)?, Span::new("indices", indices)?],
            true,
            len,
        )
    }
}

impl<K: Word, V> Sort<K, V> {
    fn record_spans<'a, const N: usize>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        spans: [Span<'a>; N],
        make_indices: bool,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, spans) = plan::resolve(len, self.capacity, spans)?;
        plan::check_disjoint(&spans, &[], length)?;
        plan::record(&self.gpu, encoder, |steps| {
            self.kernels.add(steps, spans[0], spans.get(1).copied(), make_indices, length)
        })
    }
}
