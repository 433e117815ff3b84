use std::marker::PhantomData;

use upsweep_gpu::plan::Span;

use super::kernels::DecodeKernels;
use crate::types::words::words_of;
use crate::{Gpu, Len, Result, Slice, Word, runtime::plan, wgpu};

/// A plan that expands runs of elements of type `T`. Every workgroup has the same amount to do,
/// however uneven the runs.
///
/// ```
/// use upsweep::{Gpu, Len, RleDecode};
///
/// let gpu = Gpu::new()?;
/// let decode = RleDecode::<u32>::builder().capacity(4).build(&gpu)?;
/// let (values, lengths) = (gpu.upload(&[7_u32, 5, 2])?, gpu.upload(&[2_u32, 0, 1])?);
/// let (output, count) = (gpu.upload(&[0_u32; 4])?, gpu.upload(&[0_u32])?);
///
/// let mut encoder = gpu.device().create_command_encoder(&Default::default());
/// decode.record(&mut encoder, &values, &lengths, &output, &count, Len::All)?;
/// gpu.queue().submit([encoder.finish()]);
/// assert_eq!(gpu.download::<u32>(&output)?, [7, 7, 2, 0]);
/// assert_eq!(gpu.download::<u32>(&count)?, [3]);
/// # Ok::<(), upsweep::Error>(())
/// ```
#[derive(Debug)]
pub struct RleDecode<T> {
    gpu: Gpu,
    capacity: usize,
    run_capacity: usize,
    kernels: DecodeKernels,
    element: PhantomData<T>,
}

/// The settings of an [`RleDecode`].
#[derive(Clone, Debug)]
#[must_use]
pub struct RleDecodeBuilder<T> {
    capacity: Option<usize>,
    run_capacity: Option<usize>,
    element: PhantomData<T>,
}

impl<T: Word> RleDecodeBuilder<T> {
    /// The most elements that one recording writes. It must be set.
    pub fn capacity(self, capacity: usize) -> Self {
        Self { capacity: Some(capacity), ..self }
    }

    /// The most runs that one recording takes, each of which needs a word of scratch. By default it
    /// is the capacity.
    pub fn run_capacity(self, runs: usize) -> Self {
        Self { run_capacity: Some(runs), ..self }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<RleDecode<T>> {
        let capacity = plan::checked_capacity::<T>(gpu, self.capacity)?;
        let run_capacity = plan::checked_capacity::<T>(gpu, self.run_capacity.or(self.capacity))?;
        let kernels = DecodeKernels::new(gpu, words_of::<T>(), capacity, run_capacity)?;
        Ok(RleDecode { gpu: gpu.clone(), capacity, run_capacity, kernels, element: PhantomData })
    }
}

impl<T: Word> RleDecode<T> {
    /// Starts a plan.
    pub fn builder() -> RleDecodeBuilder<T> {
        RleDecodeBuilder { capacity: None, run_capacity: None, element: PhantomData }
    }

    /// Records the expansion of `len` runs into the start of `output`.
    ///
    /// `count` gets the sum of their lengths, or `u32::MAX` if it is larger. What lies past the end
    /// of `output` or past the capacity is left out, which shows as a `count` above those.
    pub fn record<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        values: impl Into<Slice<'a, T>>,
        lengths: impl Into<Slice<'a, u32>>,
        output: impl Into<Slice<'a, T>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let inputs = [Span::new("values", values)?, Span::new("lengths", lengths)?];
        let (length, inputs) =
            plan::resolve_within(len, ("run_capacity", self.run_capacity), inputs)?;
        let output = Span::new("output", output)?.take(self.capacity);
        let outputs = [output, plan::sized("count", count, 1)?];
        plan::check_disjoint(&outputs, &inputs, length)?;
        plan::record(&self.gpu, encoder, |steps| self.kernels.add(steps, inputs, outputs, length))
    }

    /// The device memory that the plan holds.
    pub fn scratch_bytes(&self) -> u64 {
        self.kernels.scratch_bytes()
    }
}
