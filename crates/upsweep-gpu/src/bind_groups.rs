//! Makes the bind groups of a recording, and keeps those of a plan's latest ones.
//!
//! A frame records the same work on the same buffers as the frame before, and making bind groups is most of what that
//! costs the host. But a bind group keeps its buffers alive, so a plan holds on to only so many.

use std::sync::{Arc, Mutex};

use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BindGroup, BindGroupEntry, BindingResource, BufferBinding, BufferUsages};

use crate::arguments::{Arguments, Resource};
use crate::device::lock;
use crate::pipeline::Pipeline;
use crate::plan::interface::PARAM_WORDS;
use crate::plan::{ALIGNMENT, Dispatch, MAX_BUFFERS, Player};
use crate::player::as_wgpu;
use crate::shaders::util::dispatch::PARAMS_BINDING;
use crate::{Gpu, Result};

/// The most recordings whose bind groups a plan keeps.
const KEPT_RECORDINGS: usize = 16;
/// The most bytes of buffers that a plan keeps alive, beyond those of its latest new recording.
const KEPT_BYTES: u64 = 256 << 20;

/// A dispatch's own bind group, and that of the variables of the caller's WGSL.
pub(crate) type BindGroups = (BindGroup, Option<BindGroup>);

/// All that the bind groups of one dispatch are made from.
#[derive(PartialEq)]
struct Contents {
    layout: wgpu::BindGroupLayout,
    storage: Vec<Range>,
    /// Where there are no immediates, the parameters lie in a buffer too.
    params: Option<[u32; PARAM_WORDS]>,
    variables: Vec<Resource>,
}

#[derive(PartialEq)]
struct Range {
    number: u32,
    buffer: wgpu::Buffer,
    offset: u64,
    size: u64,
}

struct Recorded {
    contents: Vec<Contents>,
    bind_groups: Arc<[BindGroups]>,
}

/// A plan's recordings, the latest first.
#[derive(Default)]
pub(crate) struct Cache(Mutex<Vec<Recorded>>);

/// The bind groups of each dispatch.
pub(crate) fn of(
    gpu: &Gpu,
    dispatches: &[Dispatch],
    pipelines: &[&Pipeline],
    arguments: Option<&Arguments>,
) -> Result<Arc<[BindGroups]>> {
    let contents = dispatches.iter().zip(pipelines);
    let contents = contents
        .map(|(dispatch, pipeline)| Contents::of(gpu, dispatch, pipeline, arguments))
        .collect::<Result<Vec<_>>>()?;
    let cache = gpu.plan.as_ref().map(|plan| &plan.bind_groups);
    if let Some(bind_groups) = cache.and_then(|cache| cache.find(&contents)) {
        return Ok(bind_groups);
    }
    let bind_groups: Arc<[_]> = gpu.guarded(|| {
        let uniforms = uniforms(gpu, &contents);
        let create = |(index, own): (usize, &Contents)| {
            let params = uniforms.as_ref().map(|buffer| block_of(buffer, index));
            own.create(gpu, dispatches[index].kernel.name, pipelines[index], params)
        };
        contents.iter().enumerate().map(create).collect()
    })?;
    if let Some(cache) = cache {
        cache.keep(Recorded { contents, bind_groups: bind_groups.clone() });
    }
    Ok(bind_groups)
}

impl Cache {
    fn find(&self, contents: &[Contents]) -> Option<Arc<[BindGroups]>> {
        let mut all = lock(&self.0);
        let at = all.iter().position(|recorded| recorded.contents == contents)?;
        all[..=at].rotate_right(1);
        Some(all[0].bind_groups.clone())
    }

    fn keep(&self, latest: Recorded) {
        let mut all = lock(&self.0);
        let (mut alive, mut bytes) = (Vec::new(), 0);
        let mut added_bytes = |recorded: &Recorded| {
            let resources = recorded.contents.iter().flat_map(Contents::resources);
            let new = resources.filter(|resource| {
                let is_new = !alive.contains(resource);
                alive.extend(is_new.then(|| resource.clone()));
                is_new
            });
            new.map(|resource| resource.bytes()).sum::<u64>()
        };
        added_bytes(&latest);
        all.truncate(KEPT_RECORDINGS - 1);
        all.retain(|earlier| {
            bytes += added_bytes(earlier);
            bytes <= KEPT_BYTES
        });
        all.insert(0, latest);
    }
}

impl Resource {
    /// About how much memory it keeps alive.
    fn bytes(&self) -> u64 {
        match self {
            Self::Buffer { buffer, .. } => buffer.size(),
            Self::Bytes(bytes) => bytes.len() as u64,
            Self::Texture(view) => {
                view.texture().format().theoretical_memory_footprint(view.texture().size())
            }
        }
    }
}

impl Contents {
    fn of(
        gpu: &Gpu,
        dispatch: &Dispatch,
        pipeline: &Pipeline,
        arguments: Option<&Arguments>,
    ) -> Result<Self> {
        let placeholder = placeholder(gpu)?;
        let storage = dispatch.bindings(gpu)?.into_iter().zip(0..).map(|(binding, slot)| {
            // Each slot has its own part of the placeholder, since writable bindings may not overlap.
            let (buffer, offset, size) = match binding.buffer {
                Some(buffer) => (as_wgpu(buffer), binding.offset, binding.size),
                None => (placeholder, slot * ALIGNMENT, ALIGNMENT),
            };
            Range { number: binding.number, buffer: buffer.clone(), offset, size }
        });
        let storage = Vec::from_iter(storage);
        let variables =
            pipeline.variables.iter().map(|variable| match variable.resource(gpu, arguments)? {
                Resource::Buffer { buffer, .. }
                    if storage.iter().any(|own| own.buffer == *buffer) =>
                {
                    Err(variable
                        .fault("its buffer also holds a slice of the call, which wgpu forbids"))
                }
                resource => Ok(resource.clone()),
            });
        Ok(Self {
            layout: pipeline.layout.clone(),
            params: (!gpu.profile().has_immediates).then(|| *dispatch.params()),
            variables: variables.collect::<Result<_>>()?,
            storage,
        })
    }

    fn resources(&self) -> impl Iterator<Item = Resource> {
        let whole =
            |buffer: &wgpu::Buffer| Resource::Buffer { buffer: buffer.clone(), offset: 0, size: 0 };
        let variables = self.variables.iter().map(move |resource| match resource {
            Resource::Buffer { buffer, .. } => whole(buffer),
            other => other.clone(),
        });
        self.storage.iter().map(move |range| whole(&range.buffer)).chain(variables)
    }

    fn create(
        &self,
        gpu: &Gpu,
        label: &str,
        pipeline: &Pipeline,
        params: Option<BindingResource>,
    ) -> BindGroups {
        let group = |layout, entries: &mut dyn Iterator<Item = (u32, BindingResource)>| {
            let entries = Vec::from_iter(
                entries.map(|(binding, resource)| BindGroupEntry { binding, resource }),
            );
            let descriptor =
                wgpu::BindGroupDescriptor { label: Some(label), layout, entries: &entries };
            #[cfg(feature = "testing")]
            {
                *lock(&gpu.shared.bind_groups_made) += 1;
            }
            gpu.device().create_bind_group(&descriptor)
        };
        let storage =
            self.storage.iter().map(|own| (own.number, range(&own.buffer, own.offset, own.size)));
        let own =
            group(&self.layout, &mut storage.chain(params.map(|params| (PARAMS_BINDING, params))));

        let uploads = Vec::from_iter(self.variables.iter().map(|resource| match resource {
            Resource::Bytes(bytes) => Some(upload(gpu, "arguments", bytes)),
            _ => None,
        }));
        let resources = self.variables.iter().zip(&uploads).map(|pair| match pair {
            (Resource::Buffer { buffer, offset, size }, _) => range(buffer, *offset, *size),
            (Resource::Texture(view), _) => BindingResource::TextureView(view),
            (_, upload) => upload.as_ref().expect("bytes are uploaded").as_entire_binding(),
        });
        let mut variables = pipeline.variables.iter().map(|own| own.binding).zip(resources);
        (own, pipeline.variables_layout.as_ref().map(|layout| group(layout, &mut variables)))
    }
}

/// The parameters of each dispatch, a block apart, if the device has no immediates. Other parameters need another
/// buffer: a write to this one would land before the whole submission, and so change those of earlier recordings.
fn uniforms(gpu: &Gpu, dispatches: &[Contents]) -> Option<wgpu::Buffer> {
    let mut words = Vec::new();
    for dispatch in dispatches {
        words.extend(dispatch.params?);
        words.resize(words.len().next_multiple_of(ALIGNMENT as usize / 4), 0);
    }
    Some(upload(gpu, "parameters", bytemuck::cast_slice(&words)))
}

fn upload(gpu: &Gpu, label: &str, contents: &[u8]) -> wgpu::Buffer {
    let usage = BufferUsages::UNIFORM | BufferUsages::STORAGE;
    gpu.device().create_buffer_init(&BufferInitDescriptor { label: Some(label), contents, usage })
}

fn range(buffer: &wgpu::Buffer, offset: u64, size: u64) -> BindingResource<'_> {
    BindingResource::Buffer(BufferBinding { buffer, offset, size: wgpu::BufferSize::new(size) })
}

fn block_of(buffer: &wgpu::Buffer, index: usize) -> BindingResource<'_> {
    range(buffer, index as u64 * ALIGNMENT, ALIGNMENT)
}

/// Stands in for empty and unused slices, which cannot be bound.
pub(crate) fn placeholder(gpu: &Gpu) -> Result<&wgpu::Buffer> {
    if let Some(buffer) = gpu.shared.placeholder.get() {
        return Ok(buffer);
    }
    let buffer =
        gpu.create_buffer("placeholder", MAX_BUFFERS as u64 * ALIGNMENT, BufferUsages::STORAGE)?;
    Ok(gpu.shared.placeholder.get_or_init(|| buffer))
}
