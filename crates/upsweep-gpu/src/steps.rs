//! Dispatches, gathered and checked before any of them reaches the caller's encoder.

use wgpu::util::DeviceExt;

use crate::kernel::{IMMEDIATE_BYTES, Kernel, uses_immediates};
use crate::scratch::check_fits;
use crate::span::Span;
use crate::{Gpu, GpuError, Result};

/// The storage buffers that default limits allow a kernel.
pub(crate) const MAX_BUFFERS: usize = 8;
/// The coarsest binding alignment that a device may have.
pub const ALIGNMENT: u64 = 256;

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
}

impl<'a> Call<'a> {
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
        let groups = groups.max(1);
        let index = self.calls.len();
        self.calls.push(Call { kernel, groups, spans: Default::default(), params: [0; _] });
        self.calls[index].set("groups", groups as u32)
    }

    /// Records the dispatches as one compute pass. On an error, nothing is recorded.
    pub fn record(mut self, gpu: &Gpu, encoder: &mut wgpu::CommandEncoder) -> Result<()> {
        let placeholder = placeholder(gpu)?;
        let prepared = self
            .calls
            .iter_mut()
            .map(|call| Ok((bindings(gpu, placeholder, call)?, grid(gpu, call.groups)?)));
        let (bindings, grids): (Vec<_>, Vec<_>) = prepared.collect::<Result<_>>()?;
        let groups = gpu.guarded(|| self.bind_groups(gpu, bindings))?;

        gpu.guarded(|| {
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
                label: Some("upsweep"),
                timestamp_writes: None,
            });
            for ((call, group), (x, y)) in self.calls.iter().zip(&groups).zip(grids) {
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

    /// Records the dispatches into an encoder of their own, and submits it.
    pub fn submit(self, gpu: &Gpu) -> Result<()> {
        submit(gpu, |encoder| self.record(gpu, encoder))
    }

    fn bind_groups(
        &self,
        gpu: &Gpu,
        bindings: Vec<Vec<wgpu::BufferBinding>>,
    ) -> Vec<wgpu::BindGroup> {
        // A new buffer each time: a write to a shared one would land before the whole submission,
        // and so change the parameters of earlier recordings.
        let uniforms = (!uses_immediates(gpu)).then(|| {
            let mut contents = vec![0; self.calls.len() * ALIGNMENT as usize];
            for (slot, call) in contents.chunks_mut(ALIGNMENT as usize).zip(&self.calls) {
                slot[..size_of::<Params>()].copy_from_slice(bytemuck::bytes_of(&call.params));
            }
            gpu.device().create_buffer_init(&wgpu::util::BufferInitDescriptor {
                label: Some("parameters"),
                contents: &contents,
                usage: wgpu::BufferUsages::UNIFORM,
            })
        });
        let groups = (0..).zip(&self.calls).zip(bindings).map(|((index, call), storage)| {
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

/// Submits what `record` puts into a new encoder, unless it fails.
pub fn submit<E: From<GpuError>>(
    gpu: &Gpu,
    record: impl FnOnce(&mut wgpu::CommandEncoder) -> std::result::Result<(), E>,
) -> std::result::Result<(), E> {
    let mut encoder = gpu.guarded(|| gpu.device().create_command_encoder(&Default::default()))?;
    record(&mut encoder)?;
    let commands = gpu.guarded(|| encoder.finish())?;
    gpu.guarded(|| gpu.queue().submit([commands]))?;
    Ok(())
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
