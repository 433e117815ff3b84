//! The codec on a GPU. Its kernels are in `shaders/encode` and `shaders/decode`.
//!
//! | encoding | decoding |
//! |---|---|
//! | `load_frame` makes working samples of a frame | `store_frame` makes a frame of them, and conceals |
//! | `analyse` or `predict` makes blocks | `synthesise` and `unpredict` undo that |
//! | `write` codes each packet, and `search` picks the next step under a cap | `read` decodes each packet's tokens, and `expand` its values |
//! | a scan and `pack` join the packets | `verify` checks each |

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
#[doc(hidden)]
pub(crate) mod programs;

#[cfg(feature = "gpu")]
pub use self::decode::{Decode, DecodeBuilder};
#[cfg(feature = "gpu")]
pub use self::encode::{Encode, EncodeBuilder};
