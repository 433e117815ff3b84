//! How kernels find a frame's samples in a buffer.

use upsweep_gpu::plan::Shape;

use crate::shaders::frame::{planes, reader, writer};
use crate::{Format, Layout};

/// What a kernel is compiled for. Sizes and depths are parameters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Storage {
    pub(super) layout: Layout,
    /// 8 or 16; or 10, for three colours and two bits of alpha in a word.
    pub(super) bits: u32,
}

impl Storage {
    pub fn of(format: &Format) -> Self {
        Self { layout: format.layout, bits: 8 * format.sample_len() as u32 }
    }

    /// For a kernel that reads such frames.
    pub fn reader(self) -> reader::Constants {
        let (layout, components) = (self.layout, self.layout.components());
        reader::Constants {
            in_components: components as u32,
            in_bits: self.bits,
            in_halved: layout.subsampling(1),
            in_steps: [0, components - 1].map(|component| layout.beside(component).len() as u32),
        }
    }

    /// For a kernel that writes them.
    pub fn writer(self) -> writer::Constants {
        let reader::Constants { in_components, in_bits, in_halved, in_steps } = self.reader();
        writer::Constants {
            out_components: in_components,
            out_bits: in_bits,
            out_halved: in_halved,
            out_steps: in_steps,
        }
    }
}

/// A frame whose rows have no padding, as a kernel's parameter.
pub fn frame_params(format: &Format) -> planes::Frame {
    planes::Frame { width: format.width, height: format.height, depth: format.depth, pitch: 0 }
}

/// The workgroups that a writer needs for a frame.
pub fn writer_groups(format: &Format, shape: Shape) -> usize {
    let stored = format
        .planes()
        .enumerate()
        .filter(|&(first, _)| format.layout.beside(first).start == first);
    let words = stored.map(|(_, plane)| {
        (plane.width * plane.step * format.sample_len()).div_ceil(4) * plane.height
    });
    words.sum::<usize>().div_ceil(shape.workgroup as usize)
}
