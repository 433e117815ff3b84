#[cfg(feature = "gpu")]
use std::sync::{Arc, OnceLock};

use crate::cpu::Cpu;
#[cfg(feature = "gpu")]
use crate::{Gpu, GpuError, Result, blocking::may_wait, cost::Job, wgpu::DeviceType};

/// Where slices in host memory are worked on. The results are the same on every device.
///
/// Each blocking method wraps one that ends in `_async`, which a browser needs for its GPU. On the CPU,
/// work runs on the current rayon pool.
/// On a GPU, slices of any length go through in chunks.
///
/// Clones are cheap, and share one GPU.
#[derive(Clone, Debug)]
pub struct Device {
    pub(crate) cpu: Cpu,
    #[cfg(feature = "gpu")]
    choice: Choice,
}

#[cfg(feature = "gpu")]
#[derive(Clone, Debug)]
enum Choice {
    Cpu,
    Gpu(Gpu),
    /// The GPU is looked for the first time that a job could gain from one.
    Auto(Arc<OnceLock<Option<Gpu>>>),
}

impl Device {
    /// Takes whichever device is faster for each call, counting transfers and the time to open a
    /// GPU. Scans and other light work therefore stay on the CPU. It never takes a software adapter.
    pub fn auto() -> Self {
        Self {
            cpu: Cpu::best(),
            #[cfg(feature = "gpu")]
            choice: Choice::Auto(Arc::default()),
        }
    }

    /// The CPU, with the widest vectors that it has.
    pub fn cpu() -> Self {
        Self::on_cpu(Cpu::best())
    }

    /// The CPU once for each instruction set that it has, for the project's tests.
    #[doc(hidden)]
    pub fn cpu_instruction_sets() -> Vec<Self> {
        Cpu::all().into_iter().map(Self::on_cpu).collect()
    }

    fn on_cpu(cpu: Cpu) -> Self {
        Self {
            cpu,
            #[cfg(feature = "gpu")]
            choice: Choice::Cpu,
        }
    }
}

#[cfg(feature = "gpu")]
impl Device {
    /// The best GPU, or a software adapter if there is no other. For a particular one, or in a
    /// browser, open a [`Gpu`] and use `Device::from`.
    pub fn gpu() -> Result<Self> {
        Ok(Gpu::new()?.into())
    }

    /// The GPU to do `job` on `len` elements, or `None` for the CPU.
    pub(crate) async fn gpu_for(&self, job: Job, len: usize) -> Result<Option<&Gpu>> {
        match &self.choice {
            Choice::Gpu(gpu) if may_wait() => Ok(Some(gpu)),
            Choice::Gpu(_) => Err(GpuError::CannotBlock.into()),
            Choice::Auto(slot) if may_wait() => {
                let gains = |kind| job.gains_from_gpu(len, rayon::current_num_threads(), kind);
                if slot.get().is_none() && gains(None) {
                    let opened = open_hardware().await;
                    slot.get_or_init(|| opened);
                }
                let gpu = slot.get().and_then(Option::as_ref);
                Ok(gpu.filter(|gpu| gains(Some(gpu.info().device_type))))
            }
            Choice::Auto(_) | Choice::Cpu => Ok(None),
        }
    }
}

#[cfg(feature = "gpu")]
async fn open_hardware() -> Option<Gpu> {
    let adapters = Gpu::adapters_async().await;
    let best = adapters.iter().find(|adapter| adapter.get_info().device_type != DeviceType::Cpu)?;
    Gpu::from_adapter_async(best).await.ok()
}

#[cfg(feature = "gpu")]
impl From<Gpu> for Device {
    fn from(gpu: Gpu) -> Self {
        Self { cpu: Cpu::best(), choice: Choice::Gpu(gpu) }
    }
}

impl Default for Device {
    fn default() -> Self {
        Self::auto()
    }
}

/// A description for people, such as `CPU (AVX2, 8 threads)`.
impl std::fmt::Display for Device {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        #[cfg(feature = "gpu")]
        match &self.choice {
            Choice::Gpu(gpu) => return write!(f, "{} ({})", gpu.info().name, gpu.info().backend),
            Choice::Auto(_) => return f.write_str("auto"),
            Choice::Cpu => {}
        }
        let threads = rayon::current_num_threads();
        let plural = if threads == 1 { "" } else { "s" };
        write!(f, "CPU ({}, {threads} thread{plural})", self.cpu.name())
    }
}
