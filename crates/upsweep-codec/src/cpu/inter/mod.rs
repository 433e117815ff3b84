//! Prediction from the frame before.
//!
//! It wraps the intra codec. An encoder replaces each predicted tile by its *residual*, centred on mid-grey, and codes
//! that as any picture. A decoder adds the predictions back, and keeps the result as its *reference*. The encoder
//! decodes its own frames, so the two cannot drift apart.

mod history;
mod prediction;
mod reference;
pub(crate) mod search;
mod subtract;

pub(crate) use self::history::History;
pub(crate) use self::reference::Reference;
pub(super) use self::subtract::{Residual, TilePlan};
