//! The submissions that the library makes itself, and the proof that they ran.
//!
//! wgpu reports a Metal command buffer that failed as one that succeeded (gfx-rs/wgpu#9545), so a download could
//! return stale bytes. Each of our submissions therefore leaves a trace on the GPU as the last thing that it does, and
//! the host counts them. A download brings the traces back with its data, and the two counts must agree.
//!
//! wgpu gives each pass a Metal command buffer of its own, so a trace goes beside the work that it vouches for. A
//! compute pass ends with a dispatch that advances a counter. A copy clears a mark instead, since a dispatch would slow
//! a download on NVIDIA by a fifth. The next such dispatch adds the cleared marks to the counter, and sets them again.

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

/// The copies that may follow each other with no pass between them.
const MARKS: u32 = 63;
/// The size of the counter and the marks.
pub(crate) const TRACE_BYTES: usize = 4 * (1 + MARKS as usize);

/// The count of finished work, on both sides.
#[derive(Debug)]
pub(crate) struct Progress {
    kernel: Kernel,
    /// The counter, and then the marks.
    traces: Scratch,
    /// The lock keeps it in the queue's order.
    expected: Mutex<Expected>,
}

/// What the GPU will hold once all submitted work has run.
#[derive(Debug)]
struct Expected {
    /// The counter plus the marks that are clear.
    count: u32,
    clear_marks: u32,
}

/// A submission on its way.
pub(crate) struct Submitted {
    pub index: Option<wgpu::SubmissionIndex>,
    count: u32,
}

impl Progress {
    pub fn of(gpu: &Gpu) -> Result<&Self> {
        if let Some(progress) = gpu.shared.progress.get() {
            return Ok(progress);
        }
        let program = Program::new(gpu, "count progress", Shape::new(1, 1)).buffers(&["progress"]);
        let program = program.constant("MARKS", MARKS);
        let progress = Self {
            kernel: program.include(include_str!("wgsl/count_progress.wgsl")).compile()?,
            traces: Scratch::new(gpu, "progress", TRACE_BYTES / 4)?,
            // A new buffer is all zeros.
            expected: Mutex::new(Expected { count: MARKS, clear_marks: MARKS }),
        };
        Ok(gpu.shared.progress.get_or_init(|| progress))
    }

    /// Submits `calls` as one pass, after what `encoder` holds.
    pub fn submit_pass<'a>(
        &'a self,
        gpu: &Gpu,
        mut encoder: CommandEncoder,
        calls: Vec<Call<'a>>,
    ) -> Result<()> {
        self.record_pass(gpu, &mut encoder, calls)?;
        send(gpu, encoder, &mut lock(&self.expected), 0).map(drop)
    }

    /// Submits the copy that `copy` records. The traces up to and including it go to the start of `report`.
    pub fn submit_copy(
        &self,
        gpu: &Gpu,
        report: Option<&wgpu::Buffer>,
        copy: impl FnOnce(&mut CommandEncoder),
    ) -> Result<Submitted> {
        let mut expected = lock(&self.expected);
        if expected.clear_marks == MARKS {
            let mut encoder = new_encoder(gpu)?;
            self.record_pass(gpu, &mut encoder, Vec::new())?;
            send(gpu, encoder, &mut expected, 0)?;
        }
        let (traces, mark, mut encoder) =
            (self.traces.buffer(), expected.clear_marks + 1, new_encoder(gpu)?);
        gpu.guarded(|| {
            copy(&mut encoder);
            encoder.clear_buffer(traces, 4 * u64::from(mark), Some(4));
            if let Some(report) = report {
                encoder.copy_buffer_to_buffer(traces, 0, report, 0, None);
            }
        })?;
        send(gpu, encoder, &mut expected, mark)
    }

    fn record_pass<'a>(
        &'a self,
        gpu: &Gpu,
        encoder: &mut CommandEncoder,
        mut calls: Vec<Call<'a>>,
    ) -> Result<()> {
        let mut advance = Call::new(&self.kernel, 1);
        advance.bind("progress", self.traces.span());
        calls.push(advance);
        Steps::record_pass(gpu, encoder, &mut calls)
    }
}

/// Submits commands that leave one trace, and after which so many marks are clear.
fn send(
    gpu: &Gpu,
    encoder: CommandEncoder,
    expected: &mut Expected,
    clear_marks: u32,
) -> Result<Submitted> {
    let commands = Some(gpu.guarded(|| encoder.finish())?);
    #[cfg(feature = "testing")]
    let commands = commands.filter(|_| !gpu.shared.doomed.is_due());
    // From wgpu 31 on, the index is an option already.
    let index = gpu.guarded(|| gpu.queue().submit(commands)).map(Into::into)?;
    *expected = Expected { count: expected.count.wrapping_add(1), clear_marks };
    Ok(Submitted { index, count: expected.count })
}

impl Submitted {
    /// Checks the traces that came back with it. There is no telling whose work was lost, so a wrong count ends the device.
    pub fn check(&self, gpu: &Gpu, traces: &[u8]) -> Result<()> {
        let [counter, marks @ ..] = bytemuck::pod_read_unaligned::<[u32; TRACE_BYTES / 4]>(traces);
        let count = counter.wrapping_add(marks.iter().filter(|&&mark| mark == 0).count() as u32);
        // A browser reports failed work itself, but too late for the count. The idle device runs nothing.
        let is_counted = !matches!(gpu.info().backend, Backend::BrowserWebGpu | Backend::Noop);
        if is_counted && count != self.count {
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

/// For tests: a number that rises by 1 with each of the library's own submissions.
#[cfg(feature = "testing")]
pub fn count(gpu: &Gpu) -> u32 {
    gpu.shared.progress.get().map_or(0, |progress| lock(&progress.expected).count)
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
