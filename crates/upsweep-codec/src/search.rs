//! Finds the step that meets a cap. `search.wesl` is its twin.
//!
//! The first step is the one whose [estimate](crate::survey) is just under the cap, and mostly the frame is then done.
//! If not, the sizes so far show how the estimate errs on this frame. The search is the secant method on the
//! logarithms of the estimate and the size, and regula falsi once it has a step on each side.

use upsweep::Result;

use crate::Stream;
use crate::rate::{EMPTY, FINEST, Steps};
use crate::survey::{Histograms, estimate, log2};

/// The most times that a frame is coded. A GPU is given all the rounds, and an idle one still costs 10 µs.
pub(crate) const ROUNDS: u32 = 6;

/// Codes a frame until it is just under `cap` words. `code` gives the words that it took.
pub(crate) async fn meet_cap(
    stream: &Stream,
    histograms: &Histograms,
    cap: u32,
    mut code: impl AsyncFnMut(Steps) -> Result<usize>,
) -> Result<()> {
    let (least, untried) = ((stream.min_coded_len() / 4) as u32, None);
    let mut search =
        Search { stream, histograms, cap, least, too_fine: FINEST - 1, fitting: EMPTY, tried: [untried; 2] };
    let first = search.step_for(search.aim(0));
    let mut step = Some(first);
    for round in 0..ROUNDS {
        let Some(quantising) = step else { break };
        let words = code(Steps { quantising, choosing: first }).await? as u32;
        step = search.next_step(round, quantising, words);
    }
    Ok(())
}

struct Search<'a> {
    stream: &'a Stream,
    histograms: &'a Histograms,
    cap: u32,
    /// The words of a frame with no tiles.
    least: u32,
    /// The steps that are left lie between these two.
    too_fine: u32,
    fitting: u32,
    /// The logarithms of the estimate and of the size at each of the two, once it has been tried.
    tried: [Option<[i32; 2]>; 2],
}

impl Search<'_> {
    fn size_log(&self, words: u32) -> i32 {
        log2(words.saturating_sub(self.least) + 1)
    }

    /// The middle of the sizes that will do. While nothing has fitted, each later round aims twice as far below the
    /// cap, since the last resort is an empty frame.
    fn aim(&self, round: u32) -> i32 {
        let doublings = if self.fitting == EMPTY { round.max(2) - 2 } else { 0 };
        self.size_log(self.cap - ((self.cap / 40) << doublings))
    }

    /// The finest step that is left whose estimate is at most `wanted`, or else the coarsest.
    fn step_for(&self, wanted: i32) -> u32 {
        let (mut low, mut high) = (self.too_fine + 1, self.fitting - 1);
        while low < high {
            let middle = (low + high) / 2;
            if estimate(self.stream, self.histograms, middle) > wanted {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }

    fn next_step(&mut self, round: u32, step: u32, words: u32) -> Option<u32> {
        let fits = words <= self.cap;
        *(if fits { &mut self.fitting } else { &mut self.too_fine }) = step;
        let is_last = self.fitting - self.too_fine <= 1 || round + 2 >= ROUNDS;
        if fits && (is_last || words >= self.cap - self.cap / 21) {
            return None;
        }
        if is_last {
            return Some(self.fitting);
        }
        let [expected, size] = [estimate(self.stream, self.histograms, step), self.size_log(words)];
        let before = self.tried[usize::from(fits)].replace([expected, size]);
        let (run, rise) = match self.tried[usize::from(!fits)].or(before) {
            Some([x, y]) if (expected - x) * (size - y) > 0 => (expected - x, size - y),
            // The size has not followed the estimate, so only a long stride will tell more.
            Some(_) => (4, 1),
            None => (1, 1),
        };
        let change = ((self.aim(round + 1) - size) * run / rise).clamp(-4096, 4096);
        Some(self.step_for(expected + change))
    }
}
