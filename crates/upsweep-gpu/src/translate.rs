//! Kernels in each back end's shading language, translated with the options that wgpu uses, and with no GPU.

use naga::back::{hlsl, msl, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Module, StorageAccess};
use wgpu::{Features, Limits};

use crate::blocking::wait_for;
use crate::device::{IMMEDIATE_BYTES, lock};
use crate::pipeline::ENTRY_POINT;
use crate::plan::{Checks, Tuning, Variant};
use crate::{Gpu, GpuError, Result, module, self_test};

/// A device that validates kernels and runs nothing, so that any row of the tuning table can be built on any machine.
///
/// It has the limits that the row needs, and the kernels that opening a GPU compiles.
pub fn idle_gpu(required_features: Features, row: Tuning) -> Result<Gpu> {
    let required_limits = Limits {
        max_compute_invocations_per_workgroup: row.needs.threads,
        max_compute_workgroup_size_x: row.needs.threads,
        max_compute_workgroup_storage_size: row.needs.workgroup_bytes,
        max_immediate_size: IMMEDIATE_BYTES,
        ..Limits::default()
    };
    let descriptor =
        wgpu::DeviceDescriptor { required_features, required_limits, ..Default::default() };
    let (device, queue) = wgpu::Device::noop(&descriptor);
    let gpu = row.apply(&Gpu::from_wgpu(&device, &queue));
    // Its answers are wrong, since nothing runs.
    let _ = wait_for(self_test::self_test(&gpu));
    Ok(gpu)
}

/// One kernel's source.
#[derive(Debug)]
pub struct Source {
    /// What it was linked from.
    pub variant: Variant,
    /// The whole of its text.
    pub wgsl: String,
}

/// Every kernel that `gpu` has compiled so far, by name. Variants that differ only in constants which the kernel does
/// not use count as one.
pub fn sources(gpu: &Gpu) -> Result<Vec<Source>> {
    let source = |variant: &Variant| {
        Ok(Source {
            wgsl: variant.link().map_err(GpuError::failed)?.wgsl,
            variant: variant.clone(),
        })
    };
    let mut sources = lock(&gpu.shared.kernels).keys().map(source).collect::<Result<Vec<_>>>()?;
    sources.sort_by_cached_key(|source| {
        (source.variant.name(), source.wgsl.clone(), source.variant.checks)
    });
    sources.dedup_by(|a, b| a.wgsl == b.wgsl && a.variant.checks == b.variant.checks);
    Ok(sources)
}

impl Source {
    /// For Vulkan 1.1.
    pub fn spirv(&self) -> Result<Vec<u32>> {
        let (module, info) = self.validated(module::order_subgroup_barriers)?;
        let options = spv::Options {
            lang_version: (1, 3),
            // Desktop drivers check the bounds of buffers themselves, and wgpu leaves that to them.
            bounds_check_policies: BoundsCheckPolicies {
                buffer: BoundsCheckPolicy::Unchecked,
                ..self.bounds_checks()
            },
            zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
            force_loop_bounding: self.variant.checks == Checks::All,
            ..Default::default()
        };
        spv::write_vec(&module, &info, &options, None).map_err(GpuError::failed)
    }

    /// For shader model 5.1, or 6.0 if it has subgroups.
    pub fn hlsl(&self) -> Result<String> {
        let (module, info) = self.validated(|_| {})?;
        let constants =
            |register| Some(hlsl::BindTarget { space: 1, register, ..Default::default() });
        let has_subgroups = self.wgsl.contains("@builtin(subgroup_size)");
        let options = hlsl::Options {
            shader_model: if has_subgroups {
                hlsl::ShaderModel::V6_0
            } else {
                hlsl::ShaderModel::V5_1
            },
            special_constants_binding: constants(0),
            immediates_target: constants(1),
            zero_initialize_workgroup_memory: false,
            restrict_indexing: self.variant.checks != Checks::None,
            force_loop_bounding: self.variant.checks == Checks::All,
            ..Default::default()
        };
        let (mut text, pipeline) = (String::new(), Default::default());
        let written = hlsl::Writer::new(&mut text, &options, &pipeline).write(&module, &info, None);
        let names = written.map_err(GpuError::failed)?.entry_point_names;
        names.into_iter().try_for_each(|name| name.map(drop).map_err(GpuError::failed))?;
        Ok(text)
    }

    /// For Metal 2.4.
    pub fn msl(&self) -> Result<String> {
        let (module, info) = self.validated(|_| {})?;
        // wgpu's own layout: immediates first, then the bindings, then the sizes of the bindings.
        let globals = || module.global_variables.iter().map(|(_, global)| global);
        let first = u8::from(globals().any(|global| global.space == AddressSpace::Immediate));
        let mut bound: Vec<_> =
            globals().filter_map(|global| Some((global.binding?, global.space))).collect();
        bound.sort_by_key(|&(binding, _)| binding);
        let resources = bound.into_iter().zip(first..).map(|((binding, space), slot)| {
            let mutable =
                matches!(space, AddressSpace::Storage { access } if access != StorageAccess::LOAD);
            let [buffer, texture] =
                [false, true].map(|is| (is == (space == AddressSpace::Handle)).then_some(slot));
            (binding, msl::BindTarget { buffer, texture, mutable, ..Default::default() })
        });
        let resources: msl::BindingMap = resources.collect();
        let sizes_buffer = Some(first + resources.len() as u8);
        let slots =
            msl::EntryPointResources { resources, immediates_buffer: Some(0), sizes_buffer };
        let options = msl::Options {
            lang_version: (2, 4),
            per_entry_point_map: [(ENTRY_POINT.to_owned(), slots)].into(),
            fake_missing_bindings: false,
            bounds_check_policies: self.bounds_checks(),
            zero_initialize_workgroup_memory: false,
            force_loop_bounding: self.variant.checks == Checks::All,
            ..Default::default()
        };
        let (text, written) = msl::write_string(&module, &info, &options, &Default::default())
            .map_err(GpuError::failed)?;
        let names = written.entry_point_names;
        names.into_iter().try_for_each(|name| name.map(drop).map_err(GpuError::failed))?;
        Ok(text)
    }

    fn validated(&self, adapt: fn(&mut Module)) -> Result<(Module, ModuleInfo)> {
        let mut module = module::parse(&self.wgsl)?;
        adapt(&mut module);
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
        Ok((module, info.map_err(GpuError::failed)?))
    }

    fn bounds_checks(&self) -> BoundsCheckPolicies {
        let policy = match self.variant.checks {
            Checks::None => BoundsCheckPolicy::Unchecked,
            Checks::Bounds | Checks::All => BoundsCheckPolicy::Restrict,
        };
        BoundsCheckPolicies { index: policy, buffer: policy, ..Default::default() }
    }
}
