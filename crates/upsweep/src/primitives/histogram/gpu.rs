use upsweep_gpu::plan::{Length, Span};

use super::Bins;
use super::stages::{Kernels, Outputs, Settings};
use crate::runtime::plan::types::plan_types;
use crate::runtime::plan::{self, texture};
use crate::wgpu::TextureView;
use crate::{Gpu, Len, Recorder, Result, Sample, Slice, SortKey};

plan_types! {
    /// A plan that counts samples of type `T` into `u32` bins. Samples of 8 and 16 bits are packed. The capacity
    /// includes any padding of rows. A 16-bit float is counted as the `f32` of the same value is.
    ///
    /// ```
    /// use upsweep::{Bins, Gpu, Histogram, Len};
    ///
    /// let gpu = Gpu::new()?;
    /// let builder = Histogram::<f32>::builder().bins(Bins::spanning(3)).cumulative();
    /// let histogram = builder.capacity(4).build(&gpu)?;
    /// let input = gpu.upload(&[1.0_f32, 7.0, 2.0, 4.0])?;
    /// let (counts, range) = (gpu.upload(&[0_u32; 3])?, gpu.upload(&[0.0_f32; 2])?);
    ///
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// histogram.record_with_range(&mut encoder, &input, &counts, &range, Len::All)?;
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.download::<u32>(&counts)?, [2, 3, 4]);
    /// assert_eq!(gpu.download::<f32>(&range)?, [1.0, 7.0]);
    /// # Ok::<(), upsweep::Error>(())
    /// ```
    Histogram<T>(Kernels), HistogramBuilder(Settings)
}

impl<T: SortKey> HistogramBuilder<T> {
    /// The bins. With [`Bins::spanning`], each recording finds its range and edges on the GPU, which takes
    /// samples of 32 bits or fewer.
    pub fn bins(mut self, bins: Bins) -> Self {
        self.settings.options.bins = bins;
        self
    }

    /// See [`HistogramOptions::channels`](crate::HistogramOptions::channels).
    pub fn channels(mut self, channels: usize) -> Self {
        self.settings.options = self.settings.options.channels(channels);
        self
    }

    /// See [`HistogramOptions::rows`](crate::HistogramOptions::rows).
    pub fn rows(mut self, width: usize, stride: usize) -> Self {
        self.settings.options = self.settings.options.rows(width, stride);
        self
    }

    /// Gives the cumulative distribution: each bin counts itself and all before it in its channel.
    pub fn cumulative(mut self) -> Self {
        self.settings.cumulative = true;
        self
    }

    /// Reads a texture in place of a slice, and so needs no capacity. `wgsl` makes a sample of 32 bits of each texel:
    ///
    /// ```wgsl
    /// fn transform(texel: vec4f, place: vec2u) -> f32  // `place` is optional
    /// ```
    ///
    /// The view is 2D, and of any format that gives floats: `Rgba16Float`, `Rgba8Unorm` or a depth, for instance. Its
    /// first mip level is read. To leave a texel out, give a sample outside bins that are not clamped.
    pub fn texture(mut self, wgsl: impl Into<String>) -> Self {
        self.settings.texture = Some(wgsl.into());
        self.capacity(0)
    }

    /// The percentiles, from 0 to 100, that a recording can write too. Each is interpolated within its bin, between the
    /// edges as they were before any clamping. With no samples, it is the lowest edge.
    pub fn percentiles(mut self, percents: &[f32]) -> Self {
        self.settings.percents = percents.to_vec();
        self
    }

    /// Compiles the kernels and allocates the scratch. The edges go up through the queue.
    pub fn build(&self, gpu: &Gpu) -> Result<Histogram<T>> {
        self.finish_as(gpu, Self::build, size_of::<T>(), |gpu, _| {
            Kernels::new::<T>(
                gpu,
                &self.settings,
                &texture::code::<T>(self.settings.texture.as_deref())?,
            )
        })
    }
}

impl<T: SortKey> Histogram<T> {
    /// Starts a plan, which has one channel and a bin per value unless told otherwise.
    pub fn builder() -> HistogramBuilder<T> {
        HistogramBuilder::with(Settings {
            options: Bins::per_value().into(),
            cumulative: false,
            texture: None,
            percents: Vec::new(),
        })
    }

    /// Records the counting of `input` into `counts`: all the bins of one channel, then of the next.
    /// What `counts` held does not matter.
    ///
    /// A whole buffer is a whole number of words, so give the length of packed samples that do not
    /// fill their last word.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        counts: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        self.record_slice(encoder, input.into(), self.outputs(counts.into(), None)?, len)
    }

    /// Like [`Histogram::record`] for [`Bins::spanning`], and writes the lowest and highest finite
    /// samples to the first two elements of `range`. If there is none, they are 0 and 1.
    #[plan::labelled]
    pub fn record_with_range<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        counts: impl Into<Slice<'a, u32>>,
        range: impl Into<Slice<'a, <T::Promoted as Sample>::Word>>,
        len: Len<'a>,
    ) -> Result<()>
    where
        T::Promoted: Sample,
    {
        let outputs = self.kernels.outputs(
            Span::new("counts", counts)?,
            Some(Span::new("range", range)?),
            None,
        )?;
        self.record_slice(encoder, input.into(), outputs, len)
    }

    /// Like [`Histogram::record`], and writes the [percentiles](HistogramBuilder::percentiles) of one channel after
    /// another.
    #[plan::labelled]
    pub fn record_with_percentiles<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        counts: impl Into<Slice<'a, u32>>,
        percentiles: impl Into<Slice<'a, f32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let outputs = self.outputs(counts.into(), Some(percentiles.into()))?;
        self.record_slice(encoder, input.into(), outputs, len)
    }

    /// Records the counting of the texels of `view`, in a plan that was built with [`HistogramBuilder::texture`].
    #[plan::labelled]
    pub fn record_texture<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        view: &TextureView,
        counts: impl Into<Slice<'a, u32>>,
    ) -> Result<()> {
        self.record_view(encoder, view, self.outputs(counts.into(), None)?)
    }

    /// The same, and writes the [percentiles](HistogramBuilder::percentiles), as auto-exposure needs.
    #[plan::labelled]
    pub fn record_texture_with_percentiles<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        view: &TextureView,
        counts: impl Into<Slice<'a, u32>>,
        percentiles: impl Into<Slice<'a, f32>>,
    ) -> Result<()> {
        self.record_view(encoder, view, self.outputs(counts.into(), Some(percentiles.into()))?)
    }

    fn outputs<'a>(
        &self,
        counts: Slice<'a, u32>,
        percentiles: Option<Slice<'a, f32>>,
    ) -> Result<Outputs<'a>> {
        let percentiles = percentiles.map(|slice| Span::new("percentiles", slice)).transpose()?;
        self.kernels.outputs(Span::new("counts", counts)?, None, percentiles)
    }

    fn record_slice<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: Slice<'a, T>,
        outputs: Outputs<'a>,
        len: Len<'a>,
    ) -> Result<()> {
        texture::check_input(self.builder.settings.texture.is_some(), false)?;
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        self.kernels.check(input, outputs, length)?;
        plan::record(&self.gpu, encoder, &[length], |steps| {
            self.kernels.add(steps, input, outputs, length)
        })
    }

    fn record_view(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        view: &TextureView,
        outputs: Outputs,
    ) -> Result<()> {
        texture::check_input(self.builder.settings.texture.is_some(), true)?;
        self.kernels.check(Span::default(), outputs, Length::default())?;
        texture::record(&self.gpu, encoder, view, |steps, length| {
            self.kernels.add(steps, Span::default(), outputs, length)
        })
    }
}
