//! Kernels as text: that they fit their device, and translate for other back ends.

use std::fs;
use std::path::Path;

use upsweep::wgpu::{self, DeviceDescriptor, Features, Limits};
use upsweep::{Gpu, Result};
use upsweep_gpu::naga;
use upsweep_gpu::naga::back::{hlsl, msl};
use upsweep_gpu::naga::valid::{Capabilities, ValidationFlags, Validator};
use upsweep_gpu::tuning::{NVIDIA, PORTABLE, Tuning};

/// A device that compiles nothing, so that every row of the table can be built on any machine.
fn idle_gpu(required_features: Features, required_limits: Limits, row: Tuning) -> Gpu {
    let descriptor = DeviceDescriptor { required_features, required_limits, ..Default::default() };
    let (device, queue) = wgpu::Device::noop(&descriptor);
    row.apply(&Gpu::from_wgpu(&device, &queue))
}

/// wgpu does not check this, and a kernel that takes too much can hang a card.
fn workgroup_bytes(module: &naga::Module) -> u32 {
    let shared = module
        .global_variables
        .iter()
        .filter(|(_, global)| global.space == naga::AddressSpace::WorkGroup);
    shared
        .map(|(_, global)| module.types[global.ty].inner.size(module.to_ctx()).next_multiple_of(16))
        .sum()
}

/// `scripts/browser.py` gives these to Chromium, whose rules are stricter than naga's.
fn save_for_a_browser(gpu: &Gpu) {
    let folder =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("kernels").join(env!("CARGO_PKG_NAME"));
    let _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    for (number, (name, source)) in upsweep_gpu::kernel::sources(gpu).into_iter().enumerate() {
        fs::write(folder.join(format!("{}-{number}.wgsl", name.replace(' ', "-"))), source)
            .unwrap();
    }
}

/// Checks every kernel that `build` compiles, of which there are at least `fewest`.
pub fn check_kernels(build: fn(&Gpu) -> Result<()>, fewest: usize) {
    let all = Features::SUBGROUP | Features::SUBGROUP_BARRIER | Features::IMMEDIATES;
    let roomy = Limits {
        max_compute_workgroup_storage_size: 48 << 10,
        max_compute_invocations_per_workgroup: 1024,
        max_compute_workgroup_size_x: 1024,
        max_immediate_size: 128,
        ..Limits::default()
    };
    let in_a_browser = Tuning { may_alias: false, ..PORTABLE };
    let mut sources = Vec::new();
    for gpu in
        [idle_gpu(Features::empty(), Limits::default(), in_a_browser), idle_gpu(all, roomy, NVIDIA)]
    {
        build(&gpu).unwrap();
        if !Tuning::of(&gpu).may_alias {
            save_for_a_browser(&gpu);
        }
        let room = gpu.device().limits().max_compute_workgroup_storage_size;
        sources.extend(upsweep_gpu::kernel::sources(&gpu).into_iter().map(|source| (source, room)));
    }
    assert!(sources.len() >= fewest, "only {} kernels", sources.len());

    for ((name, source), room) in sources {
        let module = naga::front::wgsl::parse_str(&source).unwrap();
        let info =
            Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).unwrap();
        assert!(
            workgroup_bytes(&module) <= room,
            "{name} takes {} of {room} bytes",
            workgroup_bytes(&module)
        );

        let options = msl::Options {
            lang_version: (2, 4),
            fake_missing_bindings: true,
            ..Default::default()
        };
        let (_, translated) =
            msl::write_string(&module, &info, &options, &Default::default()).expect(name);
        assert!(matches!(translated.entry_point_names[..], [Ok(_)]), "{name} in MSL");

        let options = hlsl::Options {
            shader_model: hlsl::ShaderModel::V6_0,
            immediates_target: Some(Default::default()),
            ..Default::default()
        };
        let (mut text, pipeline) = (String::new(), Default::default());
        let translated = hlsl::Writer::new(&mut text, &options, &pipeline)
            .write(&module, &info, None)
            .expect(name);
        assert!(matches!(translated.entry_point_names[..], [Ok(_)]), "{name} in HLSL");
    }
}
