//! The buffer through which the tiles of a single-pass kernel hand on their results. CUB calls it `ScanTileState`.

use super::{Cover, Groups, Indirect, Length, Player, Scratch, Span, Steps};
use crate::Result;
use crate::shaders::block::look_back::STATUS_ALIGNMENT;
use crate::shaders::block::tile_state::HEADER_WORDS;
use crate::shaders::util::single_pass::LENGTH_IN_STATE;

/// The longest input whose counts fit the payload of one status word.
pub const MAX_LEN: usize = (1 << 29) - 1;

/// A tile state, and the kernel that writes its header.
#[derive(Debug)]
pub struct TileState {
    state: Scratch,
    indirect: Indirect,
}

impl TileState {
    /// The words before the first tile's.
    pub const HEADER_WORDS: usize = HEADER_WORDS as usize;

    /// For a look-back through `tiles` tiles, whose values are small.
    pub fn new(gpu: &dyn Player, tiles: usize) -> Result<Self> {
        Self::of_words(gpu, Self::look_back_words(tiles, 1))
    }

    /// The words after the header that `look_back.wesl` needs, where a tile has so many status words.
    pub fn look_back_words(tiles: usize, status_words: usize) -> usize {
        2 * tiles * status_words.next_multiple_of(STATUS_ALIGNMENT as usize)
    }

    /// With so many words after the header.
    pub fn of_words(gpu: &dyn Player, words: usize) -> Result<Self> {
        let state = Scratch::new(gpu, "look-back state", Self::HEADER_WORDS + words)?;
        Ok(Self { state, indirect: Indirect::new(gpu)? })
    }

    /// What to bind as `tile_state`.
    pub fn span(&self) -> Span<'_> {
        self.state.span()
    }

    /// Returns the `known_length` and the workgroups of a kernel that uses `single_pass.wesl`. If the length is on the
    /// GPU, this first adds the dispatch that copies it into the state.
    pub fn start<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        length: Length<'a>,
        tile: usize,
    ) -> (u32, Groups<'a>) {
        let [groups] =
            self.indirect.cover_into(steps, self.span(), (length, 0), [Cover::tiles(tile)]);
        (length.on_gpu.map_or(length.bound as u32, |_| LENGTH_IN_STATE), groups)
    }

    /// Its size in bytes.
    pub fn bytes(&self) -> u64 {
        self.state.bytes() + self.indirect.bytes()
    }
}
