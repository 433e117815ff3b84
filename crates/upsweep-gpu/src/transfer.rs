//! Uploads and downloads, through staging buffers that are kept and used in turn, so that the
//! host's threads fill or drain one while the bus carries another.

use std::collections::VecDeque;
use std::sync::Mutex;

use bytemuck::Pod;
use futures_channel::oneshot;
use rayon::prelude::*;
use wgpu::{BufferUsages, MapMode};

use crate::blocking::{unblocked, wait_for};
use crate::device::lock;
use crate::plan::Span;
use crate::player::DATA;
use crate::submission::{Progress, TRACE_BYTES};
use crate::{Gpu, GpuError, Result, Slice};
use crate::{cancel, guard};

/// Staging buffers in use at once by one transfer.
const IN_FLIGHT: usize = 3;
/// Bytes that one thread copies at a time. Less than this is not worth staging for.
const PIECE: usize = 256 << 10;

/// Bytes before the data in a staging buffer for downloads, where the proof that work ran goes. Data never goes there,
/// so what an earlier download left cannot pass for it. A whole page keeps the data aligned.
const HEADER: usize = 4096;

/// Idle staging buffers, all unmapped and of the size that the tuning gives.
#[derive(Default)]
pub(crate) struct StagingPool {
    uploads: Mutex<Vec<wgpu::Buffer>>,
    downloads: Mutex<Vec<wgpu::Buffer>>,
}

impl Gpu {
    /// Copies `data` into a new buffer with the usages `STORAGE`, `COPY_SRC` and `COPY_DST`, padded
    /// with zeros to a multiple of four bytes.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<wgpu::Buffer> {
        wait_for(self.upload_async(data))
    }

    /// [`Gpu::upload`] without blocking.
    pub async fn upload_async<T: Pod>(&self, data: &[T]) -> Result<wgpu::Buffer> {
        let size = size_of_val(data).next_multiple_of(4) as u64;
        let buffer = self.create_buffer("an upload", size, DATA)?;
        write(self, &buffer, bytemuck::cast_slice(data)).await?;
        Ok(buffer)
    }

    /// Reads `slice` once all submitted work has run. Its buffer needs the usage `COPY_SRC`.
    pub fn download<'a, T: Pod>(&self, slice: impl Into<Slice<'a, T>>) -> Result<Vec<T>> {
        wait_for(self.download_async(slice))
    }

    /// [`Gpu::download`] without blocking.
    pub async fn download_async<'a, T: Pod>(
        &self,
        slice: impl Into<Slice<'a, T>>,
    ) -> Result<Vec<T>> {
        let slice = slice.into();
        let span = Span::with_usage("slice", slice, BufferUsages::COPY_SRC, "COPY_SRC")?;
        let bytes = span.len() as u64 * size_of::<T>() as u64;
        let mut data = bytemuck::try_zeroed_vec(span.len())
            .map_err(|()| GpuError::HostOutOfMemory { bytes })?;
        read(self, slice.buffer, span.start, bytemuck::cast_slice_mut(&mut data)).await?;
        Ok(data)
    }
}

/// Writes `bytes` at the start of `target`, padded with zeros to a whole word. Work submitted
/// afterwards sees them.
pub async fn write(gpu: &Gpu, target: &wgpu::Buffer, bytes: &[u8]) -> Result<()> {
    let (pieces, rest) = bytes.as_chunks::<PIECE>();
    let pool = &gpu.shared.staging.uploads;
    let mut ready = VecDeque::new();
    let mut offset = 0;
    let mut batches = pieces.chunks(staging_bytes(gpu) / PIECE);
    for _ in 0..batches.len().min(IN_FLIGHT) {
        let usage = BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
        ready.push_back(Mapping::start(gpu, take(gpu, pool, usage)?, MapMode::Write, None)?);
    }
    while let (Some(batch), Some(mapping)) = (batches.next(), ready.pop_front()) {
        let staging = mapping.finish(gpu).await?;
        let size = size_of_val(batch) as u64;
        let mut view = staging.get_mapped_range_mut(..size).map_err(GpuError::failed)?;
        let slots: Vec<_> = view.slice(..).into_chunks::<PIECE>().0.into_iter().collect();
        slots.into_par_iter().zip(batch).for_each(|(slot, piece)| {
            wgpu::WriteOnly::<[u8]>::from(slot).copy_from_slice(piece);
        });
        drop(view);
        gpu.guarded(|| staging.unmap())?;

        let copy = Progress::of(gpu)?.submit_copy(gpu, None, |encoder| {
            encoder.copy_buffer_to_buffer(&staging, 0, target, offset, size);
        })?;
        if batches.len() > ready.len() {
            ready.push_back(Mapping::start(gpu, staging, MapMode::Write, copy.index)?);
        } else {
            give_back(pool, staging);
        }
        offset += size;
    }
    if !rest.is_empty() {
        let mut padded = rest.to_vec();
        padded.resize(rest.len().next_multiple_of(4), 0);
        gpu.guarded(|| gpu.queue().write_buffer(target, offset, &padded))?;
    }
    Ok(())
}

/// Fills `bytes` from `source`, starting `offset` bytes in, once all submitted work has run.
pub async fn read(gpu: &Gpu, source: &wgpu::Buffer, offset: u64, bytes: &mut [u8]) -> Result<()> {
    let pool = &gpu.shared.staging.downloads;
    // Copies start on a word, so a batch leaves room for the bytes before an odd offset.
    let skew = (offset % 4) as usize;
    let batch_bytes = staging_bytes(gpu) - skew.next_multiple_of(4);
    let mut batches = bytes.chunks_mut(batch_bytes).zip((offset & !3..).step_by(batch_bytes));
    let mut pending = VecDeque::new();
    loop {
        for (batch, offset) in batches.by_ref().take(IN_FLIGHT - pending.len()) {
            let size = (skew + batch.len()).next_multiple_of(4) as u64;
            let staging = take(gpu, pool, BufferUsages::MAP_READ | BufferUsages::COPY_DST)?;
            let copy = Progress::of(gpu)?.submit_copy(gpu, Some(&staging), |encoder| {
                encoder.copy_buffer_to_buffer(source, offset, &staging, HEADER as u64, size);
            })?;
            let mapping = Mapping::start(gpu, staging, MapMode::Read, copy.index.clone())?;
            pending.push_back((batch, size, copy, mapping));
        }
        let Some((batch, size, copy, mapping)) = pending.pop_front() else { return Ok(()) };
        let staging = mapping.finish(gpu).await?;
        let view = staging.get_mapped_range(..HEADER as u64 + size).map_err(GpuError::failed)?;
        copy.check(gpu, &view[..TRACE_BYTES])?;
        let pieces = view[HEADER + skew..][..batch.len()].par_chunks(PIECE);
        batch.par_chunks_mut(PIECE).zip(pieces).for_each(|(to, from)| to.copy_from_slice(from));
        drop(view);
        gpu.guarded(|| staging.unmap())?;
        give_back(pool, staging);
    }
}

fn staging_bytes(gpu: &Gpu) -> usize {
    (gpu.tuning.staging_kib as usize * 1024).next_multiple_of(PIECE)
}

fn take(gpu: &Gpu, pool: &Mutex<Vec<wgpu::Buffer>>, usage: BufferUsages) -> Result<wgpu::Buffer> {
    let size = (HEADER + staging_bytes(gpu)) as u64;
    let idle = lock(pool).pop().filter(|buffer| buffer.size() == size);
    idle.map_or_else(|| gpu.create_buffer("staging", size, usage), Ok)
}

fn give_back(pool: &Mutex<Vec<wgpu::Buffer>>, staging: wgpu::Buffer) {
    let mut idle = lock(pool);
    if idle.len() < IN_FLIGHT {
        // At the far end: it is the one most likely to be still in use by the device.
        idle.insert(0, staging);
    }
}

/// A staging buffer on its way to being mapped.
struct Mapping {
    staging: wgpu::Buffer,
    submission: Option<wgpu::SubmissionIndex>,
    mapped: oneshot::Receiver<std::result::Result<(), wgpu::BufferAsyncError>>,
}

impl Mapping {
    /// Asks for the buffer to be mapped after `submission`, or without one after all work so far.
    fn start(
        gpu: &Gpu,
        staging: wgpu::Buffer,
        mode: MapMode,
        submission: Option<wgpu::SubmissionIndex>,
    ) -> Result<Self> {
        let (sender, mapped) = oneshot::channel();
        gpu.guarded(|| staging.map_async(mode, .., |outcome| drop(sender.send(outcome))))?;
        Ok(Self { staging, submission, mapped })
    }

    async fn finish(self, gpu: &Gpu) -> Result<wgpu::Buffer> {
        // Natively this runs the callback. In a browser it returns at once, and the event loop does.
        let (polled, submission) = (gpu.clone(), self.submission);
        unblocked(move || async move { cancel::wait(&polled, submission) }).await?;
        guard::settle(gpu).await?;
        let mapped = self.mapped.await.map_err(GpuError::failed)?;
        mapped.map_err(|cause| guard::explained(gpu, GpuError::failed(cause)))?;
        Ok(self.staging)
    }
}
