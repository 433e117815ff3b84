use std::io::{self, Write};

use anyhow::Result;
use upsweep::wgpu::{DeviceType, Features};
use upsweep::{Device, Gpu};

/// The value of `--device`.
#[derive(Clone)]
pub enum DeviceName {
    Auto,
    Cpu,
    /// Part of an adapter's name. Every adapter matches an empty one.
    Gpu(String),
}

impl From<&str> for DeviceName {
    fn from(name: &str) -> Self {
        match name.to_lowercase().as_str() {
            "auto" => Self::Auto,
            "cpu" => Self::Cpu,
            "gpu" => Self::Gpu(String::new()),
            _ => Self::Gpu(name.to_owned()),
        }
    }
}

impl DeviceName {
    pub fn open(&self) -> Result<Device> {
        Ok(match self {
            Self::Auto => Device::auto(),
            Self::Cpu => Device::cpu(),
            Self::Gpu(name) => Gpu::named(name)?.into(),
        })
    }

    /// The GPU to show or measure, or `None` for the CPU. Here `auto` means any real one.
    pub fn best_gpu(&self) -> Result<Option<Gpu>> {
        Ok(match self {
            Self::Cpu => None,
            Self::Gpu(name) => Some(Gpu::named(name)?),
            Self::Auto => {
                let adapters = Gpu::adapters();
                let real = adapters
                    .iter()
                    .find(|adapter| adapter.get_info().device_type != DeviceType::Cpu);
                real.map(Gpu::from_adapter).transpose()?
            }
        })
    }
}

pub fn list() -> Result<()> {
    let mut out = io::stdout();
    writeln!(out, "{}", Device::cpu())?;
    for adapter in Gpu::adapters() {
        let (info, (features, limits)) = (adapter.get_info(), Gpu::requirements(&adapter));
        let kind = match info.device_type {
            DeviceType::DiscreteGpu => "discrete",
            DeviceType::IntegratedGpu => "integrated",
            DeviceType::Cpu => "software, never chosen by auto",
            DeviceType::VirtualGpu | DeviceType::Other => "other",
        };
        let subgroups = match (info.subgroup_min_size, info.subgroup_max_size) {
            _ if !features.contains(Features::SUBGROUP) => "no subgroups".to_owned(),
            (min, max) if min == max => format!("subgroups of {min}"),
            (min, max) => format!("subgroups of {min} to {max}"),
        };
        let binding = limits.max_storage_buffer_binding_size.div_ceil(1 << 20);
        writeln!(
            out,
            "{} ({}; {kind}; {subgroups}; bindings of {binding} MiB)",
            info.name, info.backend
        )?;
    }
    Ok(())
}
