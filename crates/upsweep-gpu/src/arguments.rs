//! The resources of the variables that a caller's WGSL declares.

use naga::{AddressSpace, ImageClass, ScalarKind, TypeInner};
use wgpu::{BindingType, BufferBindingType, BufferUsages, TextureSampleType, TextureUsages};

use crate::variables::is_bindable;
use crate::{Gpu, GpuError, Result};

/// The resources for the variables that a plan's WGSL declares in `@group(1)`, by their names. A [`Recording`] takes
/// them, so they may differ each time. A name that the WGSL does not use is passed over.
///
/// [`Recording`]: crate::Recording
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Arguments(Vec<(String, Resource)>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Resource {
    Buffer { buffer: wgpu::Buffer, offset: u64, size: u64 },
    Bytes(Vec<u8>),
    Texture(wgpu::TextureView),
}

impl Arguments {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// A whole buffer, for a `var<uniform>` or a `var<storage, read>`. It needs the usage that goes with that.
    ///
    /// wgpu lets no dispatch both read a buffer in this way and write it, and a plan binds even its inputs as
    /// writable. So no slice of the same call may lie in this buffer.
    pub fn buffer(self, name: &str, buffer: &wgpu::Buffer) -> Self {
        self.binding(name, buffer.as_entire_buffer_binding())
    }

    /// The same for a part of a buffer.
    pub fn binding(self, name: &str, binding: wgpu::BufferBinding) -> Self {
        let wgpu::BufferBinding { buffer, offset, size } = binding;
        let size = size.map_or(buffer.size().saturating_sub(offset), u64::from);
        self.with(name, Resource::Buffer { buffer: buffer.clone(), offset, size })
    }

    /// Plain bytes, laid out as the variable is. The first recording with these bytes makes a buffer of them.
    pub fn bytes(self, name: &str, bytes: &[u8]) -> Self {
        self.with(name, Resource::Bytes(bytes.to_vec()))
    }

    /// A view, for a `texture_2d` or a `texture_depth_2d` that is read with `textureLoad`.
    pub fn texture(self, name: &str, view: &wgpu::TextureView) -> Self {
        self.with(name, Resource::Texture(view.clone()))
    }

    fn with(mut self, name: &str, resource: Resource) -> Self {
        self.0.retain(|(own, _)| own != name);
        self.0.push((name.to_owned(), resource));
        self
    }
}

/// A variable in a kernel's second bind group.
#[derive(Debug)]
pub(crate) struct Variable {
    name: String,
    pub binding: u32,
    pub ty: BindingType,
}

impl Variable {
    /// It is `None` for a variable that a snippet may not declare.
    pub fn of(module: &naga::Module, global: &naga::GlobalVariable) -> Option<Self> {
        let (inner, place) = (&module.types[global.ty].inner, global.binding.as_ref()?);
        let buffer = |ty| BindingType::Buffer {
            ty,
            has_dynamic_offset: false,
            min_binding_size: wgpu::BufferSize::new(inner.size(module.to_ctx()).into()),
        };
        let ty = match (global.space, inner) {
            _ if !is_bindable(module, global) => return None,
            (AddressSpace::Uniform, _) => buffer(BufferBindingType::Uniform),
            (_, &TypeInner::Image { class, .. }) => BindingType::Texture {
                sample_type: sample_type(class),
                view_dimension: wgpu::TextureViewDimension::D2,
                multisampled: false,
            },
            _ => buffer(BufferBindingType::Storage { read_only: true }),
        };
        // The linker puts the module's path before each name.
        let name = global.name.as_ref()?;
        let name = name.split_once("__").map_or(&**name, |(_, name)| name).to_owned();
        Some(Self { name, binding: place.binding, ty })
    }

    /// Its resource among `arguments`, checked. wgpu itself would find some mistakes only when the encoder is finished.
    pub fn resource<'a>(
        &self,
        gpu: &Gpu,
        arguments: Option<&'a Arguments>,
    ) -> Result<&'a Resource> {
        let given = arguments.and_then(|all| all.0.iter().find(|(name, _)| *name == self.name));
        let Some((_, resource)) = given else {
            return Err(self.fault("none was given: pass it with `Recording::arguments`"));
        };
        let (ty, needed, size) = match (self.ty, resource) {
            (BindingType::Texture { .. }, Resource::Texture(view)) => {
                let is_usable = view.texture().usage().contains(TextureUsages::TEXTURE_BINDING);
                let fault = || self.fault("it was created without the TEXTURE_BINDING usage");
                return is_usable.then_some(resource).ok_or_else(fault);
            }
            (BindingType::Buffer { ty, min_binding_size, .. }, Resource::Buffer { size, .. }) => {
                (ty, min_binding_size, *size)
            }
            (BindingType::Buffer { ty, min_binding_size, .. }, Resource::Bytes(bytes)) => {
                (ty, min_binding_size, bytes.len() as u64)
            }
            (_, Resource::Texture(_)) => return Err(self.fault("it needs a buffer or bytes")),
            _ => return Err(self.fault("it needs a texture")),
        };
        let limits = &gpu.shared.limits;
        let (usage, flag, most) = match ty {
            BufferBindingType::Uniform => {
                ("UNIFORM", BufferUsages::UNIFORM, limits.max_uniform_buffer_binding_size)
            }
            _ => ("STORAGE", BufferUsages::STORAGE, limits.max_storage_buffer_binding_size),
        };
        let needed = needed.map_or(0, u64::from);
        if !(needed..=most).contains(&size) {
            return Err(self.fault(format!("it needs {needed} to {most} bytes, not {size}")));
        }
        match resource {
            Resource::Buffer { buffer, .. } if !buffer.usage().contains(flag) => {
                Err(self.fault(format!("its buffer was created without the {usage} usage")))
            }
            _ => Ok(resource),
        }
    }

    pub fn fault(&self, reason: impl Into<String>) -> GpuError {
        GpuError::Argument { name: self.name.clone(), reason: reason.into() }
    }
}

fn sample_type(class: ImageClass) -> TextureSampleType {
    match class {
        ImageClass::Sampled { kind: ScalarKind::Uint, .. } => TextureSampleType::Uint,
        ImageClass::Sampled { kind: ScalarKind::Sint, .. } => TextureSampleType::Sint,
        ImageClass::Depth { .. } => TextureSampleType::Depth,
        // This takes every format of floats, and depth too.
        _ => TextureSampleType::Float { filterable: false },
    }
}
