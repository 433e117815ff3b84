use upsweep_gpu::plan::{Length, Span};

use super::SortOptions;
use super::kernels::{Arguments, SortKernels};
use crate::runtime::kernels::Keys;
use crate::runtime::plan::types::{order_settings, plan_types};
use crate::runtime::plan::{Access, Stage};
use crate::types::words::words_of;
use crate::{Error, Gpu, Item, Len, Number, Recorder, Result, Slice, SortKey, runtime::plan};

plan_types! {
    /// A plan that sorts keys of type `K`, alone or with values of type `V`. It works in place, or into other slices.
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

impl<K: SortKey, V> SortBuilder<K, V> {
    /// Moves a value of type `W` with each key. It may be any plain data of 16 bits or of whole words.
    pub fn values<W: Item>(self) -> SortBuilder<K, W> {
        SortBuilder { common: self.common, ..SortBuilder::with(self.settings) }
    }

    order_settings!();

    /// Compiles the kernels and allocates the scratch: a little over one copy of keys and values.
    pub fn build(&self, gpu: &Gpu) -> Result<Sort<K, V>> {
        self.finish(
            gpu,
            Self::build,
            |capacity| [capacity; 2].map(Stage::of_bits::<V>),
            |gpu, capacity| {
                SortKernels::new(
                    gpu,
                    Keys::in_buffer::<K>(self.settings)?,
                    words_of::<V>(),
                    capacity,
                )
            },
        )
    }
}

impl<K: SortKey> Sort<K> {
    /// Starts a plan, which sorts keys alone, ascending by all their bits, unless set otherwise.
    pub fn builder() -> SortBuilder<K> {
        SortBuilder::with(SortOptions::new())
    }

    /// Records the sorting of `keys`.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        keys: impl Into<Slice<'a, K>>,
        len: Len<'a>,
    ) -> Result<()> {
        self.record_in_place(encoder, [Span::new("keys", keys)?], false, len)
    }

    /// Records the sorting of `keys` into `sorted_keys`. The input stays as it is.
    #[plan::labelled]
    pub fn record_into<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        keys: impl Into<Slice<'a, K>>,
        sorted_keys: impl Into<Slice<'a, K>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [keys]) = plan::resolve(len, self.capacity, [Span::new("keys", keys)?])?;
        let sorted_keys = plan::sized("sorted_keys", sorted_keys, length.bound)?;
        self.record_apart(encoder, &[keys], &[sorted_keys], length)
    }
}

impl<K: SortKey, V: Number> Sort<K, V> {
    /// [`Sort::record_pairs`], for values that are numbers.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        keys: impl Into<Slice<'a, K>>,
        values: impl Into<Slice<'a, V>>,
        len: Len<'a>,
    ) -> Result<()> {
        self.record_pairs(encoder, keys, values, len)
    }
}

impl<K: SortKey, V: Item> Sort<K, V> {
    /// Records the sorting of `keys`, and the moving of `values` with them.
    #[plan::labelled]
    pub fn record_pairs<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        keys: impl Into<Slice<'a, K>>,
        values: impl Into<Slice<'a, V>>,
        len: Len<'a>,
    ) -> Result<()> {
        self.record_in_place(encoder, Self::pairs(keys, values)?, false, len)
    }

    /// Records the same into other slices. The input stays as it is.
    ///
    /// ```
    /// use upsweep::{Gpu, Len, Sort};
    ///
    /// let gpu = Gpu::new()?;
    /// let sort = Sort::<f32>::builder().values::<[f32; 3]>().capacity(2).build(&gpu)?;
    /// let (depths, colours) = (gpu.upload(&[2.0_f32, 0.5])?, gpu.upload(&[[1.0_f32; 3], [0.0; 3]])?);
    /// let (near_first, drawn) = (gpu.upload(&[0.0_f32; 2])?, gpu.upload(&[0.0_f32; 6])?);
    ///
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// sort.record_pairs_into(&mut encoder, (&depths, &colours), (&near_first, &drawn), Len::All)?;
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.download::<[f32; 3]>(&drawn)?, [[0.0; 3], [1.0; 3]]);
    /// # Ok::<(), upsweep::Error>(())
    /// ```
    #[plan::labelled]
    pub fn record_pairs_into<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        (keys, values): (impl Into<Slice<'a, K>>, impl Into<Slice<'a, V>>),
        (sorted_keys, sorted_values): (impl Into<Slice<'a, K>>, impl Into<Slice<'a, V>>),
        len: Len<'a>,
    ) -> Result<()> {
        let (length, input) = plan::resolve(len, self.capacity, Self::pairs(keys, values)?)?;
        let output = [
            plan::sized("sorted_keys", sorted_keys, length.bound)?,
            plan::sized("sorted_values", sorted_values, length.bound)?,
        ];
        self.record_apart(encoder, &input, &output, length)
    }

    fn pairs<'a>(
        keys: impl Into<Slice<'a, K>>,
        values: impl Into<Slice<'a, V>>,
    ) -> Result<[Span<'a>; 2]> {
        check_has_values::<V>()?;
        Ok([Span::new("keys", keys)?, Span::new("values", values)?])
    }
}

impl<K: SortKey> Sort<K, u32> {
    /// Records an argsort: `keys` are sorted, and `indices` gets the place that each came from.
    #[plan::labelled]
    pub fn record_indices<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        keys: impl Into<Slice<'a, K>>,
        indices: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let spans = [Span::new("keys", keys)?, Span::new("indices", indices)?];
        self.record_in_place(encoder, spans, true, len)
    }

    /// Records an argsort that leaves `keys` as they are.
    #[plan::labelled]
    pub fn record_indices_into<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        keys: impl Into<Slice<'a, K>>,
        (sorted_keys, indices): (impl Into<Slice<'a, K>>, impl Into<Slice<'a, u32>>),
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [keys]) = plan::resolve(len, self.capacity, [Span::new("keys", keys)?])?;
        let output = [
            plan::sized("sorted_keys", sorted_keys, length.bound)?,
            plan::sized("indices", indices, length.bound)?,
        ];
        self.record_apart(encoder, &[keys], &output, length)
    }
}

impl<K: SortKey, V> Sort<K, V> {
    fn record_in_place<'a, const N: usize>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        spans: [Span<'a>; N],
        makes_indices: bool,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, spans) = plan::resolve(len, self.capacity, spans)?;
        plan::check_disjoint(&spans, &[], length)?;
        let [keys, values] = as_pair(&spans);
        plan::record_staged(
            &self.gpu,
            encoder,
            &[length],
            [Access::update(values, length)],
            |steps, [values]| {
                self.kernels.add(
                    steps,
                    Arguments { makes_indices, ..Arguments::in_place([keys, values], length) },
                )
            },
        )
    }

    /// Where only the output has values, they are the indices.
    fn record_apart<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: &[Span<'a>],
        output: &[Span<'a>],
        length: Length<'a>,
    ) -> Result<()> {
        plan::check_disjoint(output, input, length)?;
        let makes_indices = output.len() > input.len();
        let ([keys, values], [sorted_keys, moved]) = (as_pair(input), as_pair(output));
        let accesses = [Access::read(values, length), Access::write(moved, length)];
        plan::record_staged(&self.gpu, encoder, &[length], accesses, |steps, [values, moved]| {
            let (input, output) = (Some([keys, values]), [sorted_keys, moved]);
            self.kernels.add(steps, Arguments { input, output, makes_indices, length })
        })
    }
}

pub(super) fn check_has_values<V>() -> Result<()> {
    let fault = || Error::invalid("values", "the plan has none: call `values` before `build`");
    (size_of::<V>() > 0).then_some(()).ok_or_else(fault)
}

/// The keys, and the values if there are any.
pub(super) fn as_pair<'a>(spans: &[Span<'a>]) -> [Span<'a>; 2] {
    [spans[0], spans.get(1).copied().unwrap_or_default()]
}
