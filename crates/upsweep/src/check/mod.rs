//! Known answers through every family of kernels, to tell whether a driver can be trusted.
//!
//! The cases use most of the library's generic code. Everything that leads to them is `#[inline]`, so that only a
//! program that asks for a check pays for compiling it.

#[cfg(feature = "gpu")]
mod plans;
mod report;
mod slices;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub use self::report::{CheckReport, CheckedCase};
use crate::runtime::threads::OnThreads;
use crate::{Device, Result};

/// A name, and work that says whether its result is right.
pub type Case = (&'static str, fn(&Device) -> Result<bool>);

/// # Checking a device
///
/// ```
/// let report = upsweep::Device::cpu().check()?;
/// assert!(report.passed(), "{report}");
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// Runs known answers through every family of primitives, which takes seconds. Printed, the report is what a bug
    /// tracker needs. `upsweep_image::check` adds the pictures' kernels, and `upsweep_codec::check` the codec's too.
    ///
    /// [`Device::auto`] checks the GPU that it would use, or the CPU if there is none. The error is for a GPU that
    /// cannot be opened; a case that fails is in the report. It blocks, so a browser cannot check its GPU this way.
    #[inline]
    pub fn check(&self) -> Result<CheckReport> {
        let report = check_more(CheckReport::new(self)?, &slices::cases());
        #[cfg(feature = "gpu")]
        let report = check_more_on_gpu(report, &plans::cases());
        Ok(report)
    }
}

/// Adds `cases` to a report. Most of their time goes to compiling kernels, so they run side by side.
pub fn check_more(mut report: CheckReport, cases: &[Case]) -> CheckReport {
    let checked = cases.iter().map_on_threads(|&(name, is_right)| {
        // Wrong counts from a broken driver could send the host's code anywhere.
        let fault = match catch_unwind(AssertUnwindSafe(|| is_right(&report.device))) {
            Ok(Ok(true)) => None,
            Ok(Ok(false)) => Some("the result is wrong".to_owned()),
            Ok(Err(error)) => Some(error.to_string()),
            Err(_) => Some("the result made the host's code panic".to_owned()),
        };
        CheckedCase { name, fault }
    });
    report.cases.extend(checked);
    report
}

/// [`check_more`], if the report is of a GPU. The cases reach it through [`gpu_of`].
#[cfg(feature = "gpu")]
pub fn check_more_on_gpu(report: CheckReport, cases: &[Case]) -> CheckReport {
    if gpu_of(&report.device).is_ok() { check_more(report, cases) } else { report }
}

/// The GPU that a case was given.
#[cfg(feature = "gpu")]
pub fn gpu_of(device: &Device) -> Result<crate::Gpu> {
    Ok(device.own_gpu()?.ok_or(crate::GpuError::NoAdapter)?)
}

/// A word that looks random, the same on every run.
pub fn scrambled(index: usize) -> u32 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
}
