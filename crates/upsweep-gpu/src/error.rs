/// Why a GPU could not be opened, refused a buffer, or failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// The machine has no adapter that runs compute shaders.
    #[error("no GPU adapter found: install a Vulkan, Metal or Direct3D 12 driver, or use the CPU")]
    NoAdapter,

    /// No adapter has the name asked for.
    #[error("no GPU adapter is named {name:?}; this machine has {available:?}")]
    #[non_exhaustive]
    UnknownAdapter {
        /// The name asked for.
        name: String,
        /// The names of the adapters that exist.
        available: Vec<String>,
    },

    /// A slice does not lie within its buffer, or within the slice it was cut from.
    #[error("`{slice}` covers elements {start}..{end}, but its buffer has only {available}")]
    #[non_exhaustive]
    OutOfBounds {
        /// The argument at fault.
        slice: &'static str,
        /// Its first element.
        start: u64,
        /// One past its last element.
        end: u64,
        /// The elements it could have covered.
        available: u64,
    },

    /// A slice that is written shares bytes with another argument.
    #[error("`{written}` overlaps `{other}`")]
    #[non_exhaustive]
    Overlap {
        /// The argument that is written.
        written: &'static str,
        /// The argument it runs into.
        other: &'static str,
    },

    /// A buffer or a texture was created without a usage that the call needs.
    #[error("`{slice}` was created without the {usage} usage")]
    #[non_exhaustive]
    MissingUsage {
        /// The argument at fault.
        slice: &'static str,
        /// The name of the missing `wgpu::BufferUsages` flag.
        usage: &'static str,
    },

    /// Something is larger than the device's limits allow.
    #[error("{what} needs {needed} {unit}, but this device allows {limit}")]
    #[non_exhaustive]
    PastLimit {
        /// What is too large.
        what: &'static str,
        /// Its size.
        needed: u64,
        /// The largest size allowed.
        limit: u64,
        /// The unit of both sizes.
        unit: &'static str,
    },

    /// The caller's WGSL has a mistake.
    #[error("line {line}, column {column} of the snippet: {message}, in `{text}`")]
    #[non_exhaustive]
    Snippet {
        /// From 1.
        line: u32,
        /// From 1.
        column: u32,
        /// That line.
        text: String,
        /// What is wrong.
        message: String,
    },

    /// A variable that the caller's WGSL declares has no resource, or a wrong one.
    #[error("argument `{name}`: {reason}")]
    #[non_exhaustive]
    Argument {
        /// The variable's name.
        name: String,
        /// What is wrong.
        reason: String,
    },

    /// A recording into the caller's pass has timestamp writes.
    #[error(
        "a pass takes its timestamp writes when it begins: give them there, or record into an encoder"
    )]
    TimestampsInPass,

    /// A blocking call would have had to wait for the GPU in a browser.
    #[error("a browser cannot wait for the GPU: use the call that ends in `_async`")]
    CannotBlock,

    /// In a browser, two slices of one call share a block of their buffer.
    #[error("`{slice}` and `{other}` share a 256-byte block of one buffer, which WebGPU forbids")]
    #[non_exhaustive]
    SharedBlock {
        /// One argument.
        slice: &'static str,
        /// The other.
        other: &'static str,
    },

    /// The device could not allocate memory.
    #[error("the GPU is out of memory")]
    OutOfMemory,

    /// The host could not allocate memory for a download.
    #[error("out of memory: cannot allocate {bytes} bytes")]
    #[non_exhaustive]
    HostOutOfMemory {
        /// The size that was refused.
        bytes: u64,
    },

    /// The device is gone for good. One given to `Gpu::from_wgpu` reports `Failed` instead, since its owner
    /// has the callback that tells.
    #[error("the GPU was lost: {0}")]
    Lost(String),

    /// wgpu or the driver reported another failure, such as a destroyed buffer.
    #[error("the GPU failed: {0}")]
    Failed(String),
}

impl GpuError {
    /// Wraps a message from wgpu, which may span lines, as one line.
    #[cfg(feature = "_wgpu")]
    pub(crate) fn failed(cause: impl std::fmt::Display) -> Self {
        let text = cause.to_string();
        Self::Failed(text.trim_end_matches('.').split_whitespace().collect::<Vec<_>>().join(" "))
    }

    pub(crate) fn check_limit(
        what: &'static str,
        needed: u64,
        limit: u64,
        unit: &'static str,
    ) -> crate::Result<()> {
        if needed > limit {
            return Err(Self::PastLimit { what, needed, limit, unit });
        }
        Ok(())
    }
}
