//! Finds the bins of samples on the CPU, a batch at a time.
//!
//! The range is cut into even cells, and a sample's cell is found with vector arithmetic. If the bins are even too, each
//! is a cell, and only a sample near an edge is in doubt. Uneven bins get smaller cells. A sample in doubt is sought
//! among the few edges that fall in its cell.

use std::hint::select_unpredictable;

use crate::Element;
use crate::runtime::cpu::Cpu;
use crate::types::element::Bits;

/// Marks a guess that has to be checked against the edges.
const DOUBTFUL: u32 = 1 << 31;
/// The most cells for uneven bins, unless those are more.
const MOST_CELLS: usize = 4096;
const WAYS: usize = 32;

pub(super) struct Finder {
    cpu: Cpu,
    grid: Grid,
    /// The lower edge of each bin, and then NaN, so that no search runs off the end.
    lower_edges: Vec<f64>,
    /// For each cell, the lowest bin that its samples can be in. They are within `2^steps` bins from there.
    first_bins: Vec<u32>,
    steps: u32,
}

#[derive(Clone, Copy)]
struct Grid {
    low: f64,
    high: f64,
    scale: f64,
    cells: u32,
    bins: u32,
    /// How far from the middle of a cell a sample is certain to lie in the bin of that number.
    certain_within: f64,
}

impl Grid {
    #[inline(always)]
    fn guess(self, sample: f64) -> u32 {
        /// Adding this leaves a small number's nearest integer in the low bits of an `f64`.
        const ROUNDER: f64 = (3_u64 << 51) as f64;
        let (place, last) = ((sample - self.low) * self.scale - 0.5, f64::from(self.cells - 1));
        let inside = if place > 0.0 { place } else { 0.0 };
        let rounded = if inside < last { inside } else { last } + ROUNDER;
        let certain = (place - (rounded - ROUNDER)).abs() < self.certain_within;
        let guess = u32::from_low_bits(rounded.to_bits()) | if certain { 0 } else { DOUBTFUL };
        if (self.low <= sample) & (sample <= self.high) { guess } else { self.bins }
    }
}

impl Finder {
    /// `samples` says how large a table is worth making.
    pub fn new(cpu: Cpu, edges: &[f64], samples: usize) -> Self {
        let (bins, low, high) = (edges.len() - 1, edges[0], edges[edges.len() - 1]);
        let scale_of = |cells: usize| cells as f64 / (high - low);
        // Rounding keeps order, so a sample placed beyond an edge's own place is beyond that edge.
        let errors = edges
            .iter()
            .zip(0..)
            .map(|(edge, even)| (edge - low) * scale_of(bins) - f64::from(even));
        let worst = errors.map(f64::abs).max_by(f64::total_cmp).unwrap_or(f64::NAN);
        let (cells, certain_within) = match worst < 0.05 {
            true => (bins, 0.499_999 - worst),
            false => ((samples / 16).min(MOST_CELLS).max(bins), 0.0),
        };
        let grid = Grid {
            low,
            high,
            scale: scale_of(cells),
            cells: cells as u32,
            bins: bins as u32,
            certain_within,
        };

        // Each cell first counts the inner edges that fall in it, and a scan then gives those before it.
        let mut first_bins = vec![0_u32; cells];
        for &edge in &edges[1..bins] {
            first_bins[((grid.guess(edge) & !DOUBTFUL) as usize).min(cells - 1)] += 1;
        }
        let (mut before, mut most) = (0, 0);
        for slot in &mut first_bins {
            (most, *slot, before) = (most.max(*slot), before, before + *slot);
        }
        let window = (most as usize + 1).next_power_of_two();
        let padding = std::iter::repeat_n(f64::NAN, window);
        let lower_edges = edges[..bins].iter().copied().chain(padding).collect();
        Self { cpu, grid, lower_edges, first_bins, steps: window.ilog2() }
    }

    pub fn is_even(&self) -> bool {
        self.grid.certain_within > 0.0
    }

    /// A sample that is in no bin gets the number of bins.
    pub fn find<T: Element>(&self, samples: &[T], bins: &mut [u32]) {
        let (grid, guesses) = (self.grid, &mut *bins);
        let doubts = self.cpu.vectorized(
            #[inline(always)]
            move || {
                let mut doubts = 0;
                for (bin, sample) in guesses.iter_mut().zip(samples) {
                    *bin = grid.guess(sample.as_f64());
                    doubts += *bin / DOUBTFUL;
                }
                doubts as usize
            },
        );
        if doubts > samples.len() / 8 {
            self.search(samples, bins);
        } else if doubts > 0 {
            for (bins, samples) in bins.chunks_mut(16).zip(samples.chunks(16)) {
                if bins.iter().fold(0, |all, bin| all | bin) >= DOUBTFUL {
                    let doubtful = bins
                        .chunks_mut(1)
                        .zip(samples.chunks(1))
                        .filter(|(bin, _)| bin[0] >= DOUBTFUL);
                    doubtful.for_each(|(bin, sample)| self.search(sample, bin));
                }
            }
        }
    }

    /// Binary searches with no branches, which go side by side to hide their loads.
    fn search<T: Element>(&self, samples: &[T], bins: &mut [u32]) {
        let (edges, first_bins) = (&self.lower_edges[..], &self.first_bins[..]);
        for (bins, samples) in bins.chunks_mut(WAYS).zip(samples.chunks(WAYS)) {
            let starts = &mut [0; WAYS][..bins.len()];
            for (start, bin) in starts.iter_mut().zip(&*bins) {
                *start = first_bins[((bin & !DOUBTFUL) as usize).min(first_bins.len() - 1)];
            }
            for half in (0..self.steps).rev().map(|step| 1 << step) {
                for (start, sample) in starts.iter_mut().zip(samples) {
                    *start = select_unpredictable(
                        edges[(*start + half) as usize] <= sample.as_f64(),
                        *start + half,
                        *start,
                    );
                }
            }
            for (bin, start) in bins.iter_mut().zip(starts) {
                *bin = select_unpredictable(*bin >= DOUBTFUL, *start, *bin);
            }
        }
    }
}
