//! From what a caller asks for to the quantiser's step.

use upsweep::{Error, Result};

use crate::modes::exact_step;
use crate::quantiser::VISUAL_STEPS;
use crate::{Stream, Tune};

/// A step counts sixteenths of a level of 8 bits. These two are not steps.
pub(crate) const LOSSLESS: u32 = 0;
/// Leaves every tile out, which always fits a cap.
pub(crate) const EMPTY: u32 = 0xffff;
/// Any finer, and coefficients would not fit 16 bits.
pub(crate) const FINEST: u32 = 4;
pub(crate) const DEEPEST_LOSSY: u32 = 12;

/// How good, or how small, a coded frame is to be. It may change from one frame to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rate {
    /// Constant quality, from 1 to 100. The default is 80.
    Quality(u32),
    /// At most this many bytes, and within 5% of it where the content allows.
    ///
    /// In an inter stream, a still picture then sharpens from frame to frame until it is lossless.
    MaxBytes(usize),
    /// The same, but never better than a quality.
    Capped {
        /// From 1 to 100.
        quality: u32,
        /// The most bytes.
        max_bytes: usize,
    },
    /// Every sample comes back as it was. Only this takes more than 12 bits.
    Lossless,
}

impl Default for Rate {
    fn default() -> Self {
        Self::Quality(80)
    }
}

/// The steps of one coding of a frame.
#[derive(Clone, Copy)]
pub(crate) struct Steps {
    /// The step of the tiles before `split`, which is the first tile of a packet.
    pub before: u32,
    pub split: usize,
    /// The step of all the others.
    pub after: u32,
    /// The best preset chooses its transforms for this one. A search keeps its first, so that a GPU chooses only once.
    pub choosing: u32,
    /// Up to this step, screen tiles are lossless, and every tile that stands still becomes one.
    pub exact: u32,
}

impl Steps {
    pub fn all(step: u32) -> Self {
        Self { before: step, split: 0, after: step, choosing: step, exact: LOSSLESS }
    }

    pub fn of_tile(&self, tile: usize) -> u32 {
        if tile < self.split { self.before } else { self.after }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Cap {
    pub words: u32,
    /// No finer step is tried.
    pub finest: u32,
    /// As in [`Steps`].
    pub exact: u32,
}

/// A checked [`Rate`].
#[derive(Clone, Copy)]
pub(crate) enum Goal {
    Steps(Steps),
    Cap(Cap),
}

impl Goal {
    pub fn new(stream: &Stream, rate: Rate) -> Result<Self> {
        let depth = stream.format().depth;
        match rate {
            Rate::Lossless => Ok(Self::at(LOSSLESS)),
            _ if depth > DEEPEST_LOSSY => {
                Err(Error::invalid("depth", format!("{depth} bits can only be coded losslessly")))
            }
            Rate::Quality(quality) => step_of(stream, quality).map(Self::at),
            Rate::MaxBytes(bytes) if stream.refresh() > 1 => {
                Self::capped(stream, bytes, FINEST, exact_step(stream))
            }
            Rate::MaxBytes(bytes) => Self::capped(stream, bytes, FINEST, LOSSLESS),
            Rate::Capped { quality, max_bytes } => {
                Self::capped(stream, max_bytes, step_of(stream, quality)?, LOSSLESS)
            }
        }
    }

    fn at(step: u32) -> Self {
        Self::Steps(Steps::all(step))
    }

    fn capped(stream: &Stream, bytes: usize, finest: u32, exact: u32) -> Result<Self> {
        let least = stream.min_coded_len();
        if bytes < least {
            return Err(Error::invalid(
                "size cap",
                format!("{bytes} bytes are below the {least} that any frame takes"),
            ));
        }
        Ok(Self::Cap(Cap { words: (bytes.min(stream.max_coded_len()) / 4) as u32, finest, exact }))
    }

    /// Under a cap there is none until the frame has been coded.
    pub fn fixed_step(&self) -> Option<u32> {
        if let Self::Steps(steps) = self { Some(steps.after) } else { None }
    }
}

fn step_of(stream: &Stream, quality: u32) -> Result<u32> {
    if !(1..=100).contains(&quality) {
        return Err(Error::invalid("quality", format!("{quality} is outside 1 to 100")));
    }
    let (loss, unit) =
        (100 - quality, if stream.tune() == Tune::Visual { VISUAL_STEPS } else { 1 });
    Ok(FINEST + unit * (4 * loss + loss.pow(2) / 12 + loss.pow(3) / 1000))
}
