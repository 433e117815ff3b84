//! What the project's other crates build on. None of it is stable.

pub use crate::ans::step::{pop, push_all, range, refill};
pub use crate::ans::{LANES, LOWEST_STATE, MOST_VECTORS, SLOTS};
pub use crate::blocking::{block_on, checkpoint};
pub use crate::check::{Case, check_more, scrambled};
pub use crate::container::content_len_of;
pub use crate::cpu::{Cpu, copy};
pub use crate::memory::{allocate, check_available, collect, extend, prefer_huge_pages, reserve};
pub use crate::threads::OnThreads;
use crate::{Damage, Device, Error};
#[cfg(feature = "gpu")]
pub use crate::{
    ans::gpu::with_step,
    check::{check_more_on_gpu, gpu_of},
    container::gpu::crc::{CRC_SHAPE, crc_constants, with_crc},
    cost::Job,
    lines::LineKernel,
    plan::sized,
    scan::kernels::ScanKernels,
};

pub fn cpu_of(device: &Device) -> Cpu {
    device.cpu
}

/// The GPU to do `job` on `len` bytes, or `None` for the CPU.
#[cfg(feature = "gpu")]
pub async fn gpu_for(device: &Device, job: Job, len: usize) -> crate::Result<Option<&crate::Gpu>> {
    device.gpu_for(job, len).await
}

/// The outcome of work on the GPU, or `None` if the CPU is to do it instead.
#[cfg(feature = "gpu")]
pub fn recover<R>(device: &Device, outcome: crate::Result<R>) -> crate::Result<Option<R>> {
    device.recover(outcome)
}

/// For tests: [`Device::auto`], if every job but the lightest were large enough for this GPU.
#[cfg(feature = "gpu")]
pub fn auto_preferring(gpu: crate::Gpu) -> Device {
    Device::preferring(gpu)
}

/// For tests: the CPU once for each instruction set that it has.
pub fn instruction_sets() -> Vec<Device> {
    Cpu::all().into_iter().map(Device::on_cpu).collect()
}

/// The work so far of something that does one job again and again.
#[cfg(feature = "gpu")]
#[derive(Debug, Default)]
pub struct Workload(usize);

#[cfg(feature = "gpu")]
impl Workload {
    /// The GPU for the next job, or `None` for the CPU. All jobs pay for opening it, and each for its own round trip.
    pub async fn gpu_for<'a>(
        &mut self,
        device: &'a Device,
        job: Job,
        len: usize,
    ) -> crate::Result<Option<&'a crate::Gpu>> {
        self.0 = self.0.saturating_add(len);
        match gpu_for(device, job, self.0).await? {
            Some(_) => gpu_for(device, job, len).await,
            None => Ok(None),
        }
    }
}

pub fn invalid(setting: &'static str, reason: impl Into<String>) -> Error {
    Error::invalid(setting, reason)
}

pub fn damaged(damage: Damage) -> Error {
    Error::Damaged { damage, block: None }
}

pub fn newer(version: u16) -> Error {
    damaged(Damage::Newer { version })
}

pub fn reading(error: std::io::Error) -> Error {
    Error::reading(error)
}

pub fn writing(error: std::io::Error) -> Error {
    Error::writing(error)
}
