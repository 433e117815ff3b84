//! The container's plans.

mod compress;
mod decompress;
mod report;

pub use self::compress::{Compress, CompressBuilder};
pub use self::decompress::{Decompress, DecompressBuilder};
pub use self::report::Report;
