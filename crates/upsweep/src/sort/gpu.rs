use std::marker::PhantomData;
use std::ops::Range;

use upsweep_gpu::span::Span;
use upsweep_gpu::steps::Steps;

use super::SortOptions;
use super::kernels::SortKernels;
use super::order::Order;
use crate::chunks::words_of;
use crate::plan::keys::Keys;
use crate::{Gpu, Len, Result, Slice, Word, plan, wgpu};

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
#[derive(Debug)]
pub struct Sort<K, V = ()> {
    gpu: Gpu,
    capacity: usize,
    kernels: SortKernels,
    types: PhantomData<(K, V)>,
}

/// The settings of a [`Sort`]. It sorts keys alone, ascending, by all bits, unless told otherwise.
#[derive(Clone, Debug)]
#[must_use]
pub struct SortBuilder<K, V = ()> {
    options: SortOptions,
    capacity: Option<usize>,
    types: PhantomData<(K, V)>,
}

impl<K: Word, V> SortBuilder<K, V> {
    /// Moves a value of type `W` with each key.
    pub fn values<W: Word>(self) -> SortBuilder<K, W> {
        SortBuilder { options: self.options, capacity: self.capacity, types: PhantomData }
    }

    /// See [`SortOptions::descending`].
    pub fn descending(self) -> Self {
        Self { options: self.options.descending(), ..self }
    }

    /// See [`SortOptions::bits`].
    pub fn bits(self, bits: Range<u32>) -> Self {
        Self { options: self.options.bits(bits), ..self }
    }

    /// The most keys that one recording takes. It must be set.
    pub fn capacity(self, capacity: usize) -> Self {
        Self { capacity: Some(capacity), ..self }
    }

    /// Compiles the kernels and allocates the scratch: a little over one copy of keys and values.
    pub fn build(&self, gpu: &Gpu) -> Result<Sort<K, V>> {
        let order = Order::new::<K>(self.options)?;
        let capacity =
            plan::checked_capacity_of(gpu, self.capacity, size_of::<K>().max(size_of::<V>()))?;
        let kernels = SortKernels::new(gpu, Keys::of::<K>(order), words_of::<V>(), capacity)?;
        Ok(Sort { gpu: gpu.clone(), capacity, kernels, types: PhantomData })
    }
}

impl<K: Word> Sort<K> {
    /// Starts a plan.
    pub fn builder() -> SortBuilder<K> {
        SortBuilder { options: SortOptions::new(), capacity: None, types: PhantomData }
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
    /// The device memory that the plan holds.
    pub fn scratch_bytes(&self) -> u64 {
        self.kernels.scratch_bytes()
    }

    fn record_spans<'a, const N: usize>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        spans: [Span<'a>; N],
        make_indices: bool,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, spans) = plan::resolve(len, self.capacity, spans)?;
        plan::check_disjoint(&spans, &[], length)?;
        let mut steps = Steps::default();
        self.kernels.add(&mut steps, spans[0], spans.get(1).copied(), make_indices, length);
        Ok(steps.record(&self.gpu, encoder)?)
    }
}
