//! The codec on a GPU. Its kernels are in `shaders/encode` and `shaders/decode`.
//!
//! | encoding | decoding |
//! |---|---|
//! | `load_frame` makes working samples of a frame | `store_frame` makes a frame of them, and conceals |
//! | `analyse` or `predict` makes blocks | `synthesise` and `unpredict` undo that |
//! | `write` codes each packet, and `search` picks the next step under a cap | `read` decodes each packet's tokens, and `expand` its values |
//! | a scan and `pack` join the packets | `verify` checks each |

pub(crate) mod bands;
mod decode;
mod decoding;
mod encode;
mod encoding;
mod programs;

pub use self::decode::{Decode, DecodeBuilder};
pub use self::encode::{Encode, EncodeBuilder};
