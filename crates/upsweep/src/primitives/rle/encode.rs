use upsweep_gpu::plan::Span;

use super::kernels::EncodeKernels;
use crate::runtime::plan::types::plan_types;
use crate::runtime::plan::{Access, Stage};
use crate::types::words::words_of;
use crate::{Gpu, Len, Number, Recorder, Result, Slice, runtime::plan};

plan_types! {
    /// A plan that finds the runs of bit-equal elements of type `T`, in one pass.
    ///
    /// ```
    /// use upsweep::{Gpu, Len, RleEncode};
    ///
    /// let gpu = Gpu::new()?;
    /// let encode = RleEncode::<u32>::builder().capacity(3).build(&gpu)?;
    /// let (input, count) = (gpu.upload(&[7_u32, 7, 2])?, gpu.upload(&[0_u32])?);
    /// let (values, lengths) = (gpu.upload(&[0_u32; 3])?, gpu.upload(&[0_u32; 3])?);
    ///
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// encode.record(&mut encoder, &input, &values, &lengths, &count, Len::All)?;
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.download::<u32>(&count)?, [2]);
    /// assert_eq!(gpu.download::<u32>(&lengths)?, [2, 1, 0]);
    /// # Ok::<(), upsweep::Error>(())
    /// ```
    RleEncode<T>(EncodeKernels), RleEncodeBuilder(())
}

impl<T: Number> RleEncodeBuilder<T> {
    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<RleEncode<T>> {
        self.finish(
            gpu,
            Self::build,
            |capacity| [capacity; 2].map(Stage::of_bits::<T>),
            |gpu, capacity| EncodeKernels::new(gpu, words_of::<T>(), capacity),
        )
    }
}

impl<T: Number> RleEncode<T> {
    /// Starts a plan.
    pub fn builder() -> RleEncodeBuilder<T> {
        RleEncodeBuilder::with(())
    }

    /// Records the writing of each run's element to `values`, its length to `lengths`, and the
    /// number of runs to `count`. Both outputs need room for every element to be a run; the rest of
    /// them stays as it was.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        input: impl Into<Slice<'a, T>>,
        values: impl Into<Slice<'a, T>>,
        lengths: impl Into<Slice<'a, u32>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let (length, [input]) = plan::resolve(len, self.capacity, [Span::new("input", input)?])?;
        let outputs = [
            plan::sized("values", values, length.bound)?,
            plan::sized("lengths", lengths, length.bound)?,
            plan::sized("count", count, 1)?,
        ];
        plan::check_disjoint(&outputs, &[input], length)?;
        let [values, lengths, count] = outputs;
        let accesses = [Access::read(input, length), Access::write_counted(values, count)];
        plan::record_staged(&self.gpu, encoder, &[length], accesses, |steps, [input, values]| {
            self.kernels.add(steps, input, [values, lengths, count], length)
        })
    }
}
