//! The state through which the tiles of a single-pass kernel hand their totals on.

use crate::kernel::Kernel;
use crate::program::Program;
use crate::scratch::Scratch;
use crate::span::Span;
use crate::steps::{Call, Length, Steps};
use crate::{Gpu, Result, wgsl};

/// Words before the tiles' own: the length, then counters. A whole cache line, so that claiming
/// tiles does not contend with polling them.
pub const HEADER_WORDS: usize = 64;

/// Words that each tile of a look-back has. Where tiles shared 32 bytes, polls of one held up the
/// writes of another, and a scan on an H200 took a quarter longer.
pub(crate) const TILE_WORDS: usize = 8;

/// The longest input whose counts fit a flagged word, beside its three bits of flag.
pub const MAX_LEN: usize = (1 << 29) - 1;

/// `params.known_length` where the length is the first word of the state instead.
pub(crate) const LENGTH_IN_STATE: u32 = u32::MAX;

/// A state buffer, and the kernel that resets it.
#[derive(Debug)]
pub struct Chain {
    state: Scratch,
    reset: Kernel,
    words_per_group: usize,
}

impl Chain {
    /// State for a look-back through `tiles` tiles.
    pub fn new(gpu: &Gpu, tiles: usize) -> Result<Self> {
        Self::of_words(gpu, Self::look_back_words(tiles, TILE_WORDS))
    }

    /// What a look-back needs whose tiles have so many words each. It keeps two sides: `look_back.wgsl` says why.
    pub fn look_back_words(tiles: usize, tile_words: usize) -> usize {
        2 * tiles * tile_words
    }

    /// State with so many words after the header.
    pub fn of_words(gpu: &Gpu, words: usize) -> Result<Self> {
        let shape = gpu.tuning.utility;
        let reset = Program::new(gpu, "reset chain", shape)
            .buffers(&["state"])
            .params(&["words"])
            .with_length()
            .include(wgsl::RESET_CHAIN)
            .compile()?;
        let state = Scratch::new(gpu, "look-back state", HEADER_WORDS + words)?;
        Ok(Self { state, reset, words_per_group: shape.tile() })
    }

    /// Adds a dispatch of a kernel made with [`Program::with_look_back`], which needs no reset.
    pub fn call<'a, 's>(
        &'a self,
        steps: &'s mut Steps<'a>,
        kernel: &'a Kernel,
        tiles: usize,
        length: Length<'a>,
    ) -> &'s mut Call<'a> {
        let mut known = length.bound as u32;
        if length.on_gpu.is_some() {
            // Through the state, since some kernels have no binding to spare.
            self.write_start(steps, length, 1);
            known = LENGTH_IN_STATE;
        }
        steps.call(kernel, tiles).bind("state", self.state.span()).set("known_length", known)
    }

    /// For kernels that lay the state out themselves: adds the step that stores `length`, and clears the
    /// header and `words` more. Returns the state, to bind as `state`.
    pub fn reset<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        length: Length<'a>,
        words: usize,
    ) -> Span<'a> {
        self.write_start(steps, length, HEADER_WORDS + words);
        self.state.span()
    }

    fn write_start<'a>(&'a self, steps: &mut Steps<'a>, length: Length<'a>, words: usize) {
        steps
            .call(&self.reset, words.div_ceil(self.words_per_group))
            .bind("state", self.state.span())
            .set("words", words as u32)
            .length(length);
    }

    /// Its size in bytes.
    pub fn bytes(&self) -> u64 {
        self.state.bytes()
    }
}
