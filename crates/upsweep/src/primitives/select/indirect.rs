use upsweep_gpu::plan::{Span, Steps};

use super::indirect_kernel::{Indirect, IndirectKernel};
use crate::{Gpu, Recorder, Result, Slice, runtime::plan};

/// A plan that turns a count on the GPU into the arguments of an indirect dispatch or draw.
///
/// Other plans clamp a length on the GPU to their capacity. Give this one the same capacity, or a draw could read
/// past what they wrote.
///
/// ```
/// use upsweep::{Gpu, Indirect, IndirectArgs};
///
/// let gpu = Gpu::new()?;
/// let indirect = IndirectArgs::builder().capacity(1000).build(&gpu)?;
/// let (count, args) = (gpu.upload(&[130_u32])?, gpu.upload(&[0_u32; 3])?);
///
/// let mut encoder = gpu.device().create_command_encoder(&Default::default());
/// indirect.record(&mut encoder, &count, Indirect::Dispatch { per_workgroup: 64 }, &args)?;
/// gpu.queue().submit([encoder.finish()]);
/// assert_eq!(gpu.download::<u32>(&args)?, [3, 1, 1]);
/// # Ok::<(), upsweep::Error>(())
/// ```
#[derive(Debug)]
pub struct IndirectArgs {
    gpu: plan::Handle,
    kernel: IndirectKernel,
    capacity: usize,
}

/// The settings of an [`IndirectArgs`].
#[derive(Clone, Debug)]
#[must_use]
pub struct IndirectArgsBuilder {
    capacity: usize,
    label: Option<String>,
}

impl IndirectArgsBuilder {
    crate::label_setting!();

    /// The count is clamped to this. By default it is not clamped.
    pub fn capacity(self, capacity: usize) -> Self {
        Self { capacity, ..self }
    }

    /// Compiles the kernel. It needs no scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<IndirectArgs> {
        let kernel = IndirectKernel::new(gpu)?;
        let gpu = plan::Handle::new(gpu, self.label.as_deref());
        Ok(IndirectArgs { gpu, kernel, capacity: self.capacity })
    }
}

impl IndirectArgs {
    /// Starts a plan.
    pub fn builder() -> IndirectArgsBuilder {
        IndirectArgsBuilder { capacity: usize::MAX, label: None }
    }

    /// A plan that takes any count as it is.
    pub fn new(gpu: &Gpu) -> Result<Self> {
        Self::builder().build(gpu)
    }

    /// What the count is clamped to.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// Raises the capacity to `capacity`, if it is lower. It returns a `Result` only to be like the other plans'.
    pub fn reserve(&mut self, capacity: usize) -> Result<()> {
        self.capacity = self.capacity.max(capacity);
        Ok(())
    }

    /// Records the writing of `args` from the first element of `count`: three words for a dispatch,
    /// four for a draw, five for an indexed one. The buffer of `args` needs the usage `STORAGE`
    /// for this, and `INDIRECT` to be used afterwards.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        count: impl Into<Slice<'a, u32>>,
        indirect: Indirect,
        args: impl Into<Slice<'a, u32>>,
    ) -> Result<()> {
        let (spans, mut steps) =
            ([Span::new("count", count)?, Span::new("args", args)?], Steps::default());
        self.kernel.add(&mut steps, indirect, spans, self.capacity)?;
        Ok(steps.record(&self.gpu, encoder)?)
    }
}
