//! Scores on the CPU: numerators from a correlation in f32, and the windows' moments in f64.

use rayon::prelude::*;
use upsweep::Result;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::check_available;

use super::method::Moments;
use super::template::Corner;
use super::windows::{Breaks, LANES, Planes, Run, Sliding, padded_weights};
use super::{LEAST_SHARE, MatchMethod, Template};
use crate::correlate::cpu::{Correlator, Workspace, at_least};
use crate::picture::Tile;
use crate::{Intensity, Picture, Size, Surface};

/// Below this, f64 holds a tile's sums of integers exactly, and their variances to a quarter.
const EXACT_SQUARES: f64 = (1_u64 << 49) as f64;

/// The least variation of a window, as a share of its tile's squares, that the rounding of f64 leaves sound.
const SOUND_SHARE: f64 = 1e-10;

pub(super) struct Scorer {
    cpu: Cpu,
    template: Template,
    method: MatchMethod,
    places: [usize; 2],
    correlator: Correlator,
    corners: Vec<Corner>,
    runs: Vec<Run>,
    weights: Vec<f32>,
}

impl Scorer {
    pub fn new(
        cpu: Cpu,
        template: &Template,
        method: MatchMethod,
        places: [usize; 2],
    ) -> Result<Self> {
        let Template(own) = template;
        // A mask may have a run for every other pixel.
        check_available(size_of::<Run>() * own.area.min(own.counts.len() - own.area))?;
        Ok(Self {
            cpu,
            template: template.clone(),
            method,
            places,
            correlator: Correlator::new(cpu, Picture::trusted(&own.weights, own.size), places)?,
            corners: own.corners()?,
            runs: Run::all_of(own),
            weights: padded_weights(own)?,
        })
    }

    pub fn scores<T: Intensity>(&self, picture: Picture<T>) -> Result<Surface> {
        let (mut surface, own) = (Surface::zeroed(self.places)?, self.template.size());
        let workspaces = || (Vec::new(), Workspace::default());
        surface.tiles(self.correlator.tile)?.par_iter_mut().try_for_each_init(
            workspaces,
            |(samples, workspace), tile| {
                let size =
                    own.with_sides([0, 1].map(|axis| tile.sides()[axis] + own.sides()[axis] - 1));
                let samples = at_least(samples, size.samples() + LANES)?;
                for (index, line) in samples[..size.samples()].chunks_mut(size.width).enumerate() {
                    let place = [tile.corner[0], tile.corner[1] + index % size.height]
                        .map(|at| at as isize);
                    self.cpu.vectorized(
                        #[inline(always)]
                        || picture.read(index / size.height, place, 0.0, line),
                    );
                }
                // The table of flat windows, which is made only if a score is uncertain.
                if size.samples() > 1 << 20 {
                    check_available(4 * size.width * size.height)?;
                }
                self.score_tile(samples, size, Picture::<T>::IS_WHOLE, workspace, tile)
            },
        )?;
        Ok(surface)
    }

    fn score_tile(
        &self,
        samples: &[f32],
        size: Size,
        is_whole: bool,
        workspace: &mut Workspace,
        tile: &mut Tile,
    ) -> Result<()> {
        let (mut dc_offsets, mut squares) = ([0.0; 4], 0.0);
        for (dc_offset, plane) in
            dc_offsets.iter_mut().zip(samples[..size.samples()].chunks(size.width * size.height))
        {
            let (mean, own_squares) = self.cpu.vectorized(
                #[inline(always)]
                || mean_and_squares(plane),
            );
            *dc_offset = if is_whole { mean.round() } else { mean } as f32;
            squares += own_squares + plane.len() as f64 * (mean - f64::from(*dc_offset)).powi(2);
        }
        // A window of integers that is not flat has a half or more.
        let flat_below = if is_whole && squares < EXACT_SQUARES { 0.25 } else { f64::NEG_INFINITY };
        let planes = Planes { samples, size, dc_offsets, squares };
        let fill = |channel: usize, y: usize, line: &mut [f32]| {
            let (inside, outside) = line.split_at_mut(size.width);
            let pairs = inside.iter_mut().zip(planes.row(channel, y));
            self.cpu.vectorized(
                #[inline(always)]
                || {
                    for (value, sample) in pairs {
                        *value = sample - dc_offsets[channel]
                    }
                },
            );
            outside.fill(0.0);
        };
        self.correlator.run(&fill, size.height, None, workspace, tile)?;

        let (mut sliding, mut breaks) =
            (Sliding::new(&planes, &self.corners, self.template.size()), None);
        let mut variations = vec![0.0; tile.sides()[0]];
        for (y, scores) in tile.rows.iter_mut().enumerate() {
            checkpoint();
            sliding.move_to(self.cpu, y);
            let has_doubts = self.cpu.vectorized(
                #[inline(always)]
                || {
                    self.find_variations(&sliding, &mut variations);
                    normalise(scores, &variations, squares, flat_below)
                },
            );
            if has_doubts || self.method != MatchMethod::Zncc {
                self.finish_row(&planes, &sliding, &variations, &mut breaks, y, scores);
            }
        }
        Ok(())
    }

    /// The sum of each window's squared distances from its means.
    #[inline(always)]
    fn find_variations(&self, sliding: &Sliding, variations: &mut [f64]) {
        let share = 1.0 / self.template.0.area as f64;
        variations.copy_from_slice(sliding.squares());
        for channel in 0..self.template.size().channels {
            for (variation, sum) in variations.iter_mut().zip(sliding.sums(channel)) {
                *variation -= sum * sum * share;
            }
        }
    }

    /// Turns each zncc into the method's score, and works out the uncertain ones from their samples.
    fn finish_row(
        &self,
        planes: &Planes,
        sliding: &Sliding,
        variations: &[f64],
        breaks: &mut Option<Breaks>,
        y: usize,
        scores: &mut [f32],
    ) {
        let (template, first) = (&*self.template.0, &self.runs[0]);
        let (share, channels) = (1.0 / (template.area as f64).sqrt(), template.size.channels);
        for (x, score) in scores.iter_mut().enumerate() {
            if !score.is_nan() && self.method == MatchMethod::Zncc {
                continue;
            }
            checkpoint();
            let (moments, zncc) = if !score.is_nan() || variations[x] > SOUND_SHARE * planes.squares
            {
                let (mut means, norm) =
                    (planes.dc_offsets.map(f64::from), variations[x].max(0.0).sqrt());
                (0..channels).for_each(|channel| {
                    means[channel] += sliding.sums(channel)[x] / template.area as f64
                });
                let mut zncc = f64::from(*score);
                if zncc.is_nan() {
                    let numerator = self.cpu.vectorized(
                        #[inline(always)]
                        || planes.numerator(template.size, &self.weights, means, [x, y]),
                    );
                    zncc = (numerator / norm).clamp(-1.0, 1.0);
                }
                (Moments { means, spread: norm * share }, zncc)
            } else if breaks
                .get_or_insert_with(|| Breaks::new(planes))
                .is_flat([x, y], template.size)
            {
                (Moments { means: planes.pixel([x + first.start, y + first.y]), spread: 0.0 }, 0.0)
            } else {
                self.cpu.vectorized(
                    #[inline(always)]
                    || planes.exactly(template, &self.weights, &self.runs, [x, y]),
                )
            };
            *score = self.method.score(template, moments, zncc);
        }
    }
}

/// Turns numerators into zncc, or into NaN where the rounding of a tile with these `squares` would show.
/// Says whether there is a NaN.
#[inline(always)]
fn normalise(scores: &mut [f32], variations: &[f64], squares: f64, flat_below: f64) -> bool {
    let (scale, mut has_doubts) = (1.0 / squares.max(f64::MIN_POSITIVE), false);
    let gain = scale.sqrt() as f32;
    for (score, &variation) in scores.iter_mut().zip(variations) {
        let share = ((variation * scale) as f32).sqrt();
        let zncc =
            if share > LEAST_SHARE { (*score * gain / share).clamp(-1.0, 1.0) } else { f32::NAN };
        *score = if variation < flat_below { 0.0 } else { zncc };
        has_doubts |= score.is_nan();
    }
    has_doubts
}

/// The mean, and the sum of the squared distances from it.
#[inline(always)]
fn mean_and_squares(samples: &[f32]) -> (f64, f64) {
    const LANES: usize = 16;
    let (first, mut sums, mut squares) = (f64::from(samples[0]), [0.0; LANES], [0.0; LANES]);
    let (chunks, rest) = samples.as_chunks::<LANES>();
    let last = std::array::from_fn(|lane| *rest.get(lane).unwrap_or(&samples[0]));
    for chunk in chunks.iter().chain([&last]) {
        for lane in 0..LANES {
            let step = f64::from(chunk[lane]) - first;
            sums[lane] += step;
            squares[lane] += step * step;
        }
    }
    let (sum, count) = (sums.iter().sum::<f64>(), samples.len() as f64);
    (first + sum / count, squares.iter().sum::<f64>() - sum * sum / count)
}
