//! Copies between a caller's texture and scratch. They work for every format, and change no bits.

use wgpu::{CommandEncoder, TexelCopyBufferInfo, Texture, TextureUsages};

use crate::plan::Scratch;
use crate::{Gpu, GpuError, Result};

/// The bytes from one row of a copy to the next.
pub fn pitch(row_bytes: usize) -> usize {
    row_bytes.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize)
}

/// A 2-D texture with one level.
pub fn create(
    gpu: &Gpu,
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    usage: TextureUsages,
) -> Result<Texture> {
    let descriptor = wgpu::TextureDescriptor {
        label: Some("upsweep"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
        #[cfg(feature = "wgpu-31")]
        texture_binding_view_dimension: None,
    };
    gpu.guarded(|| gpu.device().create_texture(&descriptor))
}

/// Checks that `texture` can be copied from, or if it is `written`, to.
pub fn check_usage(texture: &Texture, written: bool) -> Result<()> {
    let (flag, usage) = if written {
        (TextureUsages::COPY_DST, "COPY_DST")
    } else {
        (TextureUsages::COPY_SRC, "COPY_SRC")
    };
    texture
        .usage()
        .contains(flag)
        .then_some(())
        .ok_or(GpuError::MissingUsage { slice: "texture", usage })
}

/// Records a copy of the first layer of `texture` into `rows`.
pub fn read(
    gpu: &Gpu,
    encoder: &mut CommandEncoder,
    texture: &Texture,
    rows: &Scratch,
) -> Result<()> {
    let (rows, size) = layout(texture, rows);
    gpu.guarded(|| encoder.copy_texture_to_buffer(texture.as_image_copy(), rows, size))
}

/// Records a copy of `rows` into the first layer of `texture`.
pub fn write(
    gpu: &Gpu,
    encoder: &mut CommandEncoder,
    rows: &Scratch,
    texture: &Texture,
) -> Result<()> {
    let (rows, size) = layout(texture, rows);
    gpu.guarded(|| encoder.copy_buffer_to_texture(rows, texture.as_image_copy(), size))
}

fn layout<'a>(texture: &Texture, rows: &'a Scratch) -> (TexelCopyBufferInfo<'a>, wgpu::Extent3d) {
    let row_bytes = texture.width() * texture.format().block_copy_size(None).unwrap_or(0);
    let bytes_per_row = Some(pitch(row_bytes as usize) as u32);
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row, ..Default::default() };
    let size = wgpu::Extent3d { depth_or_array_layers: 1, ..texture.size() };
    (TexelCopyBufferInfo { buffer: rows.buffer(), layout }, size)
}
