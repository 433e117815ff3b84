//! The compressor, which is built on the primitives: the rANS coder, the models of numbers, and the file format around them.

pub mod ans;
pub(crate) mod container;
pub(crate) mod numbers;

pub use self::container::content_len_of;
#[cfg(feature = "_planning")]
pub use self::container::kernels::crc;
