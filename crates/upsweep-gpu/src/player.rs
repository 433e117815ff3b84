//! Plays a plan's data to wgpu: it compiles variants into pipelines, and records dispatches into a compute pass.

use std::any::Any;
use std::borrow::Cow;
use std::sync::Arc;

use wgpu::util::DeviceExt;
use wgpu::{Backend, BufferBindingType, BufferUsages, ShaderSource};

use crate::device::lock;
use crate::plan::{
    ALIGNMENT, Buffer, Checks, Compiled, Dispatch, Grid, MAX_BUFFERS, Player, Profile, Scratch,
    Tuning, Variant,
};
use crate::shaders::util::dispatch::PARAMS_BINDING;
use crate::{Gpu, GpuError, Result, module};

/// The usages of every buffer that the library makes for data.
pub(crate) const DATA: BufferUsages =
    BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

pub(crate) const ENTRY_POINT: &str = "entry";

struct Pipeline {
    pipeline: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
    param_words: usize,
}

impl Buffer for wgpu::Buffer {
    fn bytes(&self) -> u64 {
        self.size()
    }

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
        if let Some(kernel) = lock(&self.shared.kernels).get(&variant) {
            return Ok(kernel.clone());
        }
        // It is made now, so that recording need not allocate it.
        placeholder(self)?;
        // The cache is not locked meanwhile, so that threads compile different kernels side by side.
        let linked = variant.link().map_err(GpuError::failed)?;
        let ir = module::parse(&linked.wgsl)?;
        let param_words = module::param_bytes(&ir) as usize / 4;
        let shader = shader_module(self, &variant, &linked, ir)?;
        let pipeline = self
            .guarded(|| pipeline(self, &variant, &shader, &linked.storage_bindings, param_words))?;
        let (name, storage_bindings) = (variant.name(), linked.storage_bindings);
        let kernel = Arc::new(Compiled { name, storage_bindings, pipeline: Box::new(pipeline) });
        Ok(lock(&self.shared.kernels).entry(variant).or_insert(kernel).clone())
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

/// Gives wgpu a variant that has been linked and parsed, if it fits the device.
pub(crate) fn shader_module(
    gpu: &Gpu,
    variant: &Variant,
    linked: &upsweep_wesl::Linked,
    mut ir: naga::Module,
) -> Result<wgpu::ShaderModule> {
    // wgpu does not check workgroup memory, and a kernel that takes too much can hang a card.
    let limits = &gpu.shared.limits;
    let threads =
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    for (needed, limit, unit) in [
        (variant.workgroup, threads, "threads in a workgroup"),
        (
            module::workgroup_bytes(&ir),
            limits.max_compute_workgroup_storage_size,
            "bytes of workgroup memory",
        ),
        (
            linked.storage_bindings.len() as u32,
            limits.max_storage_buffers_per_shader_stage,
            "storage buffers",
        ),
    ] {
        GpuError::check_limit("a kernel", needed.into(), limit.into(), unit)?;
    }

    if gpu.info().backend == Backend::Vulkan {
        module::order_subgroup_barriers(&mut ir);
    }
    let source = match gpu.info().backend {
        Backend::BrowserWebGpu => ShaderSource::Wgsl(Cow::Borrowed(&linked.wgsl)),
        _ => ShaderSource::Naga(Cow::Owned(ir)),
    };
    let descriptor = wgpu::ShaderModuleDescriptor { label: Some(variant.name()), source };
    let checks = wgpu::ShaderRuntimeChecks {
        force_loop_bounding: variant.checks == Checks::All,
        bounds_checks: variant.checks != Checks::None,
        ..Default::default()
    };
    // SAFETY: a check is off only where the caller of `Program::trusted` or `Program::without_bounds_checks`, which
    // are unsafe, has promised that the kernel does not need it.
    gpu.guarded(|| unsafe { gpu.device().create_shader_module_trusted(descriptor, checks) })
}

fn pipeline(
    gpu: &Gpu,
    variant: &Variant,
    module: &wgpu::ShaderModule,
    storage_bindings: &[u32],
    param_words: usize,
) -> Pipeline {
    let (device, label, immediates) =
        (gpu.device(), Some(variant.name()), gpu.profile().has_immediates);
    let storage = storage_bindings
        .iter()
        .map(|&number| (number, BufferBindingType::Storage { read_only: false }));
    let entries: Vec<_> = storage
        .chain((!immediates).then_some((PARAMS_BINDING, BufferBindingType::Uniform)))
        .map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        })
        .collect();
    let layout = device
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
    let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label,
        bind_group_layouts: &[Some(&layout)],
        immediate_size: if immediates { 4 * param_words as u32 } else { 0 },
    });
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&pipeline_layout),
        module,
        entry_point: Some(ENTRY_POINT),
        compilation_options: wgpu::PipelineCompilationOptions {
            constants: &[],
            // That is slow on some back ends, so each kernel clears what it needs.
            zero_initialize_workgroup_memory: false,
        },
        cache: None,
    });
    Pipeline { pipeline, layout, param_words }
}

fn pipeline_of<'a>(dispatch: &Dispatch<'a>) -> &'a Pipeline {
    dispatch.kernel.pipeline.downcast_ref().expect("a plan is played by the player that built it")
}

/// Records the dispatches as one compute pass. The encoder is touched only once all of them have proved valid.
pub(crate) fn record(
    gpu: &Gpu,
    encoder: &mut wgpu::CommandEncoder,
    dispatches: &[Dispatch],
) -> Result<()> {
    let grids = dispatches.iter().map(|dispatch| dispatch.grid(gpu)).collect::<Result<Vec<_>>>()?;
    let bind_groups = bind_groups(gpu, dispatches)?;
    gpu.guarded(|| {
        let descriptor =
            wgpu::ComputePassDescriptor { label: Some("upsweep"), timestamp_writes: None };
        let mut pass = encoder.begin_compute_pass(&descriptor);
        for ((dispatch, bind_group), grid) in dispatches.iter().zip(&bind_groups).zip(grids) {
            let Pipeline { pipeline, param_words, .. } = pipeline_of(dispatch);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, bind_group, &[]);
            if gpu.profile().has_immediates {
                pass.set_immediates(0, bytemuck::cast_slice(&dispatch.params()[..*param_words]));
            }
            match grid {
                Grid::Direct([x, y]) => pass.dispatch_workgroups(x, y, 1),
                Grid::Indirect(buffer, at) => {
                    pass.dispatch_workgroups_indirect(as_wgpu(buffer), at)
                }
            }
            crate::timing::mark(&mut pass, dispatch.kernel.name);
        }
    })
}

fn bind_groups(gpu: &Gpu, dispatches: &[Dispatch]) -> Result<Vec<wgpu::BindGroup>> {
    let placeholder = placeholder(gpu)?;
    let bindings =
        dispatches.iter().map(|dispatch| dispatch.bindings(gpu)).collect::<Result<Vec<_>>>()?;
    gpu.guarded(|| {
        let uniforms = (!gpu.profile().has_immediates).then(|| uniforms(gpu, dispatches));
        let groups =
            dispatches.iter().zip(bindings).enumerate().map(|(index, (dispatch, bindings))| {
                let storage = bindings.iter().enumerate().map(|(slot, binding)| {
                    let (offset, size) = (binding.offset, wgpu::BufferSize::new(binding.size));
                    let range = binding.buffer.map(|buffer| wgpu::BufferBinding {
                        buffer: as_wgpu(buffer),
                        offset,
                        size,
                    });
                    // Each slot has its own part of the placeholder, since writable bindings may not overlap.
                    (binding.number, range.unwrap_or(block_of(placeholder, slot)))
                });
                let entries: Vec<_> = storage
                    .chain(
                        uniforms.as_ref().map(|buffer| (PARAMS_BINDING, block_of(buffer, index))),
                    )
                    .map(|(binding, range)| wgpu::BindGroupEntry {
                        binding,
                        resource: wgpu::BindingResource::Buffer(range),
                    })
                    .collect();
                gpu.device().create_bind_group(&wgpu::BindGroupDescriptor {
                    label: Some(dispatch.kernel.name),
                    layout: &pipeline_of(dispatch).layout,
                    entries: &entries,
                })
            });
        groups.collect()
    })
}

/// The parameters of each dispatch, a block apart. It is a new buffer each time: a write to a shared one would land
/// before the whole submission, and so change the parameters of earlier recordings.
fn uniforms(gpu: &Gpu, dispatches: &[Dispatch]) -> wgpu::Buffer {
    let mut contents = vec![0_u32; dispatches.len() * ALIGNMENT as usize / 4];
    for (block, dispatch) in contents.chunks_mut(ALIGNMENT as usize / 4).zip(dispatches) {
        block[..dispatch.params().len()].copy_from_slice(dispatch.params());
    }
    gpu.device().create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: Some("parameters"),
        contents: bytemuck::cast_slice(&contents),
        usage: BufferUsages::UNIFORM,
    })
}

fn block_of(buffer: &wgpu::Buffer, index: usize) -> wgpu::BufferBinding<'_> {
    wgpu::BufferBinding {
        buffer,
        offset: index as u64 * ALIGNMENT,
        size: wgpu::BufferSize::new(ALIGNMENT),
    }
}

/// Stands in for empty and unused slices, which cannot be bound.
fn placeholder(gpu: &Gpu) -> Result<&wgpu::Buffer> {
    if let Some(buffer) = gpu.shared.placeholder.get() {
        return Ok(buffer);
    }
    let buffer =
        gpu.create_buffer("placeholder", MAX_BUFFERS as u64 * ALIGNMENT, BufferUsages::STORAGE)?;
    Ok(gpu.shared.placeholder.get_or_init(|| buffer))
}
