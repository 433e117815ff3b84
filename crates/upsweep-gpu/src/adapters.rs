//! Finding and opening adapters.

use wgpu::{Adapter, DeviceType, Features};

use crate::blocking::{unblocked, wait_for};
use crate::{Gpu, GpuError, Result};

impl Gpu {
    /// The adapters that run compute shaders, best first: discrete, integrated, then software.
    ///
    /// wgpu's environment variables, such as `WGPU_BACKEND`, apply. In a browser, only
    /// [`Gpu::adapters_async`] finds any.
    pub fn adapters() -> Vec<Adapter> {
        wait_for(async { Ok(Self::adapters_async().await) }).unwrap_or_default()
    }

    /// [`Gpu::adapters`] without blocking.
    pub async fn adapters_async() -> Vec<Adapter> {
        unblocked(|| async { Ok(Self::find_adapters().await) }).await.unwrap_or_default()
    }

    async fn find_adapters() -> Vec<Adapter> {
        if wgpu::Instance::enabled_backend_features().is_empty() {
            return Vec::new();
        }
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
        let instance = wgpu::Instance::new(descriptor.with_env());
        let mut adapters = instance.enumerate_adapters(wgpu::Backends::PRIMARY).await;
        adapters.retain(|adapter| {
            let abilities = adapter.get_downlevel_capabilities().flags;
            abilities.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS)
        });
        adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
            DeviceType::DiscreteGpu => 0,
            DeviceType::IntegratedGpu => 1,
            DeviceType::VirtualGpu | DeviceType::Other => 2,
            DeviceType::Cpu => 3,
        });
        adapters
    }

    /// Opens the best adapter, which is a software one if there is no other.
    pub fn new() -> Result<Self> {
        wait_for(Self::new_async())
    }

    /// [`Gpu::new`] without blocking.
    pub async fn new_async() -> Result<Self> {
        Self::named_async("").await
    }

    /// Opens the best adapter whose name contains `name`, in any case.
    pub fn named(name: &str) -> Result<Self> {
        wait_for(Self::named_async(name))
    }

    /// [`Gpu::named`] without blocking.
    pub async fn named_async(name: &str) -> Result<Self> {
        let adapters = Self::adapters_async().await;
        let available: Vec<_> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
        let wanted = name.to_lowercase();
        match available.iter().position(|name| name.to_lowercase().contains(&wanted)) {
            Some(index) => Self::from_adapter_async(&adapters[index]).await,
            None if adapters.is_empty() => Err(GpuError::NoAdapter),
            None => Err(GpuError::UnknownAdapter { name: name.to_owned(), available }),
        }
    }

    /// Opens `adapter` with its [`Gpu::requirements`], and has it [`Gpu::verified`].
    pub fn from_adapter(adapter: &Adapter) -> Result<Self> {
        wait_for(Self::from_adapter_async(adapter))
    }

    /// [`Gpu::from_adapter`] without blocking.
    pub async fn from_adapter_async(adapter: &Adapter) -> Result<Self> {
        let adapter = adapter.clone();
        unblocked(move || async move { Self::open(&adapter).await?.verified_async().await }).await
    }

    async fn open(adapter: &Adapter) -> Result<Self> {
        let (features, required_limits) = Self::requirements(adapter);
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("upsweep"),
            required_features: features
                | (adapter.features() & (TIMESTAMPS | Features::TIMESTAMP_QUERY_INSIDE_PASSES)),
            required_limits,
            ..Default::default()
        };
        let (device, queue) =
            adapter.request_device(&descriptor).await.map_err(GpuError::failed)?;
        let gpu = Self::from_wgpu(&device, &queue);
        let loss = gpu.shared.loss.clone();
        device.set_device_lost_callback(move |reason, message| {
            loss.get_or_init(|| match reason {
                wgpu::DeviceLostReason::Destroyed => "it was destroyed".to_owned(),
                _ => message,
            });
        });
        Ok(gpu)
    }
}

/// What [`crate::timing`] needs to read the device's own clock.
pub(crate) const TIMESTAMPS: Features =
    Features::TIMESTAMP_QUERY.union(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS);
