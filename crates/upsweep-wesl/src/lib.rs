//! Links the shaders of [upsweep](https://docs.rs/upsweep), and derives their Rust types. Depend on that crate, not
//! on this one.
//!
//! The shaders are [WESL](https://wesl-lang.dev): WGSL with imports and `@if`. The work is split in two.
//!
//! - At build time, [`generate`] turns each module into a Rust module, with its bindings, parameters and constants as
//!   structs. Its imports become Rust imports, so a wrong name fails the build.
//! - When a plan is built, [`Linker`] picks the variant that the device and the element type need. That cannot happen
//!   sooner, because tile sizes come from the tuning table, and operators from the caller.
//!
//! The `wesl` crate is not used here because the second step is part of every user's program, and its generated parser
//! takes longer to build than upsweep does.
//! This linker never parses a function's body: it only has to find the names in it.

mod constant;
mod generate;
mod link;
mod syntax;
mod tokens;

pub use generate::generate;
pub use link::{Linked, Linker, Variable};
pub use tokens::tokens;

/// A module of one of the project's crates, as [`generate`] embeds it.
#[derive(Debug)]
pub struct Module {
    /// The path that imports name it by, such as `upsweep_gpu::block::scan`.
    pub path: &'static str,
    /// Its text.
    pub source: &'static str,
    /// The modules that it imports from.
    pub imports: &'static [&'static Module],
}

impl PartialEq for Module {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

impl Eq for Module {}

impl std::hash::Hash for Module {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.path.hash(state);
    }
}

/// A mistake in a module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The module's path.
    pub module: String,
    /// The line of the import or the declaration at fault, from 1.
    pub line: u32,
    /// What is wrong.
    pub message: String,
}

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, line {}: {}", self.module, self.line, self.message)
    }
}

impl std::error::Error for Error {}
