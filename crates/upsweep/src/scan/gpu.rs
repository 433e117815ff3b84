use std::marker::PhantomData;

use upsweep_gpu::span::Span;
use upsweep_gpu::steps::Steps;

use super::ScanOptions;
use super::kernels::{Operator, ScanKernels};
use crate::fold::kernels::{Arguments, Bounds, ByWidth, Heads};
use crate::fold::recipe::Recipe;
use crate::{Gpu, Len, Op, Result, Slice, Word, plan, wgpu};

/// A plan that scans elements of type `T`, in one pass over them.
///
/// ```
/// use upsweep::{Gpu, Len, Scan};
///
/// let gpu = Gpu::new()?;
/// let scan = Scan::<u32>::builder().exclusive().capacity(3).build(&gpu)?;
/// let (sizes, total) = (gpu.upload(&[3_u32, 1, 4])?, gpu.upload(&[0_u32])?);
///
/// let mut encoder = gpu.device().create_command_encoder(&Default::default());
/// scan.record_with_total(&mut encoder, &sizes, &sizes, &total, Len::All)?;
/// gpu.queue().submit([encoder.finish()]);
/// assert_eq!(gpu.download::<u32>(&sizes)?, [0, 3, 4]);
/// assert_eq!(gpu.download::<u32>(&total)?, [8]);
/// # Ok::<(), upsweep::Error>(())
/// ```
#[derive(Debug)]
pub struct Scan<T> {
    gpu: Gpu,
    capacity: usize,
    kernels: ByWidth<ScanKernels>,
    element: PhantomData<T>,
}

/// The settings of a [`Scan`]. It is an inclusive sum unless told otherwise.
#[derive(Clone, Debug)]
#[must_use]
pub struct ScanBuilder<T> {
    options: ScanOptions,
    capacity: Option<usize>,
    element: PhantomData<T>,
}

impl<T: Word> ScanBuilder<T> {
    /// See [`ScanOptions::op`].
    pub fn op(self, op: Op) -> Self {
        Self { options: self.options.op(op), ..self }
    }

    /// See [`ScanOptions::exclusive`].
    pub fn exclusive(self) -> Self {
        Self { options: self.options.exclusive(), ..self }
    }

    /// The most elements that one recording takes. It must be set.
    pub fn capacity(self, capacity: usize) -> Self {
        Self { capacity: Some(capacity), ..self }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Scan<T>> {
        let capacity = plan::checked_capacity::<T>(gpu, self.capacity)?;
        let ScanOptions { op, exclusive } = self.options;
        let kernels = match T::WIDTH {
            32 => ByWidth::Word(ScanKernels::new(
                gpu,
                Operator::new(T::KIND, op),
                exclusive,
                capacity,
            )?),
            _ => ByWidth::wide(
                gpu,
                Recipe::built_in(gpu, T::KIND, 2, op)?,
                Heads::NoneOrInPlace,
                Some(self.options.prefix()),
                capacity,
            )?,
        };
        Ok(Scan { gpu: gpu.clone(), capacity, kernels, element: PhantomData })
    }
}

impl<T: Word> Scan<T> {
    /// Starts a plan.
    pub fn builder() -> ScanBuilder<T> {
        ScanBuilder { options: ScanOptions::new(), capacity: None, element: PhantomData }
    }

    /// Records the scan of `input` into `output`.
    ///
    /// Give the same slice as both to scan in place, which reads it twice. Any other overlap is an
    /// error.
    pub fn record<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        input: impl Into<Slice<'a, T>>,
        output: impl Into<Slice<'a, T>>,
        len: Len<'a>,
    ) -> Result<()> {
        self.record_spans(encoder, input.into(), output.into(), None, len)
    }

    /// Like [`Scan::record`], and writes the total of all elements to the first element of `total`.
    pub fn record_with_total<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        input: impl Into<Slice<'a, T>>,
        output: impl Into<Slice<'a, T>>,
        total: impl Into<Slice<'a, T>>,
        len: Len<'a>,
    ) -> Result<()> {
        let total = plan::sized("total", total, 1)?;
        self.record_spans(encoder, input.into(), output.into(), Some(total), len)
    }

    /// The device memory that the plan holds.
    pub fn scratch_bytes(&self) -> u64 {
        self.kernels.scratch_bytes(ScanKernels::scratch_bytes)
    }

    fn record_spans<'a>(
        &self,
        encoder: &mut wgpu::CommandEncoder,
        input: Slice<'a, T>,
        output: Slice<'a, T>,
        total: Option<Span<'a>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        let output = plan::sized("output", output, length.bound)?;
        let written: Vec<_> = [output].into_iter().chain(total).collect();
        let apart = (!input.is_same(&output)).then_some(input);
        plan::check_disjoint(&written, apart.as_slice(), length)?;
        let mut steps = Steps::default();
        match &self.kernels {
            ByWidth::Word(kernels) => kernels.add(&mut steps, input, output, total, length),
            ByWidth::Wide(kernels) => {
                let arguments = Arguments {
                    input: Some(input),
                    bounds: Bounds::Whole(length),
                    output: Some(output),
                    total,
                };
                kernels.add(&mut steps, arguments, &Default::default());
            }
        }
        Ok(steps.record(&self.gpu, encoder)?)
    }
}
