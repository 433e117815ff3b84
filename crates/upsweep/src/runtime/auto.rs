//! The GPU of `Device::auto()`: when it is opened, and when it is given up.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::runtime::cost::Job;
use crate::runtime::threads::thread_count;
use crate::wgpu::{Adapter, DeviceType};
use crate::{Error, Gpu, GpuError, Result};

#[derive(Debug, Default)]
pub(crate) struct Auto {
    /// It is looked for the first time that a job could gain from one.
    gpu: OnceLock<Option<Gpu>>,
    has_failed: AtomicBool,
    /// For tests: the GPU takes every job that could ever gain from one.
    is_eager: bool,
}

impl Auto {
    pub fn preferring(gpu: Gpu) -> Self {
        Self { gpu: Some(gpu).into(), is_eager: true, ..Self::default() }
    }

    pub async fn gpu_for(&self, job: Job, len: usize) -> Option<&Gpu> {
        let gains = |kind| match self.is_eager {
            true => job.gains_from_gpu(usize::MAX, 1, None),
            // Counting the threads starts them, which a small job on the CPU never does.
            false => {
                job.gains_from_gpu(len, 1, kind) && job.gains_from_gpu(len, thread_count(), kind)
            }
        };
        if self.gpu.get().is_none() && gains(None) {
            let opened = self.open_hardware().await;
            self.gpu.get_or_init(|| opened);
        }
        let gpu = self.gpu.get()?.as_ref().filter(|_| !self.has_failed.load(Ordering::Relaxed));
        gpu.filter(|gpu| gains(Some(gpu.info().device_type)))
    }

    /// Passes over an error that the CPU would not have had.
    pub fn forgive(&self, error: Error) -> Result<()> {
        match error {
            Error::Gpu(GpuError::PastLimit { .. }) => {}
            Error::Gpu(
                cause @ (GpuError::OutOfMemory | GpuError::Lost(_) | GpuError::Failed(_)),
            ) => self.give_up(cause),
            other => return Err(other),
        }
        Ok(())
    }

    fn give_up(&self, cause: GpuError) {
        if !self.has_failed.swap(true, Ordering::Relaxed) {
            log::warn!(target: "upsweep", "{cause}; the work goes on with the CPU");
        }
    }

    async fn open_hardware(&self) -> Option<Gpu> {
        let best = best_hardware(Gpu::adapters_async().await)?;
        Gpu::from_adapter_async(&best).await.map_err(|cause| self.give_up(cause)).ok()
    }
}

/// `auto` never takes a software adapter.
pub(crate) fn best_hardware(adapters: Vec<Adapter>) -> Option<Adapter> {
    adapters.into_iter().find(|adapter| adapter.get_info().device_type != DeviceType::Cpu)
}
