//! Plays a plan's data to wgpu: it allocates buffers, and records dispatches into a compute pass.

use std::any::Any;
use std::sync::Arc;

use wgpu::{BufferUsages, ComputePass};

use crate::plan::{Buffer, Compiled, Dispatch, Grid, Player, Profile, Scratch, Tuning, Variant};
use crate::recorder::{Recording, Target};
use crate::{Gpu, GpuError, Result, bind_groups, pipeline};

/// The usages of every buffer that the library makes for data.
pub(crate) const DATA: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

impl Buffer for wgpu::Buffer {
    fn is(&self, other: &dyn Buffer) -> bool {
        self == as_wgpu(other)
    }
}

pub(crate) fn as_wgpu(buffer: &dyn Buffer) -> &wgpu::Buffer {
    (buffer as &dyn Any).downcast_ref().expect("a plan is played by the player that built it")
}

impl Scratch {
    /// The buffer, for a transfer.
    pub fn buffer(&self) -> &wgpu::Buffer {
        as_wgpu(&*self.buffer)
    }
}

impl Player for Gpu {
    fn profile(&self) -> &Profile {
        &self.shared.profile
    }

    fn tuning(&self) -> &Tuning {
        &self.tuning
    }

    fn compile(&self, variant: Variant) -> Result<Arc<Compiled>> {
        let kernel = pipeline::link(self, variant)?;
        pipeline::of(self, &kernel)?;
        Ok(kernel)
    }

    fn allocate(
        &self,
        name: &'static str,
        bytes: u64,
        contents: &[u32],
    ) -> Result<Arc<dyn Buffer>> {
        let buffer = self.create_buffer(name, bytes, DATA)?;
        if !contents.is_empty() {
            self.guarded(|| self.queue().write_buffer(&buffer, 0, bytemuck::cast_slice(contents)))?;
        }
        Ok(Arc::new(buffer))
    }

    fn allocate_indirect(&self, name: &'static str, bytes: u64) -> Option<Arc<dyn Buffer>> {
        // Only an adapter says whether it has indirect dispatches, and a host hands over just its device.
        let buffer = self.create_buffer(name, bytes, DATA | BufferUsages::INDIRECT).ok()?;
        Some(Arc::new(buffer))
    }
}

/// Records the dispatches into one compute pass. The target is touched only once all of them have proved valid.
pub(crate) fn record(gpu: &Gpu, recording: Recording, dispatches: &[Dispatch]) -> Result<()> {
    let Recording { target, timestamp_writes, arguments } = recording;
    if timestamp_writes.is_some() && matches!(target, Target::Pass(_)) {
        return Err(GpuError::TimestampsInPass);
    }
    let grids = dispatches.iter().map(|dispatch| dispatch.grid(gpu)).collect::<Result<Vec<_>>>()?;
    let pipelines = dispatches.iter().map(|dispatch| pipeline::of(gpu, dispatch.kernel));
    let pipelines = pipelines.collect::<Result<Vec<_>>>()?;
    let bind_groups = bind_groups::of(gpu, dispatches, &pipelines, arguments)?;

    let play = |pass: &mut ComputePass| {
        for (index, dispatch) in dispatches.iter().enumerate() {
            let (pipeline, (own, variables)) = (pipelines[index], &bind_groups[index]);
            pass.set_pipeline(&pipeline.pipeline);
            pass.set_bind_group(0, own, &[]);
            if let Some(variables) = variables {
                pass.set_bind_group(crate::variables::GROUP, variables, &[]);
            }
            if gpu.profile().has_immediates {
                let params = &dispatch.params()[..pipeline.param_words];
                pass.set_immediates(0, bytemuck::cast_slice(params));
            }
            match grids[index] {
                Grid::Direct([x, y]) => pass.dispatch_workgroups(x, y, 1),
                Grid::Indirect(buffer, at) => {
                    pass.dispatch_workgroups_indirect(as_wgpu(buffer), at)
                }
            }
            crate::timing::mark(pass, dispatch.kernel.name);
        }
    };
    let label = gpu.label().unwrap_or("upsweep");
    gpu.guarded(|| match target {
        Target::Encoder(encoder) => {
            let descriptor = wgpu::ComputePassDescriptor { label: Some(label), timestamp_writes };
            play(&mut encoder.begin_compute_pass(&descriptor));
        }
        Target::Pass(pass) => pass.lend(&mut |pass| {
            pass.push_debug_group(label);
            play(pass);
            pass.pop_debug_group();
        }),
    })
}
