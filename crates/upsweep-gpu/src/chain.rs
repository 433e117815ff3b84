//! The state through which the tiles of a single-pass kernel hand their totals on.

use crate::kernel::Kernel;
use crate::program::Program;
use crate::scratch::Scratch;
use crate::span::Span;
use crate::steps::{Length, Steps};
use crate::{Gpu, Result, wgsl};

/// Words before the tiles' own: the length, then a tile counter for each pass. A whole cache line,
/// so that claiming tiles does not contend with polling them.
pub const HEADER_WORDS: usize = 64;

/// Words that each tile of a look-back has. Where tiles shared 32 bytes, polls of one held up the
/// writes of another, and a scan on an H200 took a quarter longer.
pub(crate) const TILE_WORDS: usize = 8;

/// The longest input whose counts fit a flagged word, beside its three bits of flag.
pub const MAX_LEN: usize = (1 << 29) - 1;

/// A state buffer, and the kernel that resets it.
#[derive(Debug)]
pub struct Chain {
    state: Scratch,
    reset: Kernel,
    tile_words: usize,
    words_per_group: usize,
}

impl Chain {
    /// State for a look-back through `tiles` tiles.
    pub fn new(gpu: &Gpu, tiles: usize) -> Result<Self> {
        Self::with_units(gpu, tiles, TILE_WORDS)
    }

    /// State that its kernel lays out itself. [`Chain::reset`] then counts words.
    pub fn of_words(gpu: &Gpu, words: usize) -> Result<Self> {
        Self::with_units(gpu, words, 1)
    }

    /// State for a look-back whose tiles have so many words each.
    pub fn with_units(gpu: &Gpu, tiles: usize, tile_words: usize) -> Result<Self> {
        let shape = gpu.tuning.utility;
        let reset = Program::new(gpu, "reset chain", shape)
            .buffers(&["state"])
            .params(&["words"])
            .with_length()
            .include(wgsl::RESET_CHAIN)
            .compile()?;
        let state = Scratch::new(gpu, "look-back state", HEADER_WORDS + tiles * tile_words)?;
        Ok(Self { state, reset, tile_words, words_per_group: shape.tile() })
    }

    /// Adds the step that stores `length`, and clears the counters and the first `tiles` tiles.
    /// Returns the state, to bind as `state`.
    pub fn reset<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        length: Length<'a>,
        tiles: usize,
    ) -> Span<'a> {
        let words = HEADER_WORDS + tiles * self.tile_words;
        steps
            .call(&self.reset, words.div_ceil(self.words_per_group))
            .bind("state", self.state.span())
            .set("words", words as u32)
            .length(length);
        self.state.span()
    }

    /// Its size in bytes.
    pub fn bytes(&self) -> u64 {
        self.state.bytes()
    }
}
