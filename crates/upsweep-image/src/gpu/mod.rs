//! Frames and pictures in buffers and textures. What is public serves the project's other crates, and is not stable.

mod conversion;
mod linear_light;
#[cfg(feature = "gpu")]
pub(crate) mod picture;
mod storage;
#[cfg(feature = "gpu")]
mod texture;

use upsweep_gpu::plan::{Player, Program, Shape};

pub use self::conversion::{Channels, Conversion};
pub use self::linear_light::LinearLight;
#[cfg(feature = "gpu")]
pub(crate) use self::picture::frames_in;
pub use self::storage::{Storage, frame_params, writer_groups};
#[cfg(feature = "gpu")]
pub use self::texture::Texels;

/// Starts any of this crate's kernels.
pub(crate) fn program(gpu: &dyn Player, shape: Shape) -> Program<'_> {
    // SAFETY: each loop in this crate's kernels counts to a bound that comes from a picture's checked size, or from a
    // count that is clamped to it.
    unsafe { Program::trusted(gpu, shape) }
}
