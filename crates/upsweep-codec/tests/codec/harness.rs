//! The devices that every case runs on.

use std::sync::LazyLock;

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use upsweep_codec::{Decoded, Decoder, Device, Encoder, Frame, Preset, Rate, Stream};

pub const PRESETS: [Preset; 2] = [Preset::Fast, Preset::Best];

/// The GPU with all its features; then with none, and bindings so small that frames need bands.
/// A repeat at another subgroup size has only the first.
#[cfg(feature = "gpu")]
pub static GPUS: LazyLock<Vec<upsweep::Gpu>> = LazyLock::new(|| {
    use upsweep::Gpu;
    use upsweep::wgpu::{DeviceDescriptor, Limits};

    let adapters = Gpu::adapters();
    let adapter =
        adapters.first().expect("the tests need a GPU adapter; scripts/test installs one");
    let mut gpus = vec![Gpu::from_adapter(adapter).unwrap()];
    if std::env::var_os("UPSWEEP_TEST_SUBGROUP").is_none() {
        let required_limits = Limits {
            max_storage_buffer_binding_size: 1 << 20,
            max_compute_workgroups_per_dimension: 40,
            ..Limits::default()
        };
        let descriptor = DeviceDescriptor { required_limits, ..Default::default() };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
        gpus.push(Gpu::from_wgpu(&device, &queue));
    }
    gpus
});

static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| {
    let devices = Device::cpu_instruction_sets().into_iter();
    #[cfg(feature = "gpu")]
    let devices = devices.chain(GPUS.iter().cloned().map(Device::from));
    devices.collect()
});

/// What `work` gives, which must be the same on every device.
#[track_caller]
pub fn agreed<R: PartialEq>(case: impl std::fmt::Debug, work: impl Fn(&Device) -> R) -> R {
    let first = work(&DEVICES[0]);
    for (number, device) in DEVICES.iter().enumerate().skip(1) {
        assert!(work(device) == first, "device {number}, {device}, differs: {case:?}");
    }
    first
}

#[track_caller]
pub fn encode_everywhere(stream: &Stream, frame: &Frame, rate: Rate) -> Vec<u8> {
    agreed(("encoding", stream, rate), |device| {
        Encoder::new(device, stream).encode(frame, rate).unwrap()
    })
}

#[track_caller]
pub fn decode_everywhere(stream: &Stream, coded: &[u8]) -> Decoded {
    agreed(("decoding", stream), |device| Decoder::new(device, stream).decode(coded).unwrap())
}

pub fn encode(stream: &Stream, frame: &Frame, rate: Rate) -> Vec<u8> {
    Encoder::new(&Device::cpu(), stream).encode(frame, rate).unwrap()
}

pub fn decode(stream: &Stream, coded: &[u8]) -> Frame {
    let decoded = Decoder::new(&Device::cpu(), stream).decode(coded).unwrap();
    assert_eq!(decoded.lost, []);
    decoded.frame
}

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
