//! Runs the self-test, and does without subgroups on a device that fails it.

use crate::blocking::{unblocked, wait_for};
use crate::plan::{Player, Scratch, SelfTest, Steps, Subgroups, Tuning};

use crate::{Gpu, GpuError, Result};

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
    let (test, answers) = (SelfTest::new(gpu)?, Scratch::new(gpu, "self-test", SelfTest::WORDS)?);
    let mut steps = Steps::default();
    test.add(&mut steps, answers.span());
    steps.submit(gpu)?;
    SelfTest::check(&gpu.download_async(answers.buffer()).await?)
}
