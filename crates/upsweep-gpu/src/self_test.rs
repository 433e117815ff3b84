//! A known answer that a device must give before its subgroup operations are trusted.

use crate::blocking::{unblocked, wait_for};
use crate::plan::{Player, Program, Scratch, Shape, Steps, Subgroups, Tuning};
use crate::shaders::kernels::self_test;
use crate::{Gpu, GpuError, Result};

/// The most threads that every Vulkan device has, which is also the widest subgroup.
const THREADS: u32 = 128;
const WORKGROUPS: u32 = 8;

impl Gpu {
    /// Runs one small kernel with a known answer, which uses every subgroup operation that the library does.
    ///
    /// If the answer is wrong, a warning goes to the `log` crate, and the `Gpu` returned uses the kernels that have no
    /// subgroups. If those are wrong too, it is [`GpuError::Failed`]. A GPU that upsweep opens has been through this.
    /// One from [`Gpu::from_wgpu`] has not, since this submits work and waits for it.
    ///
    /// ```
    /// # use upsweep_gpu::Gpu;
    /// # let opened = Gpu::new()?;
    /// # let (device, queue) = (opened.device(), opened.queue());
    /// let gpu = Gpu::from_wgpu(device, queue).verified()?;
    /// # Ok::<(), upsweep_gpu::GpuError>(())
    /// ```
    pub fn verified(self) -> Result<Self> {
        wait_for(self.verified_async())
    }

    /// [`Gpu::verified`] without blocking.
    pub async fn verified_async(self) -> Result<Self> {
        unblocked(move || async move {
            match self_test(&self).await {
                Err(GpuError::Failed(cause)) if self.subgroups() != Subgroups::Unused => {
                    let row = Tuning { subgroups: Subgroups::Unused, ..self.tuning().clone() };
                    let portable = row.apply(&self);
                    self_test(&portable).await?;
                    let name = &self.info().name;
                    log::warn!(target: "upsweep", "{name} is used without subgroups: with them, {cause}");
                    Ok(portable)
                }
                outcome => outcome.map(|()| self),
            }
        })
        .await
    }
}

pub(crate) async fn self_test(gpu: &Gpu) -> Result<()> {
    // SAFETY: it has no loops but those of the block scan, which count threads.
    let kernel: self_test::Kernel =
        unsafe { Program::trusted(gpu, Shape::new(THREADS, 1)) }.compile()?;
    let answers = Scratch::new(gpu, "self-test", (4 * THREADS * WORKGROUPS) as usize)?;
    let mut steps = Steps::default();
    steps.dispatch(&kernel, WORKGROUPS as usize, self_test::Args { answers: answers.span() });
    steps.submit(gpu)?;

    let found = gpu.download_async::<[u32; 4]>(answers.buffer()).await?;
    let wrong = found
        .iter()
        .zip(expected())
        .find_map(|(found, expected)| (0..4).find(|&part| found[part] != expected[part]));
    wrong.map_or(Ok(()), |part| {
        let what = ["prefix", "total", "ballot", "exchange through workgroup memory"][part];
        Err(GpuError::Failed(format!("the self-test gave a wrong {what}")))
    })
}

/// What `self_test.wesl` computes, by plain loops.
fn expected() -> impl Iterator<Item = [u32; 4]> {
    let value = |index: u32| (index + 1).wrapping_mul(2_654_435_761);
    let sum = move |indices: std::ops::Range<u32>| indices.map(value).fold(0, u32::wrapping_add);
    (0..THREADS * WORKGROUPS).map(move |index| {
        let (first, warp) = (index - index % THREADS, index - index % 32);
        let ballot = (0..32).map(|lane| (value(warp + lane) >> 31) << lane).sum();
        [sum(first..index), sum(first..first + THREADS), ballot, value(index ^ 15)]
    })
}
