//! A known answer that a device must give before its subgroup operations are trusted.

use super::{Player, Program, Shape, Span, Steps};
use crate::shaders::kernels::self_test;
use crate::{GpuError, Result};

/// The most threads that every Vulkan device has, which is also the widest subgroup.
const THREADS: u32 = 128;
const WORKGROUPS: u32 = 8;

/// One small kernel that uses every subgroup operation that the library does.
#[derive(Debug)]
pub struct SelfTest(self_test::Kernel);

impl SelfTest {
    /// The words of its answers.
    pub const WORDS: usize = (4 * THREADS * WORKGROUPS) as usize;

    /// Compiles the kernel.
    pub fn new(gpu: &dyn Player) -> Result<Self> {
        // SAFETY: it has no loops but those of the block scan, which count threads.
        unsafe { Program::trusted(gpu, Shape::new(THREADS, 1)) }.compile().map(Self)
    }

    /// Adds its dispatch.
    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, answers: Span<'a>) {
        steps.dispatch(&self.0, WORKGROUPS as usize, self_test::Args { answers });
    }

    /// Checks the answers that the device gave.
    pub fn check(found: &[u32]) -> Result<()> {
        let wrong =
            expected().flatten().enumerate().position(|(at, word)| found.get(at) != Some(&word));
        wrong.map_or(Ok(()), |at| {
            let what = ["prefix", "total", "ballot", "exchange through workgroup memory"][at % 4];
            Err(GpuError::Failed(format!("the self-test gave a wrong {what}")))
        })
    }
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
