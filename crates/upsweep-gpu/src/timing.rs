//! Timing of recorded work, for benchmarks.

use std::time::{Duration, Instant};

use wgpu::{BufferUsages, CommandEncoder};

use crate::adapters::TIMESTAMPS;
use crate::steps::submit;
use crate::{Gpu, GpuError};

/// Runs `prepare` and then `work`, `repeats` times, and returns how long each `work` took: by the
/// device's timestamps if it has them, and otherwise by the host's clock around a submission.
pub fn time<E: From<GpuError>>(
    gpu: &Gpu,
    repeats: u32,
    prepare: impl Fn(&mut CommandEncoder),
    work: impl Fn(&mut CommandEncoder) -> Result<(), E>,
) -> Result<Vec<Duration>, E> {
    if !gpu.has(TIMESTAMPS) {
        let once = |_| {
            submit(gpu, |encoder| gpu.guarded(|| prepare(encoder)))?;
            wait(gpu)?;
            let start = Instant::now();
            submit(gpu, &work)?;
            wait(gpu)?;
            Ok(start.elapsed())
        };
        return (0..repeats).map(once).collect();
    }

    let count = 2 * repeats;
    let descriptor =
        wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count };
    let queries = gpu.guarded(|| gpu.device().create_query_set(&descriptor))?;
    let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
    let resolved = gpu.create_buffer("timestamps", u64::from(count) * 8, usage)?;
    submit(gpu, |encoder| {
        for repeat in 0..repeats {
            prepare(encoder);
            encoder.write_timestamp(&queries, 2 * repeat);
            work(encoder)?;
            encoder.write_timestamp(&queries, 2 * repeat + 1);
        }
        encoder.resolve_query_set(&queries, 0..count, &resolved, 0);
        Ok::<_, E>(())
    })?;
    let tick = f64::from(gpu.queue().get_timestamp_period()) * 1e-9;
    let stamps = gpu.download::<[u64; 2]>(&resolved)?;
    let seconds = stamps.iter().map(|[start, end]| end.saturating_sub(*start) as f64 * tick);
    Ok(seconds.map(Duration::from_secs_f64).collect())
}

/// Blocks until all uploads and submitted work have run.
pub fn wait(gpu: &Gpu) -> Result<(), GpuError> {
    let outcome = gpu.guarded(|| {
        gpu.queue().submit([]);
        gpu.device().poll(wgpu::PollType::wait_indefinitely())
    })?;
    outcome.map(drop).map_err(GpuError::failed)
}
