//! Dispatches, gathered and checked before any of them reaches the caller's encoder.

use wgpu::util::DeviceExt;

use crate::kernel::{IMMEDIATE_BYTES, Kernel, uses_immediates};
use crate::scratch::check_fits;
use crate::span::Span;
use crate::submission::{self, Progress};
use crate::{Gpu, GpuError, Result};

/// The storage buffers that default limits allow a kernel.
pub(crate) const MAX_BUFFERS: usize = 8;
/// The coarsest binding alignment that a device may have.
pub const ALIGNMENT: u64 = 256;

/// How much one of our own submissions may take on, as the bytes that its dispatches bind. A watchdog gives a
/// submission about two seconds, which is time enough for a kernel that gets through 70 MB a second.
const SUBMISSION_BYTES: u64 = 128 << 20;
/// The most dispatches in one of our own submissions, however little they bind.
const SUBMISSION_DISPATCHES: u64 = 64;

type Params = [u32; IMMEDIATE_BYTES as usize / 4];

/// How many elements a call works on: `bound`, or fewer if the word `on_gpu` says so.
#[derive(Clone, Copy, Debug)]
pub struct Length<'a> {
    /// The most that it can be.
    pub bound: usize,
    /// The word that holds it, if it is on the GPU.
    pub on_gpu: Option<Span<'a>>,
}

impl Length<'_> {
    /// A length that the host knows.
    pub fn exactly(bound: usize) -> Self {
        Self { bound, on_gpu: None }
    }
}

/// One dispatch. Buffers left unbound get a placeholder, and parameters left unset are 0.
pub struct Call<'a> {
    kernel: &'a Kernel,
    groups: usize,
    spans: [Option<Span<'a>>; MAX_BUFFERS],
    params: Params,
    is_heavy: bool,
}

impl<'a> Call<'a> {
    pub(crate) fn new(kernel: &'a Kernel, groups: usize) -> Self {
        let (groups, spans) = (groups.max(1), Default::default());
        let mut call = Self { kernel, groups, spans, params: [0; _], is_heavy: false };
        call.set("groups", groups as u32);
        call
    }

    /// Says that it reads its buffers many times over, so that it needs a submission to itself.
    pub fn heavy(&mut self, is_heavy: bool) -> &mut Self {
        self.is_heavy = is_heavy;
        self
    }

    /// Its share of [`SUBMISSION_BYTES`].
    fn weight(&self) -> u64 {
        let bound = self.spans.iter().flatten().map(|span| span.end - span.start).sum::<u64>();
        bound.max(SUBMISSION_BYTES / if self.is_heavy { 1 } else { SUBMISSION_DISPATCHES })
    }

    /// Binds the buffer that the kernel calls `name`.
    pub fn bind(&mut self, name: &str, span: impl Into<Option<Span<'a>>>) -> &mut Self {
        self.spans[position(&self.kernel.0.buffers, name)] = span.into();
        self
    }

    /// Binds several buffers by name.
    pub fn bind_all<const N: usize>(&mut self, spans: [(&str, Span<'a>); N]) -> &mut Self {
        spans.into_iter().fold(self, |call, (name, span)| call.bind(name, span))
    }

    /// Sets `params.name`.
    pub fn set(&mut self, name: &str, value: u32) -> &mut Self {
        let kernel = &self.kernel.0;
        self.params[kernel.buffers.len() + position(&kernel.params, name)] = value;
        self
    }

    /// Sets several parameters by name.
    pub fn set_all<'n>(&mut self, values: impl IntoIterator<Item = (&'n str, u32)>) -> &mut Self {
        values.into_iter().fold(self, |call, (name, value)| call.set(name, value))
    }

    /// Sets several parameters by name, to sizes that fit a word.
    pub fn set_sizes<const N: usize>(&mut self, sizes: [(&str, usize); N]) -> &mut Self {
        self.set_all(sizes.map(|(name, size)| (name, size as u32)))
    }

    /// Sets what `given_length()` returns.
    pub fn length(&mut self, length: Length<'a>) -> &mut Self {
        self.bind("length_word", length.on_gpu)
            .set("length_bound", length.bound as u32)
            .set("length_on_gpu", length.on_gpu.is_some().into())
    }

    /// Sets what `given_length()` and `second_length()` return.
    pub fn two_lengths(&mut self, [mut first, mut second]: [Length<'a>; 2]) -> &mut Self {
        self.set("second_bound", second.bound as u32)
            .set("second_on_gpu", second.on_gpu.is_some().into());
        // A browser cannot bind one block twice.
        if let (Some(one), Some(other)) = (&mut first.on_gpu, second.on_gpu)
            && one.shares_a_block(&other)
        {
            (one.end, second.on_gpu) = (one.end.max(other.end), None);
            self.set("second_beside", 1 + (other.start % ALIGNMENT / 4) as u32);
        }
        self.length(first).bind("second_word", second.on_gpu)
    }
}

fn position(names: &[&str], name: &str) -> usize {
    names.iter().position(|known| *known == name).expect("the program declares this name")
}

/// Dispatches that run in order, each seeing what the earlier ones wrote.
#[derive(Default)]
pub struct Steps<'a> {
    calls: Vec<Call<'a>>,
}

impl<'a> Steps<'a> {
    /// Adds a dispatch of `groups` workgroups, or of one if `groups` is 0.
    pub fn call(&mut self, kernel: &'a Kernel, groups: usize) -> &mut Call<'a> {
        let index = self.calls.len();
        self.calls.push(Call::new(kernel, groups));
        &mut self.calls[index]
    }

    /// Records the dispatches as one compute pass. On an error, nothing is recorded.
    ///
    /// Inside [`submission::submit`], they are submitted instead, after whatever `encoder` holds.
    pub fn record(mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        if submission::is_submitting() {
            let earlier = std::mem::replace(encoder, submission::new_encoder(gpu)?);
            return self.submit_after(gpu, Some(earlier));
        }
        Self::record_pass(gpu, encoder, &mut self.calls)
    }

    /// Submits the dispatches in parts that no watchdog ends, each with the proof that it ran.
    pub fn submit(self, gpu: &Gpu) -> Result<()> {
        self.submit_after(gpu, None)
    }

    fn submit_after(self, gpu: &Gpu, mut earlier: Option<wgpu::CommandEncoder>) -> Result<()> {
        let (progress, mut calls) = (Progress::of(gpu)?, self.calls.into_iter().peekable());
        while calls.peek().is_some() || earlier.is_some() {
            let (mut part, mut weight) = (Vec::new(), 0);
            while let Some(call) =
                calls.next_if(|call| weight == 0 || weight + call.weight() <= SUBMISSION_BYTES)
            {
                weight += call.weight();
                part.push(call);
            }
            let encoder = earlier.take().map_or_else(|| submission::new_encoder(gpu), Ok)?;
            progress.submit_pass(gpu, encoder, part)?;
        }
        Ok(())
    }

    pub(crate) fn record_pass(
        gpu: &Gpu,
        encoder: &mut wgpu::CommandEncoder,
        calls: &mut [Call],
    ) -> Result<()> {
        let placeholder = placeholder(gpu)?;
        let prepared = calls
            .iter_mut()
            .map(|call| Ok((bindings(gpu, placeholder, call)?, grid(gpu, call.groups)?)));
        let (bindings, grids): (Vec<_>, Vec<_>) = prepared.collect::<Result<_>>()?;
        let groups = gpu.guarded(|| Self::bind_groups(gpu, calls, bindings))?;

        gpu.guarded(|| {
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                label: Some("upsweep"),
                timestamp_writes: None,
            });
            for ((call, group), (x, y)) in calls.iter().zip(&groups).zip(grids) {
                let kernel = &call.kernel.0;
                pass.set_pipeline(&kernel.pipeline);
                pass.set_bind_group(0, group, &[]);
                if uses_immediates(gpu) {
                    let params = &call.params[..kernel.buffers.len() + kernel.params.len()];
                    pass.set_immediates(0, bytemuck::cast_slice(params));
                }
                pass.dispatch_workgroups(x, y, 1);
                crate::timing::mark(&mut pass, kernel.name);
            }
        })
    }

    fn bind_groups(
        gpu: &Gpu,
        calls: &[Call],
        bindings: Vec<Vec<wgpu::BufferBinding>>,
    ) -> Vec<wgpu::BindGroup> {
        // A new buffer each time: a write to a shared one would land before the whole submission,
        // and so change the parameters of earlier recordings.
        let uniforms = (!uses_immediates(gpu)).then(|| {
            let mut contents = vec![0; calls.len() * ALIGNMENT as usize];
            for (slot, call) in contents.chunks_mut(ALIGNMENT as usize).zip(calls) {
                slot[..size_of::<Params>()].copy_from_slice(bytemuck::bytes_of(&call.params));
            }
            gpu.device().create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("parameters"),
                contents: &contents,
                usage: wgpu::BufferUsages::UNIFORM,
            })
        });
        let groups = (0..).zip(calls).zip(bindings).map(|((index, call), storage)| {
            let uniform = uniforms.as_ref().map(|buffer| slot_of(buffer, index));
            let entries: Vec<_> = (0..)
                .zip(storage.into_iter().chain(uniform).map(wgpu::BindingResource::Buffer))
                .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
                .collect();
            gpu.device().create_bind_group(&wgpu::BindGroupDescriptor {
                label: Some(call.kernel.0.name),
                layout: &call.kernel.0.layout,
                entries: &entries,
            })
        });
        groups.collect()
    }
}

/// Binds each span from the aligned offset before it, and tells the kernel how far in it starts.
fn bindings<'a, 'spans: 'a>(
    gpu: &Gpu,
    placeholder: &'a wgpu::Buffer,
    call: &mut Call<'spans>,
) -> Result<Vec<wgpu::BufferBinding<'a>>> {
    let slots = 0..call.kernel.0.buffers.len();
    let bindings = slots.map(|slot| match call.spans[slot] {
        Some(span) if !span.is_empty() => {
            let offset = span.start - span.start % ALIGNMENT;
            let size = span.end.next_multiple_of(4) - offset;
            check_fits(gpu, span.name(), size)?;
            let unit = if call.kernel.0.in_pairs[slot] { 8 } else { span.element.min(4) };
            call.params[slot] = ((span.start - offset) / unit) as u32;
            Ok(wgpu::BufferBinding {
                buffer: span.buffer,
                offset,
                size: wgpu::BufferSize::new(size),
            })
        }
        // A part of its own for each slot, since writable bindings may not alias.
        _ => Ok(slot_of(placeholder, slot as u64)),
    });
    let mut bindings: Vec<_> = bindings.collect::<Result<_>>()?;
    if !gpu.tuning.may_alias {
        check_apart(call, &bindings)?;
    }
    for &slot in &call.kernel.0.viewed {
        let whole_vector = bindings[slot].size.is_some_and(|size| size.get() >= 16);
        bindings.push(if whole_vector {
            bindings[slot].clone()
        } else {
            slot_of(placeholder, bindings.len() as u64)
        });
    }
    Ok(bindings)
}

fn check_apart(call: &Call, bindings: &[wgpu::BufferBinding]) -> Result<()> {
    let end = |binding: &wgpu::BufferBinding| binding.offset + binding.size.map_or(0, u64::from);
    let name = |slot: usize| call.spans[slot].map_or("", |span| span.name());
    for (slot, own) in bindings.iter().enumerate() {
        let meets = |other: &wgpu::BufferBinding| {
            own.buffer == other.buffer && own.offset.max(other.offset) < end(own).min(end(other))
        };
        if let Some(other) = bindings[..slot].iter().position(meets) {
            return Err(GpuError::SharedBlock { slice: name(other), other: name(slot) });
        }
    }
    Ok(())
}

fn slot_of(buffer: &wgpu::Buffer, slot: u64) -> wgpu::BufferBinding<'_> {
    wgpu::BufferBinding { buffer, offset: slot * ALIGNMENT, size: wgpu::BufferSize::new(ALIGNMENT) }
}

/// Stands in for empty and unused slices, which cannot be bound. Kernels may write to it.
pub(crate) fn placeholder(gpu: &Gpu) -> Result<&wgpu::Buffer> {
    if let Some(buffer) = gpu.shared.placeholder.get() {
        return Ok(buffer);
    }
    let size = MAX_BUFFERS as u64 * ALIGNMENT;
    let buffer = gpu.create_buffer("placeholder", size, wgpu::BufferUsages::STORAGE)?;
    Ok(gpu.shared.placeholder.get_or_init(|| buffer))
}

/// The most workgroups that one dispatch can have.
pub fn max_groups(gpu: &Gpu) -> usize {
    (gpu.shared.limits.max_compute_workgroups_per_dimension.min(65_535) as usize).pow(2)
}

/// The grid with the fewest rows that has at least `groups` workgroups.
fn grid(gpu: &Gpu, groups: usize) -> Result<(u32, u32)> {
    GpuError::check_limit("a dispatch", groups as u64, max_groups(gpu) as u64, "workgroups")?;
    let rows = groups.div_ceil(gpu.shared.limits.max_compute_workgroups_per_dimension as usize);
    Ok((groups.div_ceil(rows) as u32, rows as u32))
}
