//! The codec on a GPU. `docs/architecture.md` lists its kernels in their order.

mod analysis;
#[cfg(feature = "gpu")]
pub(crate) mod bands;
#[cfg(feature = "gpu")]
mod decode;
#[doc(hidden)]
pub(crate) mod decoding;
#[cfg(feature = "gpu")]
mod encode;
#[doc(hidden)]
pub(crate) mod encoding;
mod prediction;
#[doc(hidden)]
pub(crate) mod programs;

#[cfg(feature = "gpu")]
pub use self::decode::{Decode, DecodeBuilder};
#[cfg(feature = "gpu")]
pub use self::encode::{Encode, EncodeBuilder};
