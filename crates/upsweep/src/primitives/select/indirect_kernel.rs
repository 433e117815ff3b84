//! The kernel that turns a count into the arguments of an indirect call.

use upsweep_gpu::plan::{Player, Span, Steps, check_disjoint};

use crate::runtime::checks::cut;
use crate::runtime::kernels::program;
use crate::shaders::select::indirect_args::{
    Args, Constants, DISPATCH, INSTANCES, Kernel, VERTICES,
};
use crate::{Error, Result};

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

#[derive(Debug)]
pub struct IndirectKernel(Kernel);

impl IndirectKernel {
    pub fn new(gpu: &dyn Player) -> Result<Self> {
        let max_groups = gpu.profile().max_groups_per_dimension;
        Ok(Self(program(gpu, gpu.tuning().utility).with(Constants { max_groups }).compile()?))
    }

    /// Checks the slices, and adds the dispatch. The count is clamped to `capacity`.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        indirect: Indirect,
        [count, args]: [Span<'a>; 2],
        capacity: usize,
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
        let (count, args) = (cut(count, 1)?, cut(args, words)?);
        check_disjoint(&[args], [count])?;
        let capacity = capacity.try_into().unwrap_or(u32::MAX);
        let args = Args { count, args, form, size, words: words as u32, capacity };
        steps.dispatch(&self.0, 1, args);
        Ok(())
    }
}
