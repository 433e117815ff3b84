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
use crate::plan::{Dispatch, Program, Scratch, Shape, Steps};
use crate::recorder::Target;
use crate::shaders::kernels::count_progress::{self, MARKS};
use crate::{Gpu, GpuError, Recorder, Recording, Result, player};

/// How much one of our own submissions may take on, as the bytes that its dispatches bind. A watchdog gives a
/// submission about two seconds, which is time enough for a kernel that gets through 70 MB a second.
const SUBMISSION_BYTES: u64 = 128 << 20;
/// The most dispatches in one of our own submissions, however little they bind.
const SUBMISSION_DISPATCHES: u64 = 64;

thread_local! {
    /// Whether this thread is inside [`submit`].
    static IS_SUBMITTING: Cell<bool> = const { Cell::new(false) };
}

/// The size of the counter and the marks.
pub(crate) const TRACE_BYTES: usize = 4 * (1 + MARKS as usize);

/// The count of finished work, on both sides.
#[derive(Debug)]
pub(crate) struct Progress {
    kernel: count_progress::Kernel,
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
        let progress = Self {
            kernel: Program::new(gpu, Shape::new(1, 1)).compile()?,
            traces: Scratch::new(gpu, "progress", TRACE_BYTES / 4)?,
            // A new buffer is all zeros.
            expected: Mutex::new(Expected { count: MARKS, clear_marks: MARKS }),
        };
        Ok(gpu.shared.progress.get_or_init(|| progress))
    }

    /// Submits `dispatches` as one pass, after what `encoder` holds.
    fn submit_pass<'a>(
        &'a self,
        gpu: &Gpu,
        mut encoder: CommandEncoder,
        dispatches: Vec<Dispatch<'a>>,
    ) -> Result<()> {
        self.record_pass(gpu, &mut encoder, dispatches)?;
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
        dispatches: Vec<Dispatch<'a>>,
    ) -> Result<()> {
        let mut steps = Steps { dispatches, ..Steps::default() };
        steps.dispatch(&self.kernel, 1, count_progress::Args { progress: self.traces.span() });
        player::record(gpu, Recording::new(encoder), &steps.dispatches)
    }
}

impl Steps<'_> {
    /// Records the dispatches as one compute pass. On an error, nothing is recorded.
    ///
    /// Inside [`submit`], they are submitted instead, after whatever `encoder` holds.
    pub fn record(self, gpu: &Gpu, encoder: &mut dyn Recorder<impl Sized>) -> Result<()> {
        self.record_into(gpu, Recording::new(encoder))
    }

    /// The same, compiled only once.
    pub fn record_into(self, gpu: &Gpu, recording: Recording) -> Result<()> {
        match recording {
            Recording { target: Target::Encoder(encoder), arguments: None, .. }
                if IS_SUBMITTING.get() =>
            {
                let earlier = std::mem::replace(encoder, new_encoder(gpu)?);
                self.submit_after(gpu, Some(earlier))
            }
            recording => player::record(gpu, recording, &self.dispatches),
        }
    }

    /// Submits the dispatches in parts that no watchdog ends, each with the proof that it ran.
    pub fn submit(self, gpu: &Gpu) -> Result<()> {
        self.submit_after(gpu, None)
    }

    fn submit_after(self, gpu: &Gpu, mut earlier: Option<CommandEncoder>) -> Result<()> {
        // Calls on slices have new buffers each time, which a plan's kept bind groups would only keep alive.
        let gpu = &Gpu { plan: None, ..gpu.clone() };
        let (progress, mut dispatches) =
            (Progress::of(gpu)?, self.dispatches.into_iter().peekable());
        while dispatches.peek().is_some() || earlier.is_some() {
            let (mut part, mut total) = (Vec::new(), 0);
            while let Some(dispatch) =
                dispatches.next_if(|next| total == 0 || total + weight(next) <= SUBMISSION_BYTES)
            {
                total += weight(&dispatch);
                part.push(dispatch);
            }
            let encoder = earlier.take().map_or_else(|| new_encoder(gpu), Ok)?;
            progress.submit_pass(gpu, encoder, part)?;
        }
        Ok(())
    }
}

/// A dispatch's share of [`SUBMISSION_BYTES`]. A heavy one has a submission to itself.
fn weight(dispatch: &Dispatch) -> u64 {
    dispatch
        .bound_bytes()
        .max(SUBMISSION_BYTES / if dispatch.is_heavy { 1 } else { SUBMISSION_DISPATCHES })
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
    Ok(finish_and_submit(gpu, encoder)?)
}

fn finish_and_submit(gpu: &Gpu, encoder: CommandEncoder) -> Result<()> {
    let commands = gpu.guarded(|| encoder.finish())?;
    gpu.guarded(|| gpu.queue().submit([commands])).map(drop)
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
