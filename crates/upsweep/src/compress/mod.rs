//! The compressor, which is built on the primitives: the rANS coder, and the file format around it.

pub mod ans;
pub(crate) mod container;

pub use self::container::content_len_of;
#[cfg(feature = "_planning")]
pub use self::container::kernels::crc;
