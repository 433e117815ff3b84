//! The paths that every case runs through.
//!
//! lavapipe fixes its subgroup size when it starts, so `scripts/test` runs this binary once for each
//! size. It sets `UPSWEEP_TEST_SUBGROUP` for the repeats, which keeps to the paths with subgroups.

use std::fmt::Debug;
use std::sync::LazyLock;

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use upsweep::{Device, Element};

#[cfg(feature = "gpu")]
use crate::endurance::is_spared;

pub struct Path {
    pub name: String,
    pub device: Device,
    #[cfg(feature = "gpu")]
    pub gpu: Option<upsweep::Gpu>,
    /// The sizes at which this path divides its work.
    tiles: Vec<usize>,
}

impl Path {
    /// Whether cases spare this path their costliest parts.
    pub fn is_spared(&self) -> bool {
        #[cfg(feature = "gpu")]
        return self.gpu.as_ref().is_some_and(is_spared);
        #[cfg(not(feature = "gpu"))]
        false
    }

    /// Whether it can sum `T`. Only Vulkan has `f64`. Where it cannot, this checks that it says so.
    #[cfg_attr(not(feature = "gpu"), expect(clippy::extra_unused_type_parameters))]
    pub fn sums<T: Element>(&self) -> bool {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu.as_ref().filter(|_| std::any::type_name::<T>() == "f64") {
            use upsweep::wgpu::Features;
            let has_f64 =
                gpu.device().features().contains(Features::SHADER_F64 | Features::SHADER_INT64);
            let refusal = self.device.sum(&[1.0_f64]);
            assert_eq!(matches!(refusal, Err(upsweep::Error::UnsupportedOnGpu { .. })), !has_f64);
            return has_f64;
        }
        true
    }

    /// Lengths around every boundary, and one that spans many tiles, blocks and chunks.
    pub fn lengths(&self) -> Vec<usize> {
        let around = self
            .tiles
            .iter()
            .flat_map(|&tile| [tile - 1, tile, tile + 1, 2 * tile - 1, 2 * tile + 1]);
        let mut lengths: Vec<_> =
            [0, 1, 2, 3, 255, 256, 257, LONG].into_iter().chain(around).collect();
        lengths.sort();
        lengths.dedup();
        lengths
    }

    #[track_caller]
    pub fn assert_same<T: Element>(&self, found: &[T], expected: &[T], case: impl Debug) {
        let context = format!("on {}: {case:?} of {}", self.name, std::any::type_name::<T>());
        assert_eq!(found.len(), expected.len(), "lengths differ {context}");
        let differs =
            |&at: &usize| bytemuck::bytes_of(&found[at]) != bytemuck::bytes_of(&expected[at]);
        if let Some(at) = (0..found.len()).find(differs) {
            panic!(
                "element {at} of {} is {:?}, not {:?}, {context}",
                found.len(),
                found[at],
                expected[at]
            );
        }
    }

    #[track_caller]
    pub fn assert_indices(&self, found: &[usize], expected: &[usize], case: impl Debug) {
        let wide =
            |indices: &[usize]| indices.iter().map(|&index| index as u64).collect::<Vec<_>>();
        self.assert_same(&wide(found), &wide(expected), case);
    }
}

pub const LONG: usize = 150_001;

pub fn subgroup_size_under_test() -> Option<u32> {
    std::env::var("UPSWEEP_TEST_SUBGROUP").ok().map(|size| size.parse().unwrap())
}

static CPU_PATHS: LazyLock<Vec<Path>> = LazyLock::new(|| {
    let devices = upsweep::runtime::cpu::instruction_sets()
        .into_iter()
        .filter(|_| subgroup_size_under_test().is_none());
    let path = |device: Device| Path {
        name: device.to_string(),
        device,
        #[cfg(feature = "gpu")]
        gpu: None,
        tiles: vec![64, 1024, 1 << 16],
    };
    devices.map(path).collect()
});

pub fn cpu_paths() -> impl Iterator<Item = &'static Path> {
    CPU_PATHS.iter()
}

/// The paths for elements of type `T`. Wide ones take the two on which tiles stall and chunks are small.
#[cfg_attr(not(feature = "gpu"), expect(clippy::extra_unused_type_parameters))]
pub fn paths<T>() -> Vec<&'static Path> {
    let paths = CPU_PATHS.iter();
    #[cfg(feature = "gpu")]
    let paths = paths.chain(on_gpu::PATHS.iter().filter(|path| {
        size_of::<T>() <= 4 || path.name.contains("withhold") || path.name.contains("shrunken")
    }));
    paths.collect()
}

/// For a case that compiles a kernel for every type and operator. That takes lavapipe seconds each, so
/// there it runs only on the path whose tiles withhold their state.
pub fn paths_for_variants<T>() -> Vec<&'static Path> {
    let is_taken = |path: &&Path| !path.is_spared() || path.name.contains("withhold");
    paths::<T>().into_iter().filter(is_taken).collect()
}

/// Calls `$test::<T>()` for each element type.
macro_rules! for_all_types {
    ($test:ident) => {
        $crate::harness::for_all_types!($test: u8 i8 u16 i16 u32 i32 u64 i64 f32 f64)
    };
    ($test:ident: $($type:ty)*) => {{ $($test::<$type>();)* }};
}
pub(crate) use for_all_types;

/// Runs `check` on a few seeded values, and shrinks the first that it panics on.
pub fn property<S: Strategy>(strategy: S, check: impl Fn(S::Value)) {
    let config = Config {
        cases: 12,
        max_shrink_iters: 40,
        failure_persistence: None,
        rng_seed: RngSeed::Fixed(1),
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&strategy, |value| {
        check(value);
        Ok(())
    });
    outcome.unwrap();
}

#[cfg(feature = "gpu")]
pub mod on_gpu {
    use upsweep::Gpu;
    use upsweep::wgpu::{DeviceDescriptor, Features, Limits};
    use upsweep_gpu::plan::{Shape, Tuning};

    use super::*;

    /// The words in a binding on the path with shrunken limits.
    pub const SMALLEST_BINDING: usize = 1 << 16;

    pub fn gpus() -> impl Iterator<Item = (&'static Path, &'static Gpu)> {
        PATHS.iter().map(|path| (path, path.gpu.as_ref().unwrap()))
    }

    pub(super) static PATHS: LazyLock<Vec<Path>> = LazyLock::new(|| {
        let adapters = Gpu::adapters();
        let adapter =
            adapters.first().expect("the tests need a GPU adapter; scripts/test installs one");
        let open = |required_features, required_limits| {
            let descriptor =
                DeviceDescriptor { required_features, required_limits, ..Default::default() };
            let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).unwrap();
            Gpu::from_wgpu(&device, &queue)
        };
        let tuned = Gpu::from_adapter(adapter).unwrap();
        let is_spared = is_spared(&tuned);

        // Small tiles and windows, so that short inputs need look-backs of many rounds. Whatever can be indirect is.
        let mut stalling = Tuning {
            withhold: true,
            polls: 2,
            staging_kib: 256,
            tile_sort: Shape::new(128, 3),
            tile_merge: Shape::new(128, 1),
            direct_groups: 0,
            top_k_len: 600,
            single_tile: Shape::new(256, 1),
            ..Tuning::of(&tuned).clone()
        };
        for kernel in [
            "scan",
            "select",
            "short",
            "generic_scan",
            "rle_encode",
            "sort",
            "sort_pairs",
            "tiny_sort",
            "short_sort",
        ] {
            assert!(
                stalling.set(&format!("{kernel}.items"), 4)
                    && stalling.set(&format!("{kernel}.window"), 4)
            );
        }
        let shrunk = Limits {
            max_storage_buffer_binding_size: 4 * SMALLEST_BINDING as u64,
            max_compute_workgroups_per_dimension: 17,
            ..Limits::default()
        };
        let mut gpus = vec![("tiles that withhold their state", stalling.apply(&tuned))];
        if Tuning::of(&tuned).short_len > 0 {
            let usual = Tuning {
                short_len: 0,
                tiny_len: 0,
                medium_len: 0,
                bucket_len: 20_000,
                ..Tuning::of(&tuned).clone()
            };
            gpus.push(("the shapes for long inputs", usual.apply(&tuned)));
        }
        if subgroup_size_under_test().is_none() || !is_spared {
            gpus.push(("all features", tuned));
        }
        if subgroup_size_under_test().is_none() {
            let plain = open(Features::empty(), Limits::default());
            gpus.push(("no features, default limits", Tuning::as_in_a_browser(&plain)));
            // When spared, these two have the same kernels, which the driver then finds in its cache.
            let wide = adapter.features() & (Features::SHADER_F64 | Features::SHADER_INT64);
            let shrunken = match is_spared {
                true => Tuning::as_in_a_browser(&open(wide, shrunk)),
                false => open(wide | (adapter.features() & Features::SUBGROUP), shrunk),
            };
            gpus.push(("shrunken limits", shrunken));
        }
        let path = |(name, gpu): (&str, Gpu)| {
            let tuning = Tuning::of(&gpu);
            let shapes = [
                tuning.reduce,
                tuning.scan,
                tuning.select,
                tuning.short,
                tuning.rle_encode,
                tuning.sort,
                tuning.sort_pairs,
                tuning.tiny_sort,
                tuning.single_tile,
            ];
            // With 16 KiB of workgroup memory, a quarter of a sort's threads hold no keys.
            let tiles = shapes
                .iter()
                .map(|shape| shape.tile())
                .chain([tuning.sort.tile() * 3 / 4])
                .collect();
            Path {
                name: format!("{} with {name}", gpu.info().name),
                device: gpu.clone().into(),
                gpu: Some(gpu),
                tiles,
            }
        };
        gpus.into_iter().map(path).collect()
    });
}
