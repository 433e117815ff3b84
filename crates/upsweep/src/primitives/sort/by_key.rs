//! The plan that culls the caller's records, makes their keys and sorts them.

use upsweep_gpu::plan::Span;

use super::by_key_kernels::SortByKernels;
use crate::runtime::kernels::Keys;
use crate::runtime::plan::{self, types::plan_types};
use crate::runtime::plan::{Access, Stage};
use crate::types::custom::Code;
use crate::types::words::words_of;
use crate::{Gpu, Item, Len, Recorder, Result, Slice, SortOptions, Word};

plan_types! {
    /// A plan that lists the indices of records of type `T` in the order of a key that your WGSL makes of each. The
    /// records stay where they are, and you keep no buffer of keys. The order is that of a [`Sort`](crate::Sort).
    ///
    /// ```wgsl
    /// fn key(record: T, index: u32) -> K       // `index` is optional; a 64-bit key is a vec2u, low word first
    /// fn keep(record: T, index: u32) -> bool   // optional: only the records that pass are listed
    /// ```
    ///
    /// ```
    /// use upsweep::{Arguments, Gpu, Len, Recording, SortBy};
    ///
    /// let wgsl = "
    ///     @group(1) @binding(0) var<uniform> eye: vec2f;
    ///     fn keep(point: vec2f) -> bool { return point.y > eye.y; }
    ///     fn key(point: vec2f) -> f32 { return distance(point, eye); }";
    /// let gpu = Gpu::new()?;
    /// let sort = SortBy::<[f32; 2], f32>::builder(wgsl).capacity(3).build(&gpu)?;
    /// let points = gpu.upload(&[[0.0_f32, 9.0], [0.0, 1.0], [1.0, 3.0]])?;
    /// let (near_first, count) = (gpu.upload(&[0_u32; 3])?, gpu.upload(&[0_u32])?);
    ///
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// let eye = Arguments::new().bytes("eye", bytemuck::bytes_of(&[0.0_f32, 2.0]));
    /// let mut recording = Recording::new(&mut encoder).arguments(&eye);
    /// sort.record(&mut recording, &points, &near_first, &count, Len::All)?;
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.download::<u32>(&count)?, [2]);
    /// assert_eq!(gpu.download::<u32>(&near_first)?[..2], [2, 0]);
    /// # Ok::<(), upsweep::Error>(())
    /// ```
    SortBy<T, K>(SortByKernels), SortByBuilder(Settings)
}

#[derive(Clone, Debug)]
struct Settings {
    wgsl: String,
    options: SortOptions,
}

impl<T: Item, K: Word> SortByBuilder<T, K> {
    /// See [`SortOptions::descending`].
    pub fn descending(mut self) -> Self {
        self.settings.options = self.settings.options.descending();
        self
    }

    /// See [`SortOptions::bits`].
    pub fn bits(mut self, bits: std::ops::Range<u32>) -> Self {
        self.settings.options = self.settings.options.bits(bits);
        self
    }

    /// Checks the WGSL, compiles the kernels and allocates the scratch: two keys and an index for each record.
    pub fn build(&self, gpu: &Gpu) -> Result<SortBy<T, K>> {
        let (words, key_words) = (words_of::<T>(), words_of::<K>());
        self.finish(
            gpu,
            Self::build,
            |capacity| [Stage::of::<T>(capacity)],
            |gpu, capacity| {
                let code = Code::of_records(&self.settings.wgsl, words, key_words)?;
                SortByKernels::new(
                    gpu,
                    words,
                    Keys::in_buffer::<K>(self.settings.options)?,
                    code,
                    capacity,
                )
            },
        )
    }
}

impl<T: Item, K: Word> SortBy<T, K> {
    /// Starts a plan, which sorts in ascending order of all the keys' bits unless set otherwise.
    pub fn builder(wgsl: impl Into<String>) -> SortByBuilder<T, K> {
        SortByBuilder::with(Settings { wgsl: wgsl.into(), options: SortOptions::new() })
    }

    /// Records the writing of the kept records' indices, in order, and of their number to `count`. `indices` needs room
    /// for all to be kept; the rest of it stays as it was.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        records: impl Into<Slice<'a, T>>,
        indices: impl Into<Slice<'a, u32>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        self.record_slices(encoder, records.into(), (None, indices.into()), count.into(), len)
    }

    /// The same, and writes the sorted keys too.
    #[plan::labelled]
    pub fn record_with_keys<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        records: impl Into<Slice<'a, T>>,
        (keys, indices): (impl Into<Slice<'a, K>>, impl Into<Slice<'a, u32>>),
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        self.record_slices(
            encoder,
            records.into(),
            (Some(keys.into()), indices.into()),
            count.into(),
            len,
        )
    }

    fn record_slices<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        records: Slice<'a, T>,
        (keys, indices): (Option<Slice<'a, K>>, Slice<'a, u32>),
        count: Slice<'a, u32>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [records]) =
            plan::resolve(len, self.capacity, [Span::new("records", records)?])?;
        let own_keys = self.kernels.own_keys(length);
        let keys = keys.map_or(Ok(own_keys), |keys| plan::sized("keys", keys, length.bound))?;
        let (indices, count) =
            (plan::sized("indices", indices, length.bound)?, plan::sized("count", count, 1)?);
        plan::check_disjoint(&[keys, indices, count], &[records], length)?;
        plan::record_staged(
            &self.gpu,
            encoder,
            &[length],
            [Access::read(records, length)],
            |steps, [records]| {
                self.kernels.add(steps, records, [keys, indices, count], length);
            },
        )
    }
}
