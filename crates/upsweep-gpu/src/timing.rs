//! Timing of recorded work, for benchmarks.

use std::cell::RefCell;
use std::time::{Duration, Instant};

use wgpu::{BufferUsages, CommandEncoder, QuerySet};

use crate::adapters::TIMESTAMPS;
use crate::submission::submit_whole;
use crate::{Gpu, GpuError};

/// Runs `prepare` and then `work`, `repeats` times, and returns how long each `work` took: by the
/// device's timestamps if it has them, and otherwise by the host's clock around a submission.
pub fn time<E: From<GpuError>>(
    gpu: &Gpu,
    repeats: u32,
    prepare: impl Fn(&mut CommandEncoder),
    work: impl Fn(&mut CommandEncoder) -> Result<(), E>,
) -> Result<Vec<Duration>, E> {
    if !gpu.device().features().contains(TIMESTAMPS)
        || gpu.info().backend == wgpu::Backend::BrowserWebGpu
    {
        let once = |_| {
            submit_whole(gpu, |encoder| gpu.guarded(|| prepare(encoder)))?;
            wait(gpu)?;
            let start = Instant::now();
            submit_whole(gpu, &work)?;
            wait(gpu)?;
            Ok(start.elapsed())
        };
        return (0..repeats).map(once).collect();
    }

    let stamps = timestamps(gpu, 2 * repeats, |encoder, queries| {
        for repeat in 0..repeats {
            prepare(encoder);
            encoder.write_timestamp(queries, 2 * repeat);
            work(encoder)?;
            encoder.write_timestamp(queries, 2 * repeat + 1);
        }
        Ok::<_, E>(2 * repeats)
    })?;
    Ok(stamps.chunks(2).map(|pair| pair[1].saturating_sub(pair[0])).collect())
}

/// The most dispatches in a profile.
const MOST_MARKS: u32 = 2048;

thread_local! {
    /// While this thread records a profile: its timestamps, and the kernel before each.
    static PROFILE: RefCell<Option<(QuerySet, Vec<&'static str>)>> = const { RefCell::new(None) };
}

/// Runs `work` twice, and returns how long each dispatch of the second took. The device needs timestamps in passes.
pub fn profile<E: From<GpuError>>(
    gpu: &Gpu,
    work: impl Fn(&mut CommandEncoder) -> Result<(), E>,
) -> Result<Vec<(&'static str, Duration)>, E> {
    let mut names = Vec::new();
    let stamps = timestamps(gpu, 1 + MOST_MARKS, |encoder, queries| {
        work(encoder)?;
        encoder.write_timestamp(queries, 0);
        PROFILE.set(Some((queries.clone(), Vec::new())));
        let outcome = work(encoder);
        names = PROFILE.take().map(|(_, names)| names).unwrap_or_default();
        outcome.map(|()| 1 + names.len() as u32)
    })?;
    Ok(names
        .into_iter()
        .zip(stamps.windows(2).map(|pair| pair[1].saturating_sub(pair[0])))
        .collect())
}

/// Notes the end of a dispatch, if a profile is being recorded.
pub(crate) fn mark(pass: &mut wgpu::ComputePass, kernel: &'static str) {
    PROFILE.with_borrow_mut(|profile| {
        if let Some((queries, names)) =
            profile.as_mut().filter(|(_, names)| names.len() < MOST_MARKS as usize)
        {
            names.push(kernel);
            pass.write_timestamp(queries, names.len() as u32);
        }
    });
}

/// Submits what `record` makes, which writes up to `count` timestamps and says how many.
fn timestamps<E: From<GpuError>>(
    gpu: &Gpu,
    count: u32,
    record: impl FnOnce(&mut CommandEncoder, &QuerySet) -> Result<u32, E>,
) -> Result<Vec<Duration>, E> {
    let descriptor =
        wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
    let queries = gpu.guarded(|| gpu.device().create_query_set(&descriptor))?;
    let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
    let resolved = gpu.create_buffer("timestamps", u64::from(count) * 8, usage)?;
    submit_whole(gpu, |encoder| {
        let written = record(encoder, &queries)?;
        encoder.resolve_query_set(&queries, 0..written, &resolved, 0);
        Ok::<_, E>(())
    })?;
    let (tick, stamps) =
        (f64::from(gpu.queue().get_timestamp_period()) * 1e-9, gpu.download::<u64>(&resolved)?);
    Ok(stamps
        .iter()
        .map(|stamp| Duration::from_secs_f64(stamp.saturating_sub(stamps[0]) as f64 * tick))
        .collect())
}

/// Blocks until all uploads and submitted work have run.
pub fn wait(gpu: &Gpu) -> Result<(), GpuError> {
    gpu.guarded(|| gpu.queue().submit([]))?;
    crate::cancel::wait(gpu, None)
}
