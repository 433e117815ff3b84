//! From what a caller asks for to the quantiser's step. `search.wesl` is the search's twin.

use upsweep::{Error, Result};

use crate::Stream;

/// A step counts sixteenths of a level of 8 bits. These two are not steps.
pub(crate) const LOSSLESS: u32 = 0;
/// Leaves every tile out, which always fits a cap.
pub(crate) const EMPTY: u32 = 0xffff;
/// Any finer, and coefficients would not fit 16 bits.
pub(crate) const FINEST: u32 = 4;
pub(crate) const DEEPEST_LOSSY: u32 = 12;
/// The most times that a frame is coded to meet a cap. Photographs take about three, and noise near the
/// step that wipes it out up to all.
pub(crate) const ROUNDS: u32 = 12;

/// How good, or how small, a coded frame is to be. It may change from one frame to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rate {
    /// Constant quality, from 1 to 100. The default is 80.
    Quality(u32),
    /// At most this many bytes, and within 5% of it where the content allows.
    MaxBytes(usize),
    /// Every sample comes back as it was. Only this takes more than 12 bits.
    Lossless,
}

impl Default for Rate {
    fn default() -> Self {
        Self::Quality(80)
    }
}

/// A checked [`Rate`].
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    /// With a cap, the first to try.
    pub step: u32,
    /// In words.
    pub cap: Option<u32>,
}

impl Goal {
    pub fn new(stream: &Stream, rate: Rate) -> Result<Self> {
        let depth = stream.format().depth;
        match rate {
            Rate::Lossless => Ok(Self { step: LOSSLESS, cap: None }),
            _ if depth > DEEPEST_LOSSY => {
                Err(Error::invalid("depth", format!("{depth} bits can only be coded losslessly")))
            }
            Rate::Quality(quality @ 1..=100) => {
                let loss = 100 - quality;
                Ok(Self {
                    step: FINEST + 4 * loss + loss.pow(2) / 12 + loss.pow(3) / 1000,
                    cap: None,
                })
            }
            Rate::Quality(quality) => {
                Err(Error::invalid("quality", format!("{quality} is outside 1 to 100")))
            }
            Rate::MaxBytes(bytes) => {
                let least = stream.min_coded_len();
                if bytes < least {
                    return Err(Error::invalid(
                        "size cap",
                        format!("{bytes} bytes are below the {least} that any frame takes"),
                    ));
                }
                // Photographs take a bit for each sample at a step of about ten levels.
                let samples = (stream.format().frame_len() / stream.format().sample_len()) as u64;
                let step = (20 * samples / bytes as u64).clamp(FINEST.into(), 4096) as u32;
                Ok(Self { step, cap: Some((bytes.min(stream.max_coded_len()) / 4) as u32) })
            }
        }
    }

    /// Codes a frame as often as the goal needs. `code` takes a step, and gives the words that it took.
    pub async fn meet(self, mut code: impl AsyncFnMut(u32) -> Result<usize>) -> Result<()> {
        let mut search =
            Search { step: self.step, too_fine: FINEST - 1, fitting: EMPTY, last: None };
        for round in 0..ROUNDS {
            let words = code(search.step).await? as u32;
            if self.cap.is_none_or(|cap| search.is_done(round, words, cap)) {
                break;
            }
        }
        Ok(())
    }
}

/// log2 in 256ths, linear between powers of two.
pub(crate) fn log2(value: u32) -> i32 {
    let whole = value.ilog2();
    (256 * whole + (value << (31 - whole) >> 23) - 256) as i32
}

fn exp2(log: i32) -> u32 {
    ((256 + log as u32 % 256) << (log / 256)) >> 8
}

/// The secant method on logarithms, between steps that are known to be too fine and to fit.
struct Search {
    step: u32,
    too_fine: u32,
    fitting: u32,
    /// The logarithms of the last step and size.
    last: Option<[i32; 2]>,
}

impl Search {
    fn is_done(&mut self, round: u32, words: u32, cap: u32) -> bool {
        *(if words <= cap { &mut self.fitting } else { &mut self.too_fine }) = self.step;
        let is_last = self.fitting - self.too_fine <= 1 || round + 2 >= ROUNDS;
        if words <= cap && (is_last || words >= cap - cap / 24) {
            return true;
        }
        let [step, size] = [self.step, words].map(log2);
        let (run, fall) = match self.last.replace([step, size]) {
            Some([last_step, last_size]) if (step - last_step) * (last_size - size) > 0 => {
                (step - last_step, last_size - size)
            }
            Some(_) => (4, 1),
            None => (5, 4),
        };
        let change = ((size - log2(cap - cap / 48)) * run / fall).clamp(-4 * 256, 4 * 256);
        let guess = exp2((step + change).clamp(0, 16 * 256));
        let is_bracketed = self.too_fine >= FINEST && self.fitting < EMPTY;
        self.step = if is_last {
            self.fitting
        } else if is_bracketed && !(self.too_fine..=self.fitting).contains(&guess) {
            exp2((log2(self.too_fine) + log2(self.fitting)) / 2)
                .clamp(self.too_fine + 1, self.fitting - 1)
        } else {
            guess.clamp(self.too_fine + 1, self.fitting - 1)
        };
        false
    }
}
