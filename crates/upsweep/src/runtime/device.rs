#[cfg(feature = "gpu")]
use std::sync::Arc;

use crate::Result;
use crate::runtime::cpu::Cpu;
#[cfg(feature = "gpu")]
use crate::{
    Gpu, GpuError,
    runtime::auto::{Auto, best_hardware},
    runtime::blocking::may_wait,
    runtime::cost::Job,
};

/// Where slices in host memory are worked on. The results are the same on every device.
///
/// On the CPU, work runs on the current rayon pool. On a GPU, slices of any length go through in chunks.
///
/// A method that ends in `_async` takes the arguments of its blocking twin, and is what a browser needs for its GPU.
/// It lets other tasks run whenever it waits for a GPU. What the host computes still runs on the thread that polls it:
/// the CPU path, copies to and from staging buffers, and compiling a kernel the first time.
///
/// Clones are cheap, and share one GPU. Any number of threads may use a device at once.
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
    Auto(Arc<Auto>),
}

impl Device {
    /// Takes whichever device is faster for each call, counting transfers and the time to open a
    /// GPU. Scans and other light work therefore stay on the CPU. It never takes a software adapter.
    ///
    /// If its GPU is lost or out of memory, the call finishes on the CPU, a warning goes to the `log` crate, and
    /// this device and its clones keep to the CPU.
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

    /// Whether scans and other light work stay on the CPU, as they do unless a GPU was asked for.
    #[doc(hidden)]
    pub async fn keeps_light_work(&self) -> Result<bool> {
        #[cfg(feature = "gpu")]
        if self.gpu_for(Job::STREAM, 0).await?.is_some() {
            return Ok(false);
        }
        Ok(true)
    }

    pub(crate) fn on_cpu(cpu: Cpu) -> Self {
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
    #[doc(hidden)]
    pub async fn gpu_for(&self, job: Job, len: usize) -> Result<Option<&Gpu>> {
        match &self.choice {
            Choice::Gpu(gpu) if may_wait() => Ok(Some(gpu)),
            Choice::Gpu(_) => Err(GpuError::CannotBlock.into()),
            Choice::Auto(auto) if may_wait() => Ok(auto.gpu_for(job, len).await),
            Choice::Auto(_) | Choice::Cpu => Ok(None),
        }
    }

    /// The outcome of work on the GPU, or `None` if the CPU is to do it instead.
    #[doc(hidden)]
    pub fn recover<R>(&self, outcome: Result<R>) -> Result<Option<R>> {
        match (outcome, &self.choice) {
            (Err(error), Choice::Auto(auto)) => auto.forgive(error).map(|()| None),
            (outcome, _) => outcome.map(Some),
        }
    }

    /// The GPU that this device would give its largest jobs to.
    pub(crate) fn own_gpu(&self) -> Result<Option<Gpu>> {
        match &self.choice {
            Choice::Cpu => Ok(None),
            Choice::Gpu(gpu) => Ok(Some(gpu.clone())),
            Choice::Auto(_) => {
                Ok(best_hardware(Gpu::adapters()).as_ref().map(Gpu::from_adapter).transpose()?)
            }
        }
    }

    /// For tests: [`Device::auto`], if every job but the lightest were large enough for this GPU.
    #[doc(hidden)]
    pub fn preferring(gpu: Gpu) -> Self {
        Self { cpu: Cpu::best(), choice: Choice::Auto(Arc::new(Auto::preferring(gpu))) }
    }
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
