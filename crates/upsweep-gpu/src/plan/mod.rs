//! A plan's work as plain data.
//!
//! Building a plan compiles [`Kernel`]s and allocates [`Scratch`]. Recording it lists [`Steps`]: dispatches, each with
//! its kernel, its bindings and its parameters. Only a [`Player`] turns those into calls to a graphics API, so the same
//! planning code serves any API that has one.

#[cfg(feature = "testing")]
pub mod emulation;
mod indirect;
pub mod interface;
mod program;
mod scratch;
mod self_test;
mod span;
mod steps;
mod tile_state;
pub mod tuning;

use std::any::Any;
use std::sync::Arc;

pub use self::indirect::{Cover, Groups, Indirect};
pub use self::program::{Checks, Compiled, Kernel, Program, Variant};
pub use self::scratch::{Scratch, check_fits};
pub use self::self_test::SelfTest;
pub use self::span::{ALIGNMENT, Span, check_disjoint};
pub use self::steps::{Binding, Dispatch, Grid, Length, MAX_BUFFERS, Steps};
pub use self::tile_state::{MAX_LEN, TileState};
pub use self::tuning::{Shape, Subgroups, Tuning};
use crate::Result;

/// A device, as a plan needs it while it is being built.
pub trait Player: Sync {
    /// What the device can do.
    fn profile(&self) -> &Profile;

    /// The row of the tuning table that it uses.
    fn tuning(&self) -> &Tuning;

    /// Compiles a kernel, or finds it already compiled.
    fn compile(&self, variant: Variant) -> Result<Arc<Compiled>>;

    /// Allocates a storage buffer that starts with `contents`, and is zero after them.
    fn allocate(&self, name: &'static str, bytes: u64, contents: &[u32])
    -> Result<Arc<dyn Buffer>>;

    /// Allocates a storage buffer of at least `bytes`, which other plans may overwrite between this one's recordings.
    fn allocate_temporary(&self, name: &'static str, bytes: u64) -> Result<Arc<dyn Buffer>> {
        self.allocate(name, bytes, &[])
    }

    /// Allocates a storage buffer that can hold the arguments of indirect dispatches, if the device has those.
    fn allocate_indirect(&self, name: &'static str, bytes: u64) -> Option<Arc<dyn Buffer>>;

    /// The capacity to choose kernels for, where there are too many choices to compile them all before a plan grows.
    fn tuned_for(&self, capacity: usize) -> usize {
        capacity
    }

    /// How its kernels use subgroups.
    fn subgroups(&self) -> Subgroups {
        match self.tuning().subgroups {
            Subgroups::Native if !self.profile().has_subgroups => Subgroups::Unused,
            chosen => chosen,
        }
    }
}

/// A player's buffer. Plans only ask whether two are the same.
pub trait Buffer: Any + std::fmt::Debug + Send + Sync {
    /// Whether `other` is a handle to the same memory.
    fn is(&self, other: &dyn Buffer) -> bool;
}

/// The limits and the features of a device that planning depends on.
#[derive(Clone, Debug)]
pub struct Profile {
    /// The most bytes that one slice can have.
    pub max_bytes: u64,
    /// The words of workgroup memory that a kernel may declare.
    pub workgroup_words: u32,
    /// The most workgroups along one side of a dispatch.
    pub max_groups_per_dimension: u32,
    /// Whether it has subgroup operations.
    pub has_subgroups: bool,
    /// Whether it has `subgroupBarrier`.
    pub has_subgroup_barrier: bool,
    /// Whether parameters can go as immediates.
    pub has_immediates: bool,
    /// Whether it has both f64 and u64.
    pub has_f64: bool,
    /// Whether its compiler refuses a barrier that it cannot prove all threads reach, as a browser's does.
    pub checks_uniformity: bool,
}

impl Profile {
    /// The workgroups in a row of a grid that needs several rows. It is small, so that few of the last row are idle.
    pub fn grid_width(&self) -> u32 {
        self.max_groups_per_dimension.min(2048)
    }

    /// The most workgroups that one dispatch can have.
    pub fn max_groups(&self) -> usize {
        (self.grid_width() * self.max_groups_per_dimension.min(65_535)) as usize
    }
}
