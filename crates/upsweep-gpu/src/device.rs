use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use wgpu::{Backend, Features, Limits};

use crate::guard::{Unsettled, guarded};
use crate::plan::interface::PARAM_WORDS;
use crate::plan::tuning::Needs;
use crate::plan::{Compiled, Profile, Tuning, Variant};
use crate::submission::Progress;
use crate::transfer::StagingPool;
use crate::{GpuError, Result};

pub(crate) const IMMEDIATE_BYTES: u32 = 4 * PARAM_WORDS as u32;

/// A wgpu device and queue, with the kernels compiled for them so far.
///
/// Clones are cheap and share everything. A `Gpu` can be used from many threads.
#[derive(Clone)]
pub struct Gpu {
    pub(crate) shared: Arc<Shared>,
    pub(crate) tuning: Arc<Tuning>,
    pub(crate) pipeline_cache: Option<wgpu::PipelineCache>,
    pub(crate) plan: Option<Arc<OfPlan>>,
}

/// What only a plan's own handle to the device has.
pub(crate) struct OfPlan {
    label: Option<String>,
    pub bind_groups: crate::bind_groups::Cache,
}

pub(crate) struct Shared {
    device: wgpu::Device,
    queue: wgpu::Queue,
    info: wgpu::AdapterInfo,
    pub(crate) profile: Profile,
    pub(crate) limits: Limits,
    pub(crate) kernels: Mutex<HashMap<Variant, Arc<Compiled>>>,
    pub(crate) placeholder: OnceLock<wgpu::Buffer>,
    pub(crate) staging: StagingPool,
    pub(crate) progress: OnceLock<Progress>,
    #[cfg(feature = "testing")]
    pub(crate) doomed: crate::submission::Doomed,
    #[cfg(feature = "testing")]
    pub(crate) bind_groups_made: Mutex<usize>,
    pub(crate) unsettled: Unsettled,
    /// Why the device was lost.
    pub(crate) loss: Arc<OnceLock<String>>,
}

impl Gpu {
    /// Uses a device that the caller already has. It needs no features, and [`Gpu::requirements`] says which make
    /// it faster. [`Gpu::verified`] tests it.
    ///
    /// WebGPU's default limits are enough for everything. A plan that needs more threads, workgroup memory or storage
    /// buffers than a lesser device has is refused with [`GpuError::PastLimit`].
    ///
    /// If the compiler finds two types called `Device` here, the build has another version of wgpu than upsweep uses.
    /// Any crate in it that turns on the feature `wgpu-31` moves upsweep to 31 for all; `cargo tree -e features -i
    /// upsweep` shows which.
    pub fn from_wgpu(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let (info, limits) = (device.adapter_info(), device.limits());
        let is_browser = info.backend == Backend::BrowserWebGpu;
        // A browser's WGSL has stricter rules for each feature, so its kernels use none.
        let has = |features| device.features().contains(features) && !is_browser;
        let profile = Profile {
            max_bytes: limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) & !3,
            workgroup_words: limits.max_compute_workgroup_storage_size / 4,
            max_groups_per_dimension: limits.max_compute_workgroups_per_dimension,
            has_subgroups: has(Features::SUBGROUP),
            has_subgroup_barrier: has(Features::SUBGROUP_BARRIER),
            has_immediates: has(Features::IMMEDIATES)
                && limits.max_immediate_size >= IMMEDIATE_BYTES,
            has_f64: has(Features::SHADER_F64 | Features::SHADER_INT64),
            checks_uniformity: is_browser,
        };
        let available = Needs {
            threads: limits
                .max_compute_invocations_per_workgroup
                .min(limits.max_compute_workgroup_size_x),
            workgroup_bytes: limits.max_compute_workgroup_storage_size,
        };
        let row = Tuning::for_adapter(info.vendor, &info.name, available);
        // Only DXC gives Direct3D 12 subgroups.
        let for_fxc = info.backend == Backend::Dx12 && !profile.has_subgroups;
        // FXC takes up to five seconds over the kernel that sorts buckets.
        let bucket_len = if for_fxc { u32::MAX } else { row.bucket_len };
        let tuning = Tuning { may_alias: !is_browser, for_fxc, bucket_len, ..row };
        let shared = Shared {
            device: device.clone(),
            queue: queue.clone(),
            info,
            profile,
            limits,
            kernels: Mutex::default(),
            placeholder: OnceLock::new(),
            staging: StagingPool::default(),
            progress: OnceLock::new(),
            #[cfg(feature = "testing")]
            doomed: Default::default(),
            #[cfg(feature = "testing")]
            bind_groups_made: Mutex::default(),
            unsettled: Unsettled::default(),
            loss: Arc::default(),
        };
        Self {
            shared: Arc::new(shared),
            tuning: Arc::new(tuning),
            pipeline_cache: None,
            plan: None,
        }
    }

    /// Compiles kernels through the host's `cache` from now on. Saving and loading its data is up to the host.
    #[must_use]
    pub fn with_pipeline_cache(self, cache: &wgpu::PipelineCache) -> Self {
        Self { pipeline_cache: Some(cache.clone()), ..self }
    }

    /// The handle that a plan keeps and records through. Without a `label` it has this one's, as a part of a plan does.
    #[doc(hidden)]
    pub fn for_plan(&self, label: Option<&str>) -> Self {
        let label = label.or(self.label()).map(str::to_owned);
        let plan = OfPlan { label, bind_groups: Default::default() };
        Self { plan: Some(Arc::new(plan)), ..self.clone() }
    }

    /// The label of the plan whose handle this is.
    #[doc(hidden)]
    pub fn label(&self) -> Option<&str> {
        self.plan.as_ref()?.label.as_deref()
    }

    /// The features and limits of `adapter` that are worth requesting. Merge them with your own
    /// by `|` and [`wgpu::Limits::or_better_values_from`].
    pub fn requirements(adapter: &wgpu::Adapter) -> (Features, Limits) {
        let useful = Features::SUBGROUP | Features::SUBGROUP_BARRIER | Features::IMMEDIATES;
        // Sums of f64 need these two.
        let useful = useful | Features::SHADER_F64 | Features::SHADER_INT64;
        let best = adapter.limits();
        let limits = Limits {
            max_buffer_size: best.max_buffer_size,
            max_storage_buffer_binding_size: best.max_storage_buffer_binding_size,
            max_compute_workgroup_storage_size: best.max_compute_workgroup_storage_size,
            max_compute_invocations_per_workgroup: best.max_compute_invocations_per_workgroup,
            max_compute_workgroup_size_x: best.max_compute_workgroup_size_x,
            max_immediate_size: IMMEDIATE_BYTES,
            ..Limits::default()
        };
        (useful & adapter.features(), limits.or_worse_values_from(&best))
    }

    /// The wgpu device.
    pub fn device(&self) -> &wgpu::Device {
        &self.shared.device
    }

    /// The wgpu queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.shared.queue
    }

    /// The adapter's name, kind, back end and driver.
    pub fn info(&self) -> &wgpu::AdapterInfo {
        &self.shared.info
    }

    pub(crate) fn guarded<T>(&self, work: impl FnOnce() -> T) -> Result<T> {
        guarded(self, work)
    }

    pub(crate) fn create_buffer(
        &self,
        label: &'static str,
        size: u64,
        usage: wgpu::BufferUsages,
    ) -> Result<wgpu::Buffer> {
        GpuError::check_limit(label, size, self.shared.limits.max_buffer_size, "bytes")?;
        let descriptor =
            wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false };
        self.guarded(|| self.device().create_buffer(&descriptor))
    }
}

impl Tuning {
    /// The row that `gpu` uses.
    pub fn of(gpu: &Gpu) -> &Self {
        &gpu.tuning
    }

    /// The same device as `gpu`, using this row.
    pub fn apply(self, gpu: &Gpu) -> Gpu {
        Gpu { tuning: Arc::new(self), ..gpu.clone() }
    }

    /// The same device as `gpu`, keeping to a browser's rule that bindings do not overlap.
    pub fn as_in_a_browser(gpu: &Gpu) -> Gpu {
        Self { may_alias: false, ..Self::of(gpu).clone() }.apply(gpu)
    }
}

impl std::fmt::Debug for Gpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Gpu({}, {})", self.info().name, self.info().backend)
    }
}

/// For tests: how many kernels have been compiled for this device.
#[cfg(feature = "testing")]
pub fn compiled_kernels(gpu: &Gpu) -> usize {
    lock(&gpu.shared.kernels).len()
}

/// For tests: how many bind groups have been made for this device.
#[cfg(feature = "testing")]
pub fn bind_groups_made(gpu: &Gpu) -> usize {
    *lock(&gpu.shared.bind_groups_made)
}

/// Locks a cache. Caches only gain or lose whole entries, so a panic elsewhere leaves them sound.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
