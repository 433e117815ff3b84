use std::io;

/// The result of any call in this crate.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a call was refused or failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two arguments that must be as long as each other are not.
    #[error("`{first}` has {first_len} elements, but `{second}` has {second_len}")]
    #[non_exhaustive]
    LengthMismatch {
        /// One argument.
        first: &'static str,
        /// Its length.
        first_len: usize,
        /// The other argument.
        second: &'static str,
        /// Its length.
        second_len: usize,
    },

    /// A slice is shorter than what the call would read from it or write to it.
    #[error("`{slice}` has {len} elements, but {needed} are needed")]
    #[non_exhaustive]
    TooShort {
        /// The argument at fault.
        slice: &'static str,
        /// Its length.
        len: usize,
        /// The length that it needs.
        needed: usize,
    },

    /// A length is above the capacity that the plan was built for.
    #[error("in `{slice}`, a length of {len} is above the plan's {setting} of {capacity}")]
    #[non_exhaustive]
    PastCapacity {
        /// The argument that is too long.
        slice: &'static str,
        /// Which of the builder's settings is too low: `"capacity"`, `"run_capacity"` and so on.
        setting: &'static str,
        /// The length given, or with `Len::All` that of the slice.
        len: usize,
        /// The plan's capacity.
        capacity: usize,
    },

    /// A setting makes no sense, such as zero bins or an inverted range.
    #[error("invalid {setting}: {reason}")]
    #[non_exhaustive]
    Invalid {
        /// What is at fault: `"bins"`, `"range"`, `"capacity"` and so on.
        setting: &'static str,
        /// What is wrong with it.
        reason: String,
    },

    /// The GPU was asked for by name, and cannot add this element type.
    #[error(
        "this GPU cannot sum {element}: it lacks SHADER_F64 or SHADER_INT64. Use the CPU, or f32"
    )]
    #[non_exhaustive]
    UnsupportedOnGpu {
        /// The element type.
        element: &'static str,
    },

    /// The result, or the room to compute it in, does not fit the host's memory.
    #[error("out of memory: cannot allocate {bytes} bytes")]
    #[non_exhaustive]
    OutOfMemory {
        /// The size that was refused.
        bytes: u128,
    },

    /// Compressed data is truncated, corrupt, foreign or too new.
    #[error("{}{damage}", block.map_or_else(String::new, |block| format!("block {block}: ")))]
    #[non_exhaustive]
    Damaged {
        /// What is wrong with it.
        damage: crate::Damage,
        /// The block at fault, from 0, if it is one block.
        block: Option<u64>,
    },

    /// One of the many buffers given to a call is at fault.
    #[error("buffer {index}: {cause}")]
    #[non_exhaustive]
    InBuffer {
        /// Its place among them.
        index: usize,
        /// What is wrong with it.
        cause: Box<Error>,
    },

    /// A plan that has a label refused a call, or failed.
    #[error("{label}: {cause}")]
    #[non_exhaustive]
    InPlan {
        /// The plan's label.
        label: String,
        /// The error that a plan without a label gives.
        cause: Box<Error>,
    },

    /// A reader failed.
    #[error("cannot read: {message}")]
    #[non_exhaustive]
    Read {
        /// The kind of its error.
        kind: io::ErrorKind,
        /// The text of its error.
        message: String,
    },

    /// A writer failed.
    #[error("cannot write: {message}")]
    #[non_exhaustive]
    Write {
        /// The kind of its error.
        kind: io::ErrorKind,
        /// The text of its error.
        message: String,
    },

    /// A GPU could not be opened, refused a buffer, or failed.
    #[cfg(feature = "_planning")]
    #[error(transparent)]
    Gpu(#[from] upsweep_gpu::GpuError),
}

impl Error {
    #[doc(hidden)]
    pub fn invalid(setting: &'static str, reason: impl Into<String>) -> Self {
        Self::Invalid { setting, reason: reason.into() }
    }

    #[doc(hidden)]
    pub fn reading(error: io::Error) -> Self {
        Self::Read { kind: error.kind(), message: error.to_string() }
    }

    #[doc(hidden)]
    pub fn writing(error: io::Error) -> Self {
        Self::Write { kind: error.kind(), message: error.to_string() }
    }

    #[doc(hidden)]
    pub fn damaged(damage: crate::Damage) -> Self {
        Self::Damaged { damage, block: None }
    }

    #[doc(hidden)]
    pub fn newer(version: u16) -> Self {
        Self::damaged(crate::Damage::Newer { version })
    }

    /// Checks that two named lengths are equal.
    pub(crate) fn check_same_len(
        (first, first_len): (&'static str, usize),
        (second, second_len): (&'static str, usize),
    ) -> Result<()> {
        if first_len != second_len {
            return Err(Self::LengthMismatch { first, first_len, second, second_len });
        }
        Ok(())
    }
}
