//! Running sums, minima and maxima.

#[cfg(feature = "gpu")]
mod chunked;
pub(crate) mod cpu;
mod float_sums;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;

use crate::runtime::blocking::blocking;
#[cfg(feature = "gpu")]
use crate::runtime::cost::Job;
use crate::runtime::memory::allocate;
use crate::{Device, Element, Op, Result};

/// Which scan to do. The default is an inclusive sum.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct ScanOptions {
    op: Op,
    exclusive: bool,
}

impl ScanOptions {
    /// An inclusive sum.
    pub fn new() -> Self {
        Self::default()
    }

    /// How elements are combined.
    pub fn op(self, op: Op) -> Self {
        Self { op, ..self }
    }

    /// Leaves each element out of its own result. The first result is then 0 for a sum, the type's
    /// highest value for a minimum and its lowest for a maximum (infinite for floats).
    pub fn exclusive(self) -> Self {
        Self { exclusive: true, ..self }
    }
}

#[cfg(feature = "gpu")]
impl ScanOptions {
    fn prefix(self) -> crate::Prefix {
        if self.exclusive { crate::Prefix::Exclusive } else { crate::Prefix::Inclusive }
    }
}

/// # Scan
///
/// Integers wrap. A float sum has the same bits on every run on one device. It never decreases while the elements
/// are at least 0, and a 0 repeats the sum before it, so the results can be searched.
///
/// ```
/// use upsweep::{Device, Op, ScanOptions};
///
/// let device = Device::auto();
/// assert_eq!(device.inclusive_scan(&[3, 1, 4])?, [3, 4, 8]);
/// assert_eq!(device.scan(&[3, 1, 4], ScanOptions::new().op(Op::Max))?, [3, 3, 4]);
///
/// let mut sizes = [3, 1, 4];
/// let total = device.scan_in_place(&mut sizes, ScanOptions::new().exclusive())?;
/// assert_eq!((sizes, total), ([0, 3, 4], 8));
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// For each element, the sum of it and all before it.
    pub fn inclusive_scan<T: Element>(&self, input: &[T]) -> Result<Vec<T>> {
        self.scan(input, ScanOptions::new())
    }

    /// For each element, the sum of all before it.
    pub fn exclusive_scan<T: Element>(&self, input: &[T]) -> Result<Vec<T>> {
        self.scan(input, ScanOptions::new().exclusive())
    }

    /// Any scan, into a new vector.
    #[blocking]
    pub async fn scan_async<T: Element>(
        &self,
        input: &[T],
        options: ScanOptions,
    ) -> Result<Vec<T>> {
        let mut output = allocate(input.len())?;
        self.scan_into(Some(input), &mut output, options).await?;
        Ok(output)
    }

    /// Any scan, over its own input. Returns the total of all elements.
    #[blocking]
    pub async fn scan_in_place_async<T: Element>(
        &self,
        data: &mut [T],
        options: ScanOptions,
    ) -> Result<T> {
        self.scan_into(None, data, options).await
    }

    /// Without an `input`, scans what `output` holds.
    async fn scan_into<T: Element>(
        &self,
        input: Option<&[T]>,
        output: &mut [T],
        options: ScanOptions,
    ) -> Result<T> {
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(Job::STREAM, output.len()).await? {
            return chunked::scan(gpu, input, output, options).await;
        }
        Ok(cpu::scan(self.cpu, input, output, options))
    }
}
