//! The codec on a GPU. Its kernels are in `shaders/encode` and `shaders/decode`.
//!
//! | encoding | decoding |
//! |---|---|
//! | `load_frame` makes working samples of a frame | `store_frame` makes a frame of them, and conceals |
//! | under a cap, `survey` counts the coefficients, and `search` picks each round's step | |
//! | `adapt`, and then `analyse_blocks`, `analyse` or `predict`, make levels | `synthesise_blocks`, `synthesise` and `unpredict` undo that |
//! | `list_symbols` finds their contexts, and `code_symbols` codes each packet | `read` decodes each packet's tokens |
//! | a scan and `pack` join the packets | `verify` checks each |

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
#[doc(hidden)]
pub(crate) mod programs;

#[cfg(feature = "gpu")]
pub use self::decode::{Decode, DecodeBuilder};
#[cfg(feature = "gpu")]
pub use self::encode::{Encode, EncodeBuilder};
