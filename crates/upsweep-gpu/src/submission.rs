//! The submissions that the library makes itself, and the proof that they ran.
//!
//! wgpu reports a Metal command buffer that failed as one that succeeded (gfx-rs/wgpu#9545), so a download could
//! return stale bytes. Each of our submissions therefore advances a counter on the GPU as the last thing that it
//! does, and the host keeps the same count. A download brings the counter back with its data, and the two must agree.
//!
//! wgpu gives each pass a Metal command buffer of its own. So the counter's dispatch goes into the same pass as the
//! work that it vouches for, and a copy leaves a mark for the next such dispatch to count.

use std::cell::Cell;
use std::sync::Mutex;

use wgpu::{Backend, CommandEncoder};

use crate::device::lock;
use crate::kernel::Kernel;
use crate::program::Program;
use crate::scratch::Scratch;
use crate::steps::{Call, Steps};
use crate::tuning::Shape;
use crate::{Gpu, GpuError, Result};

thread_local! {
    /// Whether this thread is inside [`submit`].
    static IS_SUBMITTING: Cell<bool> = const { Cell::new(false) };
}

/// The count of finished work, on both sides.
#[derive(Debug)]
pub(crate) struct Progress {
    kernel: Kernel,
    /// The counter, and the mark of a copy.
    on_gpu: Scratch,
    /// What a copy sets the mark to.
    one: Scratch,
    /// What the counter will be once all submitted work has run. The lock keeps it in the queue's order.
    expected: Mutex<u32>,
}

/// A submission on its way.
pub(crate) struct Submitted {
    pub index: Option<wgpu::SubmissionIndex>,
    /// What the counter must be after it.
    pub count: u32,
}

impl Progress {
    pub fn of(gpu: &Gpu) -> Result<&Self> {
        if let Some(progress) = gpu.shared.progress.get() {
            return Ok(progress);
        }
        let program = Program::new(gpu, "count progress", Shape::new(1, 1)).buffers(&["progress"]);
        let progress = Self {
            kernel: program.include(include_str!("wgsl/count_progress.wgsl")).compile()?,
            on_gpu: Scratch::new(gpu, "progress", 2)?,
            one: Scratch::with_words(gpu, "a mark", &[1])?,
            expected: Mutex::new(0),
        };
        Ok(gpu.shared.progress.get_or_init(|| progress))
    }

    /// The dispatch that advances the counter by 1, or by 2 after [`Progress::mark_copy`].
    pub fn advance(&self) -> Call<'_> {
        let mut call = Call::new(&self.kernel, 1);
        call.bind("progress", self.on_gpu.span());
        call
    }

    /// Records that dispatch as a pass of its own.
    pub fn record_advance(&self, gpu: &Gpu, encoder: &mut CommandEncoder) -> Result<()> {
        Steps::record_pass(gpu, encoder, &mut [self.advance()])
    }

    /// Vouches for the copies just before it in `encoder`.
    pub fn mark_copy(&self, encoder: &mut CommandEncoder) {
        encoder.copy_buffer_to_buffer(self.one.buffer(), 0, self.on_gpu.buffer(), 4, 4);
    }

    /// Copies the counter to the start of `target`.
    pub fn copy_counter(&self, encoder: &mut CommandEncoder, target: &wgpu::Buffer) {
        encoder.copy_buffer_to_buffer(self.on_gpu.buffer(), 0, target, 0, 4);
    }

    /// Submits commands that advance the counter by so many `steps`.
    pub fn send(&self, gpu: &Gpu, encoder: CommandEncoder, steps: u32) -> Result<Submitted> {
        let commands = Some(gpu.guarded(|| encoder.finish())?);
        #[cfg(feature = "testing")]
        let commands = commands.filter(|_| !gpu.shared.doomed.is_due());
        let mut expected = lock(&self.expected);
        // From wgpu 31 on, the index is an option already.
        let index = gpu.guarded(|| gpu.queue().submit(commands)).map(Into::into)?;
        *expected = expected.wrapping_add(steps);
        Ok(Submitted { index, count: *expected })
    }
}

impl Submitted {
    /// Checks the counter that came back with it. There is no telling whose work was lost, so a wrong one ends the device.
    pub fn check(&self, gpu: &Gpu, counter: u32) -> Result<()> {
        // A browser reports failed work itself, but too late for the count. The idle device runs nothing.
        let is_counted = !matches!(gpu.info().backend, Backend::BrowserWebGpu | Backend::Noop);
        if is_counted && counter != self.count {
            let cause = || "work that was submitted did not run to its end".to_owned();
            return Err(GpuError::Lost(gpu.shared.loss.get_or_init(cause).clone()));
        }
        Ok(())
    }
}

/// Runs what `record` puts into a new encoder. Each plan's work is submitted as it is recorded, as by [`Steps::submit`].
pub fn submit<E: From<GpuError>>(
    gpu: &Gpu,
    record: impl FnOnce(&mut CommandEncoder) -> std::result::Result<(), E>,
) -> std::result::Result<(), E> {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_SUBMITTING.set(self.0);
        }
    }
    let _restore = Restore(IS_SUBMITTING.replace(true));
    submit_whole(gpu, record)
}

/// Submits what `record` puts into a new encoder as a host would: in one piece, and with no proof that it ran.
pub fn submit_whole<E: From<GpuError>>(
    gpu: &Gpu,
    record: impl FnOnce(&mut CommandEncoder) -> std::result::Result<(), E>,
) -> std::result::Result<(), E> {
    let mut encoder = new_encoder(gpu)?;
    record(&mut encoder)?;
    let commands = gpu.guarded(|| encoder.finish())?;
    gpu.guarded(|| gpu.queue().submit([commands]))?;
    Ok(())
}

/// Whether the encoder being recorded into belongs to [`submit`].
pub(crate) fn is_submitting() -> bool {
    IS_SUBMITTING.get()
}

pub(crate) fn new_encoder(gpu: &Gpu) -> Result<CommandEncoder> {
    gpu.guarded(|| gpu.device().create_command_encoder(&Default::default()))
}

/// For tests: how many submissions the library has made, counting each copy to the GPU twice.
#[cfg(feature = "testing")]
pub fn count(gpu: &Gpu) -> u32 {
    gpu.shared.progress.get().map_or(0, |progress| *lock(&progress.expected))
}

/// For tests: after so many more submissions, one is dropped in silence, as Metal drops one that fails.
#[cfg(feature = "testing")]
pub fn drop_one_after(gpu: &Gpu, submissions: u32) {
    *lock(&gpu.shared.doomed.0) = Some(submissions);
}

/// The countdown of [`drop_one_after`].
#[cfg(feature = "testing")]
#[derive(Default)]
pub(crate) struct Doomed(Mutex<Option<u32>>);

#[cfg(feature = "testing")]
impl Doomed {
    fn is_due(&self) -> bool {
        let mut left = lock(&self.0);
        let is_due = *left == Some(0);
        *left = left.and_then(|left| left.checked_sub(1));
        is_due
    }
}
