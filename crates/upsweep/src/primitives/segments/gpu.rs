use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};
use upsweep_gpu::tuning::Shape;

use crate::{Error, Gpu, Len, Result, Slice, runtime::plan};

const SHAPE: Shape = Shape::new(64, 1);
/// Words before the tiles' own. `index.wgsl` says what they are.
const HEADER: usize = 34;

/// Checked offsets on a GPU.
#[derive(Clone, Copy)]
pub(crate) struct Segments<'a> {
    pub offsets: Span<'a>,
    pub count: Length<'a>,
}

impl<'a> Segments<'a> {
    /// `count` is of segments, which have one offset more.
    pub fn new(offsets: Slice<'a, u32>, count: Len<'a>) -> Result<Self> {
        let offsets = Span::new("offsets", offsets)?;
        let needed = if let Len::Exactly(count) = count { count.saturating_add(1) } else { 1 };
        if offsets.len() < needed {
            return Err(Error::TooShort { slice: "offsets", len: offsets.len(), needed });
        }
        let (count, _) = plan::resolve(count, usize::MAX, [offsets.skip(1)])?;
        Ok(Self { offsets: offsets.take(count.bound + 1), count })
    }

    pub fn all_of(offsets: Span<'a>) -> Self {
        Self { offsets, count: Length::exactly(offsets.len() - 1) }
    }
}

/// Finds the segment that each tile starts in, so that a kernel searches only among its tile's few.
#[derive(Debug)]
pub(crate) struct Index {
    tile: usize,
    kernel: Kernel,
    firsts: Scratch,
}

impl Index {
    pub fn new(gpu: &Gpu, tile: usize, capacity: usize) -> Result<Self> {
        let program = Self::declare(plan::trusted(gpu, "index segments", SHAPE))
            .params(&["tile", "tiles", "room"]);
        Ok(Self {
            tile,
            kernel: program.with_length().include(include_str!("find_firsts.wgsl")).compile()?,
            firsts: Scratch::new(
                gpu,
                "the tiles' segments",
                HEADER + plan::tile_count(capacity, tile) + 1,
            )?,
        })
    }

    /// Adds `offsets`, `firsts` and `segment_of()`.
    pub fn declare(program: Program) -> Program {
        program
            .buffers(&["offsets", "firsts"])
            .constant("FIRSTS_HEADER", HEADER as u32)
            .include(include_str!("index.wgsl"))
    }

    /// Gives the number of elements, of at most `room`, and what to bind.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        segments: Segments<'a>,
        room: usize,
    ) -> (Length<'a>, [(&'static str, Span<'a>); 2]) {
        let (tiles, buffers) = (
            plan::tile_count(room, self.tile),
            [("offsets", segments.offsets), ("firsts", self.firsts.span())],
        );
        steps
            .call(&self.kernel, (tiles + 1).div_ceil(SHAPE.tile()))
            .bind_all(buffers)
            .set_sizes([("tile", self.tile), ("tiles", tiles), ("room", room)])
            .length(segments.count);
        (Length { bound: room, on_gpu: Some(self.firsts.span().take(1)) }, buffers)
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.firsts.bytes()
    }
}
