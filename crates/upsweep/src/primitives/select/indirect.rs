use upsweep_gpu::plan::{Player, check_disjoint};

use crate::runtime::kernels::program;
use crate::shaders::select::indirect_args::{
    Args, Constants, DISPATCH, INSTANCES, Kernel, VERTICES,
};
use crate::{Error, Gpu, Recorder, Result, Slice, runtime::plan};

/// What an indirect call does with a count. Its other arguments are 0, or 1 for an instance count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Indirect {
    /// For `dispatch_workgroups_indirect`: enough workgroups for the count. Past the device's limit
    /// for `x` they spill into `y`, so number them `id.y * num_workgroups.x + id.x`.
    Dispatch {
        /// The elements that one workgroup handles.
        per_workgroup: u32,
    },
    /// For `draw_indirect`: one instance, with the count as its vertices.
    Draw,
    /// For `draw_indirect`: the count as the number of instances.
    DrawInstances {
        /// The vertices of one instance.
        vertices: u32,
    },
    /// For `draw_indexed_indirect`: one instance, with the count as its indices.
    DrawIndexed,
    /// For `draw_indexed_indirect`: the count as the number of instances.
    DrawIndexedInstances {
        /// The indices of one instance.
        indices: u32,
    },
}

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
    kernel: Kernel,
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
        let max_groups = gpu.profile().max_groups_per_dimension;
        let kernel = program(gpu, gpu.tuning().utility).with(Constants { max_groups }).compile()?;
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
        let (form, size, words) = match indirect {
            Indirect::Dispatch { per_workgroup: 0 } => {
                return Err(Error::invalid(
                    "dispatch",
                    "a workgroup must handle at least 1 element",
                ));
            }
            Indirect::Dispatch { per_workgroup } => (DISPATCH, per_workgroup, 3),
            Indirect::Draw => (VERTICES, 0, 4),
            Indirect::DrawIndexed => (VERTICES, 0, 5),
            Indirect::DrawInstances { vertices } => (INSTANCES, vertices, 4),
            Indirect::DrawIndexedInstances { indices } => (INSTANCES, indices, 5),
        };
        let (count, args) = (plan::sized("count", count, 1)?, plan::sized("args", args, words)?);
        check_disjoint(&[args], [count])?;
        let capacity = self.capacity.try_into().unwrap_or(u32::MAX);
        let args = Args { count, args, form, size, words: words as u32, capacity };
        plan::record(&self.gpu, encoder, &[], |steps| _ = steps.dispatch(&self.kernel, 1, args))
    }
}
