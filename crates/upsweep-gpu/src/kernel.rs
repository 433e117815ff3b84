//! Compiled kernels, and the cache that compiles each once.

use std::borrow::Cow;
use std::sync::Arc;

use wgpu::{Backend, BufferBindingType, Features, ShaderSource};

use crate::device::lock;
use crate::program::Program;
use crate::{Gpu, GpuError, Result, module};

/// Room for the parameters of any kernel. Vulkan promises this much.
pub(crate) const IMMEDIATE_BYTES: u32 = 128;

pub(crate) const ENTRY_POINT: &str = "entry";

/// Which of wgpu's run-time checks a kernel has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Checks {
    None,
    /// Without the counter in each loop, which keeps drivers from unrolling it, and so arrays from
    /// staying in registers.
    Bounds,
    All,
}

/// A compute pipeline, and the names that its buffers and parameters go by.
#[derive(Clone, Debug)]
pub struct Kernel(pub(crate) Arc<Compiled>);

#[derive(Debug)]
pub(crate) struct Compiled {
    pub name: &'static str,
    pub pipeline: wgpu::ComputePipeline,
    pub layout: wgpu::BindGroupLayout,
    pub buffers: Vec<&'static str>,
    /// Whether each is indexed by pairs of words.
    pub in_pairs: Vec<bool>,
    pub viewed: Vec<usize>,
    pub params: Vec<&'static str>,
}

pub(crate) fn uses_immediates(gpu: &Gpu) -> bool {
    gpu.has(Features::IMMEDIATES) && gpu.shared.limits.max_immediate_size >= IMMEDIATE_BYTES
}

impl Kernel {
    pub(crate) fn cached(program: &Program) -> Result<Self> {
        let gpu = program.gpu;
        let key = (program.source(uses_immediates(gpu)), program.checks);
        if let Some(kernel) = lock(&gpu.shared.kernels).get(&key) {
            return Ok(kernel.clone());
        }
        let mut module = module::parse(&key.0)?;
        check_limits(program, &module)?;
        if gpu.info().backend == Backend::Vulkan {
            module::order_subgroup_barriers(&mut module);
        }
        let source = match gpu.info().backend {
            Backend::BrowserWebGpu => ShaderSource::Wgsl(Cow::Borrowed(&key.0)),
            _ => ShaderSource::Naga(Cow::Owned(module)),
        };
        // Made now, so that recording need not allocate it.
        crate::steps::placeholder(gpu)?;
        // Unlocked, so that threads compile different kernels side by side.
        let kernel = Self(Arc::new(gpu.guarded(|| compile(program, source))?));
        Ok(lock(&gpu.shared.kernels).entry(key).or_insert(kernel).clone())
    }
}

/// wgpu does not check workgroup memory, and a kernel that takes too much can hang a card.
fn check_limits(program: &Program, module: &naga::Module) -> Result<()> {
    let limits = &program.gpu.shared.limits;
    let threads =
        limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
    let (buffers, bytes) = (program.storage_bindings() as u32, module::workgroup_bytes(module));
    let needs = [
        (program.shape.workgroup, threads, "threads in a workgroup"),
        (bytes, limits.max_compute_workgroup_storage_size, "bytes of workgroup memory"),
        (buffers, limits.max_storage_buffers_per_shader_stage, "storage buffers"),
    ];
    needs.into_iter().try_for_each(|(needed, limit, unit)| {
        GpuError::check_limit("a kernel", needed.into(), limit.into(), unit)
    })
}

fn compile(program: &Program, source: ShaderSource) -> Compiled {
    let device = program.gpu.device();
    let label = Some(program.name);
    let immediates = uses_immediates(program.gpu);

    let storage =
        (0..program.storage_bindings()).map(|_| BufferBindingType::Storage { read_only: false });
    let entries: Vec<_> = (0..)
        .zip(storage.chain((!immediates).then_some(BufferBindingType::Uniform)))
        .map(|(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        })
        .collect();
    let layout = device
        .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
    let param_bytes = 4 * (program.buffers.len() + program.params.len()) as u32;
    let pipeline_layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label,
        bind_group_layouts: &[Some(&layout)],
        immediate_size: if immediates { param_bytes } else { 0 },
    });

    let descriptor = wgpu::ShaderModuleDescriptor { label, source };
    let checks = wgpu::ShaderRuntimeChecks {
        force_loop_bounding: program.checks == Checks::All,
        bounds_checks: program.checks != Checks::None,
        ..Default::default()
    };
    // SAFETY: a check is off only where the caller of `Program::trusted` or `Program::without_bounds_checks`, which
    // are unsafe, has promised that the kernel does not need it.
    let module = unsafe { device.create_shader_module_trusted(descriptor, checks) };
    let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: Some(&pipeline_layout),
        module: &module,
        entry_point: Some(ENTRY_POINT),
        compilation_options: wgpu::PipelineCompilationOptions {
            constants: &[],
            // Slow on some back ends; each kernel clears what it needs.
            zero_initialize_workgroup_memory: false,
        },
        cache: None,
    });
    let buffers = program.buffers.iter().map(|&(name, _)| name).collect();
    Compiled {
        name: program.name,
        pipeline,
        layout,
        buffers,
        in_pairs: program.buffers.iter().map(|&(_, element)| element == "vec2<u32>").collect(),
        viewed: program.viewed.clone(),
        params: program.params.clone(),
    }
}
