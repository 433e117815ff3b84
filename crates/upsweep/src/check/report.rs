use std::env::consts::{ARCH, OS};
use std::fmt;

use crate::{Device, Result};

/// What [`Device::check`] found. Its `Display` is the text to put in a bug report.
#[derive(Clone, Debug)]
pub struct CheckReport {
    pub(super) device: Device,
    facts: Vec<(&'static str, String)>,
    pub(super) cases: Vec<CheckedCase>,
}

/// One known answer.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CheckedCase {
    /// What was computed, such as `"sort of pairs"`.
    pub name: &'static str,
    /// What went wrong, or `None` if the answer was right.
    pub fault: Option<String>,
}

impl CheckReport {
    pub(super) fn new(device: &Device) -> Result<Self> {
        #[cfg(feature = "gpu")]
        let gpu = device.own_gpu()?;
        let device = Device::on_cpu(device.cpu);
        #[cfg(feature = "gpu")]
        let device = gpu.clone().map_or(device, Device::from);
        let facts = [
            ("upsweep", env!("CARGO_PKG_VERSION").to_owned()),
            ("system", format!("{OS} on {ARCH}")),
            ("device", device.to_string()),
        ];
        #[cfg(feature = "gpu")]
        let facts = facts.into_iter().chain(gpu.iter().flat_map(facts_of)).collect::<Vec<_>>();
        Ok(Self { device, facts: facts.to_vec(), cases: Vec::new() })
    }

    /// Whether every answer was right.
    pub fn passed(&self) -> bool {
        self.cases.iter().all(|case| case.fault.is_none())
    }

    /// What was checked, as names and values for people: the version, the system, the adapter, its driver and so on.
    pub fn facts(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.facts.iter().map(|(name, value)| (*name, value.as_str()))
    }

    /// Every case that was run.
    pub fn cases(&self) -> &[CheckedCase] {
        &self.cases
    }
}

#[cfg(feature = "gpu")]
fn facts_of(gpu: &crate::Gpu) -> [(&'static str, String); 7] {
    use upsweep_gpu::plan::{Player, Subgroups, Tuning};

    use crate::wgpu::Features;

    let (info, features, limits) = (gpu.info(), gpu.device().features(), gpu.device().limits());
    let subgroups = match gpu.subgroups() {
        Subgroups::Unused if features.contains(Features::SUBGROUP) => {
            "not used, since they failed the self-test".to_owned()
        }
        Subgroups::Unused => "none".to_owned(),
        _ => format!("{} to {} lanes", info.subgroup_min_size, info.subgroup_max_size),
    };
    let features: Vec<_> = features.iter_names().map(|(name, _)| name).collect();
    let limits = format!(
        "{} threads, {} bytes of workgroup memory, {} bytes in a binding",
        limits.max_compute_invocations_per_workgroup,
        limits.max_compute_workgroup_storage_size,
        limits.max_storage_buffer_binding_size
    );
    [
        ("adapter", format!("{:04x}:{:04x}, {:?}", info.vendor, info.device, info.device_type)),
        ("driver", format!("{} {}", info.driver, info.driver_info).trim().to_owned()),
        ("wgpu", upsweep_gpu::WGPU_VERSION.to_string()),
        ("features", features.join(", ")),
        ("limits", limits),
        ("subgroups", subgroups),
        ("tuning", Tuning::of(gpu).name.to_owned()),
    ]
}

impl fmt::Display for CheckReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in self.facts() {
            writeln!(f, "{name:<11}{value}")?;
        }
        writeln!(f)?;
        for CheckedCase { name, fault } in &self.cases {
            match fault {
                None => writeln!(f, "ok      {name}")?,
                Some(fault) => writeln!(f, "FAILED  {name}: {fault}")?,
            }
        }
        let failed = self.cases.iter().filter(|case| case.fault.is_some()).count();
        write!(f, "\n{} passed, {failed} failed", self.cases.len() - failed)
    }
}
