use upsweep_gpu::plan::Span;

use super::kernels::DecodeKernels;
use crate::runtime::plan::{self, types::plan_types};
use crate::{Gpu, Len, Recorder, Result, Slice};

plan_types! {
    /// A plan that lists the outputs of items that each yield some number of them, as a splat yields the tiles that it
    /// touches. Every thread has the same amount to do, however uneven those numbers are.
    ///
    /// An output is its item's index, and its own rank among that item's outputs. The capacity is of outputs.
    ///
    /// ```
    /// use upsweep::{Expand, Gpu, Len};
    ///
    /// let gpu = Gpu::new()?;
    /// let expand = Expand::builder().capacity(3).build(&gpu)?;
    /// let sizes = gpu.upload(&[2_u32, 0, 1])?;
    /// let (output, count) = (gpu.upload(&[[0_u32; 2]; 3])?, gpu.upload(&[0_u32])?);
    ///
    /// let mut encoder = gpu.device().create_command_encoder(&Default::default());
    /// expand.record(&mut encoder, &sizes, &output, &count, Len::All)?;
    /// gpu.queue().submit([encoder.finish()]);
    /// assert_eq!(gpu.download::<[u32; 2]>(&output)?, [[0, 0], [0, 1], [2, 0]]);
    /// # Ok::<(), upsweep::Error>(())
    /// ```
    Expand<>(DecodeKernels), ExpandBuilder(Option<usize>)
}

impl ExpandBuilder {
    /// The most items that one recording takes, each of which needs a word of scratch. By default it is the capacity.
    pub fn item_capacity(self, items: usize) -> Self {
        Self { settings: Some(items), ..self }
    }

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Expand> {
        self.finish_as(gpu, Self::build, size_of::<[u32; 2]>(), |gpu, capacity| {
            let items = plan::checked_capacity::<u32>(gpu, self.settings.or(Some(capacity)))?;
            DecodeKernels::new(gpu, 0, capacity, items)
        })
    }
}

impl Expand {
    /// Starts a plan.
    pub fn builder() -> ExpandBuilder {
        ExpandBuilder::with(None)
    }

    /// Records the listing of `sizes[i]` outputs for each of `len` items, in order, at the start of `output`.
    ///
    /// `count` gets the sum of the sizes, or `u32::MAX` if it is larger. What lies past the end of `output` or past the
    /// capacity is left out, which shows as a `count` above those.
    #[plan::labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        sizes: impl Into<Slice<'a, u32>>,
        output: impl Into<Slice<'a, [u32; 2]>>,
        count: impl Into<Slice<'a, u32>>,
        len: Len<'a>,
    ) -> Result<()> {
        let items = ("item_capacity", self.builder.settings.unwrap_or(self.capacity));
        let (length, [sizes]) = plan::resolve_within(len, items, [Span::new("sizes", sizes)?])?;
        let outputs =
            [Span::new("output", output)?.take(self.capacity), plan::sized("count", count, 1)?];
        plan::check_disjoint(&outputs, &[sizes], length)?;
        plan::record(&self.gpu, encoder, &[length], |steps| {
            self.kernels.add(steps, [Span::default(), sizes], outputs, length)
        })
    }
}
