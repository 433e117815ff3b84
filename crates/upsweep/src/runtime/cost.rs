//! The estimates by which `Device::auto()` picks a device.

use crate::wgpu::DeviceType;
use crate::{Device, Gpu, Result};

/// Nanoseconds to find and open a GPU, and to take a job's kernels from the driver's cache.
const OPENING: f64 = 3.5e8;
/// Nanoseconds for a job's buffers, submissions and waits, whatever its size.
const ROUND_TRIP: f64 = 1e6;
/// Bytes that the bus carries in a nanosecond, host copies included.
const BUS: f64 = 12.0;

/// What a job costs for each element.
#[derive(Clone, Copy, Debug)]
pub struct Job {
    /// Nanoseconds on one CPU thread.
    cpu: f64,
    /// Nanoseconds on a modest discrete GPU.
    gpu: f64,
    /// Bytes up and down.
    moved: f64,
}

impl Job {
    /// Reduce, scan, select and run lengths. The CPU does these as fast as it could copy the input
    /// to a staging buffer, so `auto` never gives them to a GPU, and they need not recover from one.
    pub(crate) const STREAM: Self = Self { cpu: 0.0, gpu: 0.03, moved: 4.0 };
    pub(crate) const HISTOGRAM: Self = Self { cpu: 1.5, gpu: 0.03, moved: 4.0 };
    const SORT: Self = Self { cpu: 7.0, gpu: 0.15, moved: 8.0 };
    const SORT_PAIRS: Self = Self { cpu: 16.0, gpu: 0.3, moved: 16.0 };
    pub(crate) const COMPRESS: Self = Self { cpu: 1.2, gpu: 0.02, moved: 2.5 };
    pub(crate) const DECOMPRESS: Self = Self { cpu: 0.5, gpu: 0.02, moved: 2.5 };
    /// A sample of a frame, through the codec either way.
    pub const CODEC: Self = Self { cpu: 3.0, gpu: 0.1, moved: 1.3 };
    /// A sample of a picture that a mask or a template goes over.
    pub const CORRELATE: Self = Self { cpu: 7.0, gpu: 0.5, moved: 8.0 };
    /// A byte of a frame that is resized or equalised.
    pub const RESIZE: Self = Self { cpu: 0.7, gpu: 0.03, moved: 1.5 };

    pub(crate) const fn sort_with_values_of<V>() -> Self {
        if size_of::<V>() == 0 { Self::SORT } else { Self::SORT_PAIRS }
    }

    /// Whether a GPU of this kind is faster. `None` is one that is yet to be opened.
    pub fn gains_from_gpu(self, len: usize, threads: usize, kind: Option<DeviceType>) -> bool {
        let (fixed, slowdown) = match kind {
            None => (OPENING, 1.0),
            Some(DeviceType::DiscreteGpu) => (ROUND_TRIP, 1.0),
            Some(_) => (ROUND_TRIP, 10.0),
        };
        // Threads share the memory bus, so each adds less than the one before.
        let on_cpu = self.cpu / (threads as f64).powf(0.8);
        let on_gpu = self.gpu * slowdown + self.moved / BUS;
        len as f64 * (on_cpu - on_gpu) > fixed
    }
}

/// The work so far of something that does one job again and again.
#[derive(Debug, Default)]
pub struct Workload(usize);

impl Workload {
    /// The GPU for the next job, or `None` for the CPU. All jobs pay for opening it, and each for its own round trip.
    pub async fn gpu_for<'a>(
        &mut self,
        device: &'a Device,
        job: Job,
        len: usize,
    ) -> Result<Option<&'a Gpu>> {
        self.0 = self.0.saturating_add(len);
        match device.gpu_for(job, self.0).await? {
            Some(_) => device.gpu_for(job, len).await,
            None => Ok(None),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_large_sorts_pay_for_opening_a_gpu() {
        let open = Some(DeviceType::DiscreteGpu);
        assert!(!Job::STREAM.gains_from_gpu(1 << 30, 1, open));
        assert!(!Job::SORT.gains_from_gpu(1 << 10, 2, open));
        assert!(Job::SORT.gains_from_gpu(1 << 22, 2, open));
        assert!(!Job::SORT.gains_from_gpu(1 << 22, 2, None));
        assert!(Job::SORT.gains_from_gpu(1 << 30, 2, None));
    }
}
