use std::marker::PhantomData;

use upsweep::runtime::plan::labelled;
use upsweep::runtime::plan::sized;
use upsweep::{Gpu, Recorder, Result, Slice};
use upsweep_gpu::plan::{Scratch, Steps, check_disjoint};

use super::kernels::{Arguments, Correlator};
use super::{Extent, Sweep};
use crate::gpu::picture::Source;
use crate::{Intensity, Size};

/// A plan that correlates a picture of `T` with a mask of `f32`, both on the GPU. See [`crate::correlate`].
///
/// Nothing checks the samples: a NaN spreads through its tile. The error grows with a picture's offset, so
/// take that off first if the mask cancels it.
///
/// ```
/// use upsweep_image::{Correlate, Extent, Gpu, Size};
///
/// let gpu = Gpu::new()?;
/// let builder = Correlate::<u8>::builder(Size::new(4, 1, 1), Size::new(2, 1, 1));
/// let correlate = builder.extent(Extent::Valid).build(&gpu)?;
/// let (base, mask) = (gpu.upload(&[1_u8, 2, 3, 4])?, gpu.upload(&[1.0_f32, 10.0])?);
/// let output = gpu.upload(&vec![0.0_f32; correlate.output_size().samples()])?;
///
/// let mut encoder = gpu.device().create_command_encoder(&Default::default());
/// correlate.record(&mut encoder, &base, &mask, &output)?;
/// gpu.queue().submit([encoder.finish()]);
/// assert_eq!(gpu.download::<f32>(&output)?, [21.0, 32.0, 43.0]);
/// # Ok::<(), upsweep_image::Error>(())
/// ```
#[derive(Debug)]
pub struct Correlate<T> {
    gpu: Gpu,
    correlator: Correlator,
    scratch: Scratch,
    sample: PhantomData<T>,
}

/// The settings of a [`Correlate`].
#[derive(Clone, Debug)]
#[must_use]
pub struct CorrelateBuilder<T> {
    label: Option<String>,
    base: Size,
    mask: Size,
    extent: Extent,
    sample: PhantomData<T>,
}

impl<T: Intensity> CorrelateBuilder<T> {
    upsweep::label_setting!();

    /// The offsets. The default is [`Extent::Forward`].
    pub fn extent(self, extent: Extent) -> Self {
        Self { extent, ..self }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Correlate<T>> {
        let gpu = &gpu.for_plan(self.label.as_deref());
        Correlate::new(gpu, Sweep::new(self.base, self.mask, self.extent)?)
    }
}

impl<T: Intensity> Correlate<T> {
    /// For pictures and masks of these sizes.
    pub fn builder(base: Size, mask: Size) -> CorrelateBuilder<T> {
        CorrelateBuilder { label: None, base, mask, extent: Extent::default(), sample: PhantomData }
    }

    pub(super) fn new(gpu: &Gpu, sweep: Sweep) -> Result<Self> {
        let correlator = Correlator::new(gpu, sweep)?;
        let scratch = Scratch::new(gpu, "the tiles' spectra", correlator.scratch_words())?;
        Ok(Self { gpu: gpu.clone(), correlator, scratch, sample: PhantomData })
    }

    /// The offsets across and down, with one channel.
    pub fn output_size(&self) -> Size {
        let [width, height] = self.correlator.sweep.outputs;
        Size::new(width, height, 1)
    }

    /// Records the correlation of `base` with `mask` into `output`. Samples of 8 and 16 bits are packed.
    #[labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        base: impl Into<Slice<'a, T>>,
        mask: impl Into<Slice<'a, f32>>,
        output: impl Into<Slice<'a, f32>>,
    ) -> Result<()> {
        let sweep = self.correlator.sweep;
        let (base, mask) =
            (Source::new("base", base, sweep.base)?, sized("mask", mask, sweep.mask.samples())?);
        let (output, mut steps) =
            (sized("output", output, self.output_size().samples())?, Steps::default());
        check_disjoint(&[output], [base.span, mask])?;
        let scratch = self.scratch.span();
        self.correlator.add(
            &mut steps,
            Arguments { base, mask, is_prepared: false, dc_offsets: None, scratch, output },
        );
        Ok(steps.record(&self.gpu, encoder)?)
    }

    /// The device memory that the plan holds.
    pub fn scratch_bytes(&self) -> u64 {
        self.scratch.bytes() + self.correlator.scratch_bytes()
    }
}
