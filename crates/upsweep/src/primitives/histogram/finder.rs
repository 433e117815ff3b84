//! Finds the bins of samples on the CPU, a batch at a time.
//!
//! A bin is first guessed with vector arithmetic, as if the bins were even. A sample near an edge, or any sample if the
//! bins are uneven, is then sought among the few edges around its guess.

use crate::Element;
use crate::runtime::cpu::Cpu;
use crate::types::element::Bits;

/// Marks a guess that has to be checked against the edges.
const DOUBTFUL: u32 = 1 << 31;

pub(super) struct Finder {
    cpu: Cpu,
    even: Even,
    /// The lower edge of each bin, and then NaN up to a power of two.
    lower_edges: Vec<f64>,
    /// A power of two. A sample's bin is among so many around its guess.
    window: u32,
}

#[derive(Clone, Copy)]
struct Even {
    low: f64,
    high: f64,
    scale: f64,
    bins: u32,
    /// How far from the middle of an even bin a sample is certain to lie in the real one.
    certain_within: f64,
}

impl Even {
    #[inline(always)]
    fn guess(self, sample: f64) -> u32 {
        /// Adding this leaves a small number's nearest integer in the low bits of an `f64`.
        const ROUNDER: f64 = (3_u64 << 51) as f64;
        let (place, last) = ((sample - self.low) * self.scale - 0.5, f64::from(self.bins - 1));
        let inside = if place > 0.0 { place } else { 0.0 };
        let rounded = if inside < last { inside } else { last } + ROUNDER;
        let certain = (place - (rounded - ROUNDER)).abs() < self.certain_within;
        let guess = u32::from_low_bits(rounded.to_bits()) | if certain { 0 } else { DOUBTFUL };
        if (self.low <= sample) & (sample <= self.high) { guess } else { self.bins }
    }
}

impl Finder {
    pub fn new(cpu: Cpu, edges: &[f64]) -> Self {
        let (bins, low, high) = (edges.len() - 1, edges[0], edges[edges.len() - 1]);
        let scale = bins as f64 / (high - low);
        // Rounding keeps order, so a sample placed beyond an edge's own place is beyond that edge.
        let errors =
            edges.iter().zip(0..).map(|(edge, even)| (edge - low) * scale - f64::from(even));
        let worst = errors.map(f64::abs).max_by(f64::total_cmp).unwrap_or(f64::NAN);
        let mut lower_edges = edges[..bins].to_vec();
        lower_edges.resize(bins.next_power_of_two(), f64::NAN);
        let window = (2.0 * (worst + 0.01).ceil() + 1.0).min(bins as f64) as u32;
        let even = Even { low, high, scale, bins: bins as u32, certain_within: 0.499_999 - worst };
        Self { cpu, even, lower_edges, window: window.next_power_of_two() }
    }

    /// A sample that is in no bin gets the number of bins.
    pub fn find<T: Element>(&self, samples: &[T], bins: &mut [u32]) {
        let (even, guesses) = (self.even, &mut *bins);
        let doubts = self.cpu.vectorized(
            #[inline(always)]
            move || {
                let mut doubts = 0;
                for (bin, sample) in guesses.iter_mut().zip(samples) {
                    *bin = even.guess(sample.as_f64());
                    doubts += *bin / DOUBTFUL;
                }
                doubts as usize
            },
        );
        if doubts > samples.len() / 8 {
            self.search::<T, 8>(samples, bins);
        } else if doubts > 0 {
            for (bins, samples) in bins.chunks_mut(16).zip(samples.chunks(16)) {
                if bins.iter().fold(0, |all, bin| all | bin) >= DOUBTFUL {
                    let doubtful = bins
                        .chunks_mut(1)
                        .zip(samples.chunks(1))
                        .filter(|(bin, _)| bin[0] >= DOUBTFUL);
                    doubtful.for_each(|(bin, sample)| self.search::<T, 1>(sample, bin));
                }
            }
        }
    }

    /// Binary searches with no branches, of which `WAYS` go side by side to hide their loads.
    fn search<T: Element, const WAYS: usize>(&self, samples: &[T], bins: &mut [u32]) {
        let last = self.lower_edges.len() - 1;
        let (edges, last_start) = (&self.lower_edges[..=last], last as u32 + 1 - self.window);
        let ((groups, rest), (sample_groups, samples)) =
            (bins.as_chunks_mut::<WAYS>(), samples.as_chunks::<WAYS>());
        for (bins, samples) in groups.iter_mut().zip(sample_groups) {
            let mut starts = bins.map(|bin| {
                (bin & !DOUBTFUL).saturating_sub(self.window / 2).min(last_start) as usize
            });
            let (samples, mut half) = (samples.map(T::as_f64), self.window as usize / 2);
            while half > 0 {
                for (start, sample) in starts.iter_mut().zip(samples) {
                    let middle = (*start + half) & last;
                    *start =
                        std::hint::select_unpredictable(edges[middle] <= sample, middle, *start);
                }
                half /= 2;
            }
            for (bin, start) in bins.iter_mut().zip(starts) {
                *bin = std::hint::select_unpredictable(*bin >= DOUBTFUL, start as u32, *bin);
            }
        }
        if WAYS > 1 {
            self.search::<T, 1>(samples, rest);
        }
    }
}
