//! The vocabulary that every layer shares: element types, operators, the order of keys, and errors.

pub(crate) mod custom;
pub(crate) mod damage;
pub(crate) mod element;
pub(crate) mod error;
pub(crate) mod halves;
pub(crate) mod op;
pub(crate) mod order;
#[cfg(feature = "_planning")]
pub(crate) mod words;
