use upsweep_gpu::plan::{Player, Program, Scratch, Shape, TileState, Variant};
use upsweep_gpu::shaders::block::{entry, look_back, radix_rank, reduce, sort, sum, warp};

use crate::{Error, Gpu, Result, wgpu};

/// A kernel of your own, linked with the block primitives that upsweep's kernels are made of.
///
/// They are to WebGPU what CUB's `BlockScan` and its kin are to CUDA: a reduction, a scan, a ranking and a sort within a
/// workgroup, and the look-back that joins workgroups in one pass. They work at any subgroup size, and with none.
/// `docs/block.md` describes each, and the example `04_fused_scan` runs a kernel from start to end.
///
/// The source is [WESL](https://wesl-lang.dev), which is WGSL with imports. It declares its own bindings, and
/// `fn main(group: u32)`. You make the pipeline and dispatch it.
///
/// ```
/// use upsweep::{BlockShader, Gpu};
///
/// let source = "
///     import upsweep_gpu::block::{reduce::block_reduce, thread::{WORKGROUP, thread}};
///     @publish import upsweep_gpu::block::sum::{Value, identity, combine};
///
///     @group(0) @binding(0) var<storage, read_write> sums: array<u32>;
///
///     fn main(group: u32) {
///         let sum = block_reduce(group * WORKGROUP + thread);
///         if thread == 0u { sums[group] = sum; }
///     }";
/// let shader = BlockShader::builder(source).workgroup(64).build(&Gpu::new()?)?;
/// # assert!(shader.wgsl().contains("@compute"));
/// # Ok::<(), upsweep::Error>(())
/// ```
#[derive(Debug)]
pub struct BlockShader {
    gpu: Gpu,
    module: wgpu::ShaderModule,
    wgsl: String,
}

/// The settings of a [`BlockShader`].
#[derive(Clone, Debug)]
#[must_use]
pub struct BlockShaderBuilder {
    source: String,
    shape: Shape,
}

/// The most bits that `block_sort` takes in one pass. With more, 256 threads' counters would not fit default limits.
const RADIX_BITS: u32 = 6;
/// The most status words of a value that [`BlockShader::tile_state`] provides for.
const STATUS_WORDS: usize = 8;

impl BlockShaderBuilder {
    /// `WORKGROUP`, the threads in a workgroup: a multiple of 32. The default is 256.
    pub fn workgroup(self, workgroup: u32) -> Self {
        Self { shape: Shape { workgroup, ..self.shape }, ..self }
    }

    /// `ITEMS`, the items that each thread holds: 1 to 32. The default is 4.
    pub fn items(self, items: u32) -> Self {
        Self { shape: Shape { items, ..self.shape }, ..self }
    }

    /// Links the source for this device, and checks it. A mistake in it is a [`GpuError::Snippet`](crate::GpuError)
    /// with its line.
    pub fn build(&self, gpu: &Gpu) -> Result<BlockShader> {
        let (module, wgsl) =
            upsweep_gpu::snippet::link_kernel(gpu, &self.variant(gpu)?, &self.source)?;
        Ok(BlockShader { gpu: gpu.clone(), module, wgsl })
    }

    #[doc(hidden)]
    pub fn variant(&self, gpu: &Gpu) -> Result<Variant> {
        let Shape { workgroup, items, .. } = self.shape;
        if workgroup == 0 || !workgroup.is_multiple_of(32) || workgroup > 1024 {
            return Err(Error::invalid(
                "workgroup",
                format!("{workgroup} is not a multiple of 32 up to 1,024"),
            ));
        }
        if !(1..=32).contains(&items) {
            return Err(Error::invalid("items", format!("there must be 1 to 32, not {items}")));
        }
        let subgroups = gpu.subgroups() != upsweep_gpu::plan::Subgroups::Unused;
        let (radix_bits, warps) = (RADIX_BITS.min(workgroup.ilog2()), workgroup / radix_rank::WARP);
        Ok(Program::new(gpu, self.shape)
            .with(entry::Constants {
                subgroups,
                checks_uniformity: gpu.profile().checks_uniformity,
                callers_kernel: true,
                grid_width: 0,
            })
            .with(radix_rank::Constants { radix_bits, warps, exchange_words: 1 })
            .with_source("kernel", self.source.clone())
            .variant_of(
                "kernel",
                &[&look_back::MODULE, &reduce::MODULE, &sort::MODULE, &sum::MODULE, &warp::MODULE],
            ))
    }
}

impl BlockShader {
    /// Starts with a kernel's source.
    pub fn builder(source: impl Into<String>) -> BlockShaderBuilder {
        BlockShaderBuilder { source: source.into(), shape: Shape::new(256, 4) }
    }

    /// The module, which has one entry point.
    pub fn module(&self) -> &wgpu::ShaderModule {
        &self.module
    }

    /// The WGSL that it was linked into, for reading. It is for this device alone.
    pub fn wgsl(&self) -> &str {
        &self.wgsl
    }

    /// Allocates what a kernel with a look-back binds as `tile_state`, for dispatches of up to so many workgroups.
    ///
    /// It never needs clearing: this shader can be dispatched with it again and again, with any number of workgroups
    /// up to that. It must not be shared with another shader.
    pub fn tile_state(&self, workgroups: usize) -> Result<wgpu::Buffer> {
        // So many are too large for any binding, and the product cannot overflow.
        let words = TileState::look_back_words(workgroups.min(usize::MAX >> 8), STATUS_WORDS);
        Ok(Scratch::new(&self.gpu, "look-back state", TileState::HEADER_WORDS + words)?
            .buffer()
            .clone())
    }
}
