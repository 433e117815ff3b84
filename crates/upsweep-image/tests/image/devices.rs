//! The devices that every case runs on. The codec's tests share this.

use std::sync::LazyLock;

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use upsweep::Device;

/// The GPU with all its features; then as in a browser, with bindings so small that frames need bands.
/// A repeat at another subgroup size has only the first.
#[cfg(feature = "gpu")]
pub static GPUS: LazyLock<Vec<upsweep::Gpu>> = LazyLock::new(|| {
    use upsweep::Gpu;
    use upsweep::wgpu::{DeviceDescriptor, Limits};
    use upsweep_gpu::plan::Tuning;

    let adapters = Gpu::adapters();
    let adapter =
        adapters.first().expect("the tests need a GPU adapter; scripts/test installs one");
    let mut gpus = vec![Gpu::from_adapter(adapter).unwrap()];
    if std::env::var_os("UPSWEEP_TEST_SUBGROUP").is_none() {
        let required_limits = Limits {
            max_storage_buffer_binding_size: 1 << 20,
            max_compute_workgroups_per_dimension: 80,
            ..Limits::default()
        };
        let descriptor = DeviceDescriptor { required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        gpus.push(Tuning::as_in_a_browser(&Gpu::from_wgpu(&device, &queue)));
    }
    gpus
});

pub static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| {
    let devices = upsweep::runtime::cpu::instruction_sets().into_iter();
    #[cfg(feature = "gpu")]
    let devices = devices.chain(GPUS.iter().cloned().map(Device::from));
    devices.collect()
});

/// Runs `check` on seeded values, and shrinks the first that it panics on.
pub fn property<S: Strategy>(cases: u32, strategy: S, check: impl Fn(S::Value)) {
    let rng_seed = RngSeed::Fixed(1);
    let config = Config {
        cases,
        max_shrink_iters: 40,
        failure_persistence: None,
        rng_seed,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&strategy, |value| {
        check(value);
        Ok(())
    });
    outcome.unwrap();
}
