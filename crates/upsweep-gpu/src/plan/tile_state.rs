//! The buffer through which the tiles of a single-pass kernel hand on their results. CUB calls it `ScanTileState`.

use super::{Length, Player, Program, Scratch, Span, Steps};
use crate::Result;
use crate::shaders::block::look_back::STATUS_ALIGNMENT;
use crate::shaders::block::tile_state::HEADER_WORDS;
use crate::shaders::kernels::reset_tile_state;
use crate::shaders::util::single_pass::LENGTH_IN_STATE;

/// The longest input whose counts fit the payload of one status word.
pub const MAX_LEN: usize = (1 << 29) - 1;

/// A tile state, and the kernel that writes its header.
#[derive(Debug)]
pub struct TileState {
    state: Scratch,
    reset: reset_tile_state::Kernel,
    words_per_group: usize,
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
        let shape = gpu.tuning().utility;
        Ok(Self {
            reset: Program::new(gpu, shape).compile()?,
            state: Scratch::new(gpu, "look-back state", Self::HEADER_WORDS + words)?,
            words_per_group: shape.tile(),
        })
    }

    /// What to bind as `tile_state`.
    pub fn span(&self) -> Span<'_> {
        self.state.span()
    }

    /// Returns the `known_length` of a kernel that uses `single_pass.wesl`. If the length is on the GPU, this first
    /// adds the dispatch that copies it into the state.
    pub fn pass_length<'a>(&'a self, steps: &mut Steps<'a>, length: Length<'a>) -> u32 {
        if length.on_gpu.is_none() {
            return length.bound as u32;
        }
        self.write_start(steps, length, 1);
        LENGTH_IN_STATE
    }

    /// For kernels that lay the state out themselves. It adds the dispatch that stores `length`, and that clears the rest
    /// of the header and so many words after it.
    pub fn reset<'a>(&'a self, steps: &mut Steps<'a>, length: Length<'a>, words: usize) {
        self.write_start(steps, length, Self::HEADER_WORDS + words);
    }

    fn write_start<'a>(&'a self, steps: &mut Steps<'a>, length: Length<'a>, words: usize) {
        let args = reset_tile_state::Args { tile_state: self.span(), length, words: words as u32 };
        steps.dispatch(&self.reset, words.div_ceil(self.words_per_group), args);
    }

    /// Its size in bytes.
    pub fn bytes(&self) -> u64 {
        self.state.bytes()
    }
}
