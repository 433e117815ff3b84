use upsweep_gpu::plan::{Length, Span};

use super::ScanOptions;
use super::kernels::ScanKernels;
use crate::primitives::generic_scan::kernels::{Arguments, Bounds, ByWidth, Heads};
use crate::primitives::generic_scan::word_operator::WordOperator;
use crate::runtime::plan::types::plan_types;
use crate::runtime::plan::{Access, Stage};
use crate::{Gpu, Len, Number, Op, Recorder, Result, Slice, runtime::plan};

plan_types! {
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
    Scan<T>(ByWidth<ScanKernels>), ScanBuilder(ScanOptions)
}

impl ByWidth<ScanKernels> {
    fn scratch_bytes(&self) -> u64 {
        self.scratch_bytes_by(ScanKernels::scratch_bytes)
    }
}

impl<T: Number> ScanBuilder<T> {
    /// See [`ScanOptions::op`].
    pub fn op(self, op: Op) -> Self {
        Self { settings: self.settings.op(op), ..self }
    }

    /// See [`ScanOptions::exclusive`].
    pub fn exclusive(self) -> Self {
        Self { settings: self.settings.exclusive(), ..self }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Scan<T>> {
        let (op, prefix) = (self.settings.op, self.settings.prefix());
        let stages = |capacity| [capacity, capacity, 1].map(Stage::of::<T>);
        self.finish(gpu, Self::build, stages, |gpu, capacity| {
            if T::WIDTH <= 32 {
                return ScanKernels::new(gpu, T::KIND, op, prefix, capacity).map(ByWidth::Word);
            }
            let operator = WordOperator::built_in(gpu, T::KIND, 2, op)?;
            ByWidth::wide(gpu, operator, Heads::NoneOrInPlace, Some(prefix), capacity)
        })
    }
}

impl<T: Number> Scan<T> {
    /// Starts a plan, which is an inclusive sum unless set otherwise.
    pub fn builder() -> ScanBuilder<T> {
        ScanBuilder::with(ScanOptions::new())
    }

    /// Records the scan of `input` into `output`.
    ///
    /// Give the same slice as both to scan in place, which reads it twice. Any other overlap is an
    /// error.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        output: impl Into<Slice<'a, T>>,
        len: Len<'a>,
    ) -> Result<()> {
        self.record_spans(encoder, input.into(), output.into(), None, len)
    }

    /// Like [`Scan::record`], and writes the total of all elements to the first element of `total`.
    #[plan::labelled]
    pub fn record_with_total<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        output: impl Into<Slice<'a, T>>,
        total: impl Into<Slice<'a, T>>,
        len: Len<'a>,
    ) -> Result<()> {
        let total = plan::sized("total", total, 1)?;
        self.record_spans(encoder, input.into(), output.into(), Some(total), len)
    }

    fn record_spans<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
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
        let accesses = [
            Access::read(input, length),
            Access::write(output, length),
            Access::write(total.unwrap_or_default(), Length::exactly(1)),
        ];
        plan::record_staged(
            &self.gpu,
            encoder,
            &[length],
            accesses,
            |steps, [input, output, total]| match &self.kernels {
                ByWidth::Word(kernels) => {
                    kernels.add(steps, input, output, (!total.is_empty()).then_some(total), length)
                }
                ByWidth::Wide(kernels) => {
                    kernels.add(
                        steps,
                        Arguments { input, output, total, ..Arguments::of(Bounds::Whole(length)) },
                    );
                }
            },
        )
    }
}
