//! The container's plans.

mod compress;
mod decompress;

pub use self::compress::{Compress, CompressBuilder};
pub use self::decompress::{Decompress, DecompressBuilder};
pub use super::kernels::Report;
