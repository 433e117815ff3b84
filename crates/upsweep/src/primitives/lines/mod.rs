//! The small kernels that bring the Python package's arrays into the shape that a plan takes. They are here so that
//! `upsweep kernels` has them too.

use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::program::Program;
use upsweep_gpu::tuning::Shape;

use crate::{Gpu, Result};

/// A kernel with a thread for each of `params.elements`. Its file says what it does.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each is named after its file")]
pub enum LineKernel {
    Count,
    Locate,
    Rearrange,
}

impl LineKernel {
    /// For `upsweep kernels`.
    pub const ALL: [Self; 3] = [Self::Count, Self::Locate, Self::Rearrange];
    /// The shape of each.
    pub const SHAPE: Shape = Shape::new(256, 1);

    /// Compiles it, or finds it already compiled.
    pub fn compile(self, gpu: &Gpu) -> Result<Kernel> {
        let program =
            |name, file| Program::new(gpu, name, Self::SHAPE).params(&["elements"]).include(file);
        let program = match self {
            Self::Count => program("count", include_str!("count.wgsl"))
                .buffers(&["output"])
                .params(&["period", "step"]),
            Self::Locate => program("locate", include_str!("locate.wgsl"))
                .buffers(&["input", "wanted"])
                .atomics("places")
                .params(&["line", "words", "is_float", "round"]),
            Self::Rearrange => program("rearrange", include_str!("rearrange.wgsl"))
                .buffers(&["input", "output"])
                .params(&["rows", "columns", "input_words", "output_words", "is_signed"]),
        };
        Ok(program.compile()?)
    }
}
