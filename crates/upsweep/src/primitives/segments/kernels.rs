use upsweep_gpu::plan::{Length, Player, Scratch, Shape, Span, Steps};

use crate::Result;
use crate::runtime::checks::{Count, resolve_spans};
use crate::runtime::kernels::{program, tile_count};
use crate::shaders::segments::{index_tiles, search};

const SHAPE: Shape = Shape::new(64, 1);

/// Checked offsets on a GPU.
#[derive(Clone, Copy)]
pub struct Segments<'a> {
    pub offsets: Span<'a>,
    pub count: Length<'a>,
}

impl<'a> Segments<'a> {
    /// `count` is of segments, which have one offset more.
    #[cfg(feature = "gpu")]
    pub fn new(offsets: crate::Slice<'a, u32>, count: crate::Len<'a>) -> Result<Self> {
        Self::checked(Span::new("offsets", offsets)?, count.try_into()?)
    }

    /// The same for any player's buffers.
    pub fn checked(offsets: Span<'a>, count: Count<'a>) -> Result<Self> {
        let needed = if let Count::Exactly(count) = count { count.saturating_add(1) } else { 1 };
        if offsets.len() < needed {
            return Err(crate::Error::TooShort { slice: "offsets", len: offsets.len(), needed });
        }
        let (count, _) = resolve_spans(count, ("capacity", usize::MAX), [offsets.skip(1)])?;
        Ok(Self { offsets: offsets.take(count.bound + 1), count })
    }

    pub fn all_of(offsets: Span<'a>) -> Self {
        Self { offsets, count: Length::exactly(offsets.len() - 1) }
    }
}

/// Finds the segment that each tile starts in, so that a kernel searches only among its tile's few.
#[derive(Debug)]
pub(crate) struct SegmentIndex {
    tile: usize,
    kernel: index_tiles::Kernel,
    tile_segments: Scratch,
}

impl SegmentIndex {
    pub fn new(gpu: &dyn Player, tile: usize, capacity: usize) -> Result<Self> {
        let words = search::FIRST_TILE as usize + tile_count(capacity, tile) + 1;
        let tile_segments = Scratch::new(gpu, "the tiles' segments", words)?;
        Ok(Self { tile, kernel: program(gpu, SHAPE).compile()?, tile_segments })
    }

    /// What to bind as `tile_segments`.
    pub fn span(&self) -> Span<'_> {
        self.tile_segments.span()
    }

    /// Returns the number of elements in the segments, which is at most `max_elements`.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        segments: Segments<'a>,
        max_elements: usize,
    ) -> Length<'a> {
        let tiles = tile_count(max_elements, self.tile);
        let args = index_tiles::Args {
            offsets: segments.offsets,
            tile_segments: self.span(),
            length: segments.count,
            tile_len: self.tile as u32,
            tiles: tiles as u32,
            max_elements: max_elements as u32,
        };
        steps.dispatch(&self.kernel, (tiles + 1).div_ceil(SHAPE.tile()), args);
        let in_word =
            |word| Length { bound: max_elements, on_gpu: Some(self.span().skip(word).take(1)) };
        steps.clamped.push(in_word(search::UNCLAMPED_COUNT as usize));
        in_word(0)
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.tile_segments.bytes()
    }
}
