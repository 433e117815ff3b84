//! How kernels find a frame's samples in a buffer.

use upsweep_gpu::program::Program;
use upsweep_gpu::tuning::Shape;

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

    /// Adds `sample_in()`, which reads `input`, bound as bytes.
    pub fn with_reader(self, program: Program) -> Program {
        let program = program.buffers(&["input"]).params(&["in_depth", "in_pitch"]);
        self.with_places(program, "IN").include(include_str!("frame_in.wgsl"))
    }

    /// Adds a `main` that fills `output`, bound as bytes, from `sample_out()`.
    pub fn with_writer(self, program: Program) -> Program {
        let program = program.with_bytes_out().params(&["out_depth", "out_pitch"]);
        self.with_places(program, "OUT").include(include_str!("frame_out.wgsl"))
    }

    fn with_places<'a>(self, program: Program<'a>, side: &str) -> Program<'a> {
        let (layout, bits) = (self.layout, self.bits);
        let (components, [across, down]) = (layout.components(), layout.subsampling(1));
        let (first_step, later_step) =
            (layout.beside(0).len(), layout.beside(components - 1).len());
        program
            .include(&format!(
                "const {side}_COMPONENTS = {components}u;\nconst {side}_BITS = {bits}u;\n\
                 const {side}_HALVED = vec2({across}u, {down}u);\n\
                 const {side}_STEPS = vec2({first_step}u, {later_step}u);\n"
            ))
            .include(
                &include_str!("places.wgsl")
                    .replace("SIDE", side)
                    .replace("side", &side.to_lowercase()),
            )
    }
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
