//! What the project's other crates build on. None of it is stable.

pub use crate::ans::step::{pop, push_all, range, refill};
pub use crate::ans::{LANES, LOWEST_STATE, MOST_VECTORS, SLOTS};
pub use crate::cpu::{Cpu, allocate};
use crate::{Damage, Device, Error};
#[cfg(feature = "gpu")]
pub use crate::{
    ans::gpu::with_step,
    container::gpu::crc::{CRC_SHAPE, crc_constants, with_crc},
    cost::Job,
    plan::sized,
    scan::kernels::ScanKernels,
};

pub fn cpu_of(device: &Device) -> Cpu {
    device.cpu
}

/// The GPU to do `job` on `len` bytes, or `None` for the CPU.
#[cfg(feature = "gpu")]
pub async fn gpu_for(device: &Device, job: Job, len: usize) -> crate::Result<Option<&crate::Gpu>> {
    device.gpu_for::<u8>(job, len).await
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
