use upsweep_gpu::plan::Span;

use super::kernels::DecodeKernels;
use crate::runtime::plan::types::plan_types;
use crate::runtime::plan::{Access, Stage};
use crate::types::words::words_of;
use crate::{Gpu, Len, Number, Recorder, Result, Slice, runtime::plan};

plan_types! {
    /// A plan that expands runs of elements of type `T`. Every workgroup has the same amount to do,
    /// however uneven the runs. Its capacity is of the elements that it writes.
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
    RleDecode<T>(DecodeKernels), RleDecodeBuilder(Option<usize>)
}

impl<T: Number> RleDecodeBuilder<T> {
    /// The most runs that one recording takes, each of which needs a word of scratch. By default it
    /// is the capacity.
    pub fn run_capacity(self, runs: usize) -> Self {
        Self { settings: Some(runs), ..self }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<RleDecode<T>> {
        let stages =
            |capacity| [self.settings.unwrap_or(capacity), capacity].map(Stage::of_bits::<T>);
        self.finish(gpu, Self::build, stages, |gpu, capacity| {
            let runs =
                plan::checked_capacity::<T::Promoted>(gpu, self.settings.or(Some(capacity)))?;
            DecodeKernels::new(gpu, words_of::<T>(), capacity, runs)
        })
    }
}

impl<T: Number> RleDecode<T> {
    /// Starts a plan.
    pub fn builder() -> RleDecodeBuilder<T> {
        RleDecodeBuilder::with(None)
    }

    /// Records the expansion of `len` runs into the start of `output`.
    ///
    /// `count` gets the sum of their lengths, or `u32::MAX` if it is larger. What lies past the end
    /// of `output` or past the capacity is left out, which shows as a `count` above those.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        values: impl Into<Slice<'a, T>>,
        lengths: impl Into<Slice<'a, u32>>,
        output: impl Into<Slice<'a, T>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let inputs = [Span::new("values", values)?, Span::new("lengths", lengths)?];
        let (length, inputs) = plan::resolve_within(
            len,
            ("run_capacity", self.builder.settings.unwrap_or(self.capacity)),
            inputs,
        )?;
        let output = Span::new("output", output)?.take(self.capacity);
        let outputs = [output, plan::sized("count", count, 1)?];
        plan::check_disjoint(&outputs, &inputs, length)?;
        let ([values, lengths], [_, count]) = (inputs, outputs);
        let accesses = [Access::read(values, length), Access::write_counted(output, count)];
        plan::record_staged(&self.gpu, encoder, &[length], accesses, |steps, [values, output]| {
            self.kernels.add(steps, [values, lengths], [output, count], length)
        })
    }
}
