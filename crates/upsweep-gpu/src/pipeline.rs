//! Compiles variants into wgpu's pipelines.
//!
//! A kernel is linked when a plan asks for it, which is quick. Its pipeline is made in a second step, so that a plan's
//! kernels can all take that step side by side.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use upsweep_wesl::Linked;
use wgpu::{Backend, BindGroupLayout, BindingType, BufferBindingType, ShaderSource};

use crate::arguments::Variable;
use crate::device::lock;
use crate::plan::{Checks, Compiled, Player, Variant};
use crate::shaders::util::dispatch::PARAMS_BINDING;
use crate::{Gpu, GpuError, Result, module};

pub(crate) const ENTRY_POINT: &str = "entry";

pub(crate) struct Pipeline {
    pub pipeline: wgpu::ComputePipeline,
    pub layout: BindGroupLayout,
    /// The variables of the caller's WGSL, and the layout of their bind group if there are any.
    pub variables: Vec<Variable>,
    pub variables_layout: Option<BindGroupLayout>,
    pub param_words: usize,
}

/// What this player keeps in [`Compiled::pipeline`].
struct Lazy {
    variant: Variant,
    linked: Linked,
    pipeline: OnceLock<Result<Pipeline>>,
}

/// Links a kernel, or finds it already linked.
pub(crate) fn link(gpu: &Gpu, variant: Variant) -> Result<Arc<Compiled>> {
    if let Some(kernel) = lock(&gpu.shared.kernels).get(&variant) {
        return Ok(kernel.clone());
    }
    // It is made now, so that recording need not allocate it.
    crate::bind_groups::placeholder(gpu)?;
    let linked = variant.link().map_err(GpuError::failed)?;
    let (name, storage_bindings) = (variant.name(), linked.storage_bindings.clone());
    let lazy = Lazy { variant: variant.clone(), linked, pipeline: OnceLock::new() };
    let kernel = Arc::new(Compiled { name, storage_bindings, pipeline: Box::new(lazy) });
    Ok(lock(&gpu.shared.kernels).entry(variant).or_insert(kernel).clone())
}

fn lazy(kernel: &Compiled) -> &Lazy {
    kernel.pipeline.downcast_ref().expect("a plan is played by the player that built it")
}

pub(crate) fn is_compiled(kernel: &Compiled) -> bool {
    lazy(kernel).pipeline.get().is_some_and(Result::is_ok)
}

/// The kernel's pipeline. The first thread to ask makes it, and any other waits for that.
pub(crate) fn of<'a>(gpu: &Gpu, kernel: &'a Compiled) -> Result<&'a Pipeline> {
    let lazy = lazy(kernel);
    let outcome = lazy.pipeline.get_or_init(|| compile(gpu, &lazy.variant, &lazy.linked));
    // A later attempt may succeed, as after a lack of memory.
    outcome.as_ref().map_err(|error| {
        lock(&gpu.shared.kernels).remove(&lazy.variant);
        error.clone()
    })
}

fn compile(gpu: &Gpu, variant: &Variant, linked: &Linked) -> Result<Pipeline> {
    let ir = module::parse(&linked.wgsl)?;
    let param_words = module::param_bytes(&ir) as usize / 4;
    let globals = ir.global_variables.iter();
    let variables = Vec::from_iter(globals.filter_map(|(_, global)| Variable::of(&ir, global)));
    let shader = shader_module(gpu, variant, linked, ir)?;

    let (device, label, immediates) =
        (gpu.device(), Some(variant.name()), gpu.profile().has_immediates);
    let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    let storage = buffer(BufferBindingType::Storage { read_only: false });
    let own = linked.storage_bindings.iter().map(|&number| (number, storage));
    let own =
        own.chain((!immediates).then_some((PARAMS_BINDING, buffer(BufferBindingType::Uniform))));
    gpu.guarded(|| {
        let layout = group_layout(gpu, label, own);
        let variables_layout = (!variables.is_empty())
            .then(|| group_layout(gpu, label, variables.iter().map(|own| (own.binding, own.ty))));
        let layouts = Vec::from_iter([&layout].into_iter().chain(&variables_layout).map(Some));
        let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &layouts,
            immediate_size: if immediates { 4 * param_words as u32 } else { 0 },
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label,
            layout: Some(&pipeline_layout),
            module: &shader,
            entry_point: Some(ENTRY_POINT),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                // That is slow on some back ends, so each kernel clears what it needs.
                zero_initialize_workgroup_memory: false,
            },
            cache: gpu.pipeline_cache.as_ref(),
        });
        Pipeline { pipeline, layout, variables, variables_layout, param_words }
    })
}

fn group_layout(
    gpu: &Gpu,
    label: Option<&str>,
    bindings: impl Iterator<Item = (u32, BindingType)>,
) -> BindGroupLayout {
    let entries = Vec::from_iter(bindings.map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
        binding,
        visibility: wgpu::ShaderStages::COMPUTE,
        ty,
        count: None,
    }));
    gpu.device()
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries })
}

/// Gives wgpu a variant that has been linked and parsed, if it fits the device.
pub(crate) fn shader_module(
    gpu: &Gpu,
    variant: &Variant,
    linked: &Linked,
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
            crate::variables::storage_buffers(&ir),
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
