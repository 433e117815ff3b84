//! Finds the steps that meet a cap. `search.wesl` is its twin.
//!
//! The first step is the one whose [estimate](crate::survey) is just under the cap, and mostly the frame is then done.
//! If not, the sizes so far show how the estimate errs on this frame. The search is the secant method on the logarithms
//! of the estimate and the size, within the bracket of steps that are known to be too fine and to fit.
//!
//! No one step may do, as when a whole area's coefficients are alike and vanish together. The last resort gives the
//! first packets the bracket's finer step and the rest its coarser one. Their sizes are all known by then.

use upsweep::Result;

use crate::Stream;
use crate::rate::{Cap, EMPTY, Steps};
use crate::survey::{Histograms, estimate, log2};

/// The most times that a frame is coded. A GPU is given all the rounds, and an idle one still costs 10 µs.
pub(crate) const ROUNDS: u32 = 5;

/// What the last search of an inter stream found, since its frames are much alike. An intra frame starts afresh.
#[derive(Debug, Default)]
pub(crate) struct Experience {
    pub step: u32,
    /// By how much the logarithm of the size was above its estimate.
    error: i32,
}

/// Has `code` code a frame until that is just under its cap.
pub(crate) async fn meet_cap(
    stream: &Stream,
    histograms: &Histograms,
    Cap { words: cap, finest, exact }: Cap,
    experience: &mut Experience,
    mut code: impl AsyncFnMut(Steps) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let geometry = stream.geometry();
    let empty: Vec<_> = (0..geometry.packets()).map(|at| geometry.least_words(at) as u32).collect();
    let mut search = Search {
        stream,
        histograms,
        cap,
        least: (geometry.least_len() / 4) as u32,
        too_fine: End { step: finest - 1, logs: None, lengths: Vec::new() },
        fitting: End { step: EMPTY, logs: None, lengths: empty },
    };
    let choosing = search.step_for(search.aim(0) - experience.error);
    let mut step = choosing;
    for next_round in 1..ROUNDS {
        let coded = code(Steps { choosing, exact, ..Steps::all(step) }).await?;
        let words = (coded.len() / 4) as u32;
        let error = search.size_log(words) - estimate(stream, histograms, step);
        *experience = Experience { step, error: error.clamp(-2048, 2048) };
        if words <= cap && (words >= cap - cap / 21 || step == finest) {
            return Ok(coded);
        }
        let wanted = search.narrow(next_round, step, &coded);
        if search.fitting.step - search.too_fine.step <= 1 {
            break;
        }
        step = search.step_for(wanted);
    }
    code(Steps { choosing, exact, ..search.mixture() }).await
}

/// One end of the bracket.
struct End {
    step: u32,
    /// Of its estimate and its size, once it has been tried.
    logs: Option<[i32; 2]>,
    /// The words of each packet, with its entry of the index.
    lengths: Vec<u32>,
}

struct Search<'a> {
    stream: &'a Stream,
    histograms: &'a Histograms,
    cap: u32,
    /// The words of a frame with no tiles.
    least: u32,
    too_fine: End,
    fitting: End,
}

impl Search<'_> {
    fn size_log(&self, words: u32) -> i32 {
        log2(words.saturating_sub(self.least) + 1)
    }

    /// The middle of the sizes that will do. While nothing has fitted, each later round aims further below the
    /// cap, since the last resort would otherwise leave tiles out. If all has fitted, the round before the last resort
    /// aims above the cap, so that there are two steps to mix.
    fn aim(&self, round: u32) -> i32 {
        if round + 2 == ROUNDS && self.too_fine.logs.is_none() {
            return self.size_log(self.cap + self.cap / 8);
        }
        let doublings =
            if self.fitting.step == EMPTY { round * round.saturating_sub(1) / 2 } else { 0 };
        self.size_log(self.cap.saturating_sub((self.cap / 40) << doublings))
    }

    /// The finest step within the bracket whose estimate is at most `wanted`, or else the coarsest.
    fn step_for(&self, wanted: i32) -> u32 {
        let (mut low, mut high) = (self.too_fine.step + 1, self.fitting.step - 1);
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

    /// Narrows the bracket by a frame that was coded at `step`, and gives the estimate that `round` should have.
    fn narrow(&mut self, round: u32, step: u32, coded: &[u8]) -> i32 {
        let words = (coded.len() / 4) as u32;
        let [expected, size] = [estimate(self.stream, self.histograms, step), self.size_log(words)];
        let with_entry = |packet: &[u8]| packet.len() as u32 / 4 + u32::from(!packet.is_empty());
        let lengths = self.stream.packets(coded).map(with_entry).collect();
        let (own, opposite) = match words <= self.cap {
            true => (&mut self.fitting, &self.too_fine),
            false => (&mut self.too_fine, &self.fitting),
        };
        let others = [own.logs, opposite.logs];
        *own = End { step, logs: Some([expected, size]), lengths };
        let aim = self.aim(round);
        let (run, rise) = match others.into_iter().flatten().min_by_key(|[_, y]| y.abs_diff(aim)) {
            Some([x, y]) if (expected - x) * (size - y) > 0 => (expected - x, size - y),
            // The size has not followed the estimate, so only a long stride will tell more.
            Some(_) => (4, 1),
            None => (1, 1),
        };
        expected + ((aim - size) * run / rise).clamp(-4096, 4096)
    }

    /// Gives the finer step to as many packets as the cap allows, if it has been tried.
    fn mixture(&self) -> Steps {
        let (fine, coarse, mut split) = (&self.too_fine.lengths, &self.fitting.lengths, 0);
        let head = self.stream.geometry().head_words() as u32;
        let words = |split: usize| head + fine[..split].iter().chain(&coarse[split..]).sum::<u32>();
        for bit in (0..=coarse.len().ilog2()).rev() {
            if split + (1 << bit) < fine.len() && words(split + (1 << bit)) <= self.cap {
                split += 1 << bit;
            }
        }
        let split = self.stream.geometry().tiles_of(split).start;
        Steps { before: self.too_fine.step, split, ..Steps::all(self.fitting.step) }
    }
}
