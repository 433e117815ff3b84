//! The kernels as text: that they translate for other back ends, and the subgroups they run with.

use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ValidationFlags, Validator};
use upsweep::{
    Bins, Compress, Decompress, Gpu, Histogram, IndirectArgs, Op, Reduce, Result, RleDecode,
    RleEncode, Scan, Select, Sort, TiledRleDecode, TiledRleEncode, Word,
};
use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::steps::Steps;
use upsweep_gpu::tuning::{NVIDIA, PORTABLE, Tuning};
use wgpu::{DeviceDescriptor, Features, Limits};

use crate::harness::on_gpu::gpus;
use crate::harness::subgroup_size_under_test;

fn build_every_variant(gpu: &Gpu) -> Result<()> {
    fn typed<T: Word + upsweep::Sample>(gpu: &Gpu) -> Result<()> {
        for op in [Op::Sum, Op::Min, Op::Max] {
            Reduce::<T>::builder().op(op).capacity(1).build(gpu)?;
            Scan::<T>::builder().op(op).capacity(1).build(gpu)?;
        }
        Reduce::<T>::builder().wide_sum().capacity(1).build(gpu)?;
        Reduce::<T>::builder().arg_min().capacity(1).build(gpu)?;
        Sort::<T>::builder().bits(0..8).capacity(1).build(gpu)?;
        Sort::<T>::builder().values::<u32>().descending().capacity(1).build(gpu)?;
        for bins in [10, 4000, 50_000] {
            Histogram::<T>::builder().bins(Bins::spanning(bins)).capacity(1).build(gpu)?;
        }
        Ok(())
    }
    typed::<u32>(gpu)?;
    typed::<i32>(gpu)?;
    typed::<f32>(gpu)?;
    Histogram::<u8>::builder().channels(3).rows(1, 4).cumulative().capacity(1).build(gpu)?;
    Histogram::<i16>::builder().capacity(1).build(gpu)?;
    Select::<u32>::builder().capacity(1).build(gpu)?;
    RleEncode::<u32>::builder().capacity(1).build(gpu)?;
    RleDecode::<u32>::builder().capacity(1).build(gpu)?;
    for method in crate::compress::METHODS {
        Compress::builder().options(method).capacity(1).build(gpu)?;
    }
    Decompress::builder().capacity(1).build(gpu)?;
    TiledRleEncode::<u8>::builder(1).capacity(1).build(gpu)?;
    TiledRleEncode::<u32>::builder(1).capacity(1).build(gpu)?;
    TiledRleDecode::<u16>::builder(1).build(gpu)?;
    TiledRleDecode::<u32>::builder(1).build(gpu)?;
    IndirectArgs::new(gpu).map(drop)
}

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

#[test]
fn every_kernel_fits_its_device_and_translates_to_msl_and_hlsl() {
    let all = Features::SUBGROUP | Features::SUBGROUP_BARRIER | Features::IMMEDIATES;
    let roomy = Limits {
        max_compute_workgroup_storage_size: 48 << 10,
        max_compute_invocations_per_workgroup: 1024,
        max_compute_workgroup_size_x: 1024,
        max_immediate_size: 128,
        ..Limits::default()
    };
    let in_a_browser = Tuning { vector_views: false, ..PORTABLE };
    let mut sources = Vec::new();
    for gpu in
        [idle_gpu(Features::empty(), Limits::default(), in_a_browser), idle_gpu(all, roomy, NVIDIA)]
    {
        build_every_variant(&gpu).unwrap();
        let room = gpu.device().limits().max_compute_workgroup_storage_size;
        sources.extend(upsweep_gpu::kernel::sources(&gpu).into_iter().map(|source| (source, room)));
    }
    assert!(sources.len() > 100, "only {} kernels", sources.len());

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

/// Without this, the subgroup paths could all be taking their fallback unseen.
#[test]
fn subgroups_are_full_and_of_the_size_under_test() {
    let (_, gpu) = gpus().next().unwrap();
    let probe = Program::new(gpu, "probe", Tuning::of(gpu).utility).buffers(&["found"]);
    let probe = probe.include("fn main(group: u32) { found[0] = lanes; }").compile().unwrap();
    let found = Scratch::new(gpu, "lanes", 1).unwrap();
    let mut steps = Steps::default();
    steps.call(&probe, 1).bind("found", found.span());
    steps.submit(gpu).unwrap();
    let lanes = gpu.download::<u32>(found.buffer()).unwrap()[0];
    assert!(
        lanes >= 4 && subgroup_size_under_test().is_none_or(|size| size == lanes),
        "{lanes} lanes"
    );
}
