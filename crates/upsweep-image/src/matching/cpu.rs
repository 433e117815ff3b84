//! Scores on the CPU: numerators from a correlation in f32, and the windows' moments in f64.

use rayon::prelude::*;
use upsweep::Result;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::{check_available, collect};

use super::method::Moments;
use super::outliers::WithoutOutliers;
use super::spectral_sums::SpectralSums;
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

/// A mask with more corners gets its windows' sums from transforms.
const MOST_CORNERS: usize = 128;
/// Scoring a tile again takes about as long as this many products for each of its samples.
const PRODUCTS_PER_PASS: usize = 64;
/// How often a tile is scored again without its outliers.
const MOST_PASSES: usize = 6;

pub(super) struct Scorer {
    cpu: Cpu,
    template: Template,
    method: MatchMethod,
    places: [usize; 2],
    correlator: Correlator,
    corners: Vec<Corner>,
    spectral_sums: Option<SpectralSums>,
    runs: Vec<Run>,
    weights: Vec<f32>,
}

/// What a tile keeps for its uncertain windows.
struct Doubts {
    breaks: Option<Breaks>,
    /// How many more may have their numerators taken directly.
    affordable: usize,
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
        let correlator = Correlator::new(cpu, Picture::trusted(&own.weights, own.size), places)?;
        let (corners, tile) =
            (own.corners()?, [0, 1].map(|axis| correlator.tile[axis].min(places[axis])));
        Ok(Self {
            spectral_sums: (corners.len() > MOST_CORNERS)
                .then(|| SpectralSums::new(own, tile))
                .transpose()?,
            cpu,
            template: template.clone(),
            method,
            places,
            correlator,
            corners,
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

    /// An uncertain window costs its area. Where there are many, the tile is first scored again without what dwarfs them.
    fn score_tile(
        &self,
        samples: &[f32],
        size: Size,
        is_whole: bool,
        workspace: &mut Workspace,
        tile: &mut Tile,
    ) -> Result<()> {
        let (template, sides) = (&*self.template.0, tile.sides());
        let planes = self.score_sound_windows(samples, size, is_whole, workspace, tile)?;
        let rows = tile
            .rows
            .iter()
            .enumerate()
            .filter(|(_, row)| row.iter().fold(false, |any, score| any | score.is_nan()));
        let mut left = collect(rows.flat_map(|(y, row)| {
            (0..row.len()).filter(|&x| row[x].is_nan()).map(move |x| [x, y])
        }))?;
        let is_many =
            |count: usize| count * template.area > PRODUCTS_PER_PASS * size.width * size.height;
        for pass in 0..MOST_PASSES {
            if !is_many(left.len()) {
                break;
            }
            let (without, mut scores) =
                (WithoutOutliers::new(&planes, &self.runs, &left, pass)?, Surface::zeroed(sides)?);
            self.score_sound_windows(
                &without.samples,
                size,
                is_whole,
                workspace,
                &mut scores.tiles(sides)?[0],
            )?;
            left.retain(|&[x, y]| {
                if without.keeps([x, y], template.size) {
                    tile.rows[y][x] = scores.values[y * sides[0] + x];
                }
                tile.rows[y][x].is_nan()
            });
        }
        for [x, y] in left {
            checkpoint();
            let (moments, zncc) = self.cpu.vectorized(
                #[inline(always)]
                || planes.exactly(template, &self.weights, &self.runs, [x, y]),
            );
            tile.rows[y][x] = self.method.score(template, moments, zncc);
        }
        Ok(())
    }

    /// Leaves NaN for the others, but for as many as take little time.
    fn score_sound_windows<'a>(
        &self,
        samples: &'a [f32],
        size: Size,
        is_whole: bool,
        workspace: &mut Workspace,
        tile: &mut Tile,
    ) -> Result<Planes<'a>> {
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

        let ready = self
            .spectral_sums
            .as_ref()
            .map(|sums| sums.of(&planes, tile.sides(), is_whole))
            .transpose()?;
        let mut sliding = Sliding::new(&planes, &self.corners, self.template.size(), ready);
        let mut doubts = Doubts {
            breaks: None,
            affordable: PRODUCTS_PER_PASS * size.width * size.height / self.template.0.area,
        };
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
                self.finish_row(&planes, &sliding, &variations, &mut doubts, y, scores);
            }
        }
        Ok(planes)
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

    /// Turns each zncc into the method's score, and works out the uncertain ones that are flat or cheap.
    fn finish_row(
        &self,
        planes: &Planes,
        sliding: &Sliding,
        variations: &[f64],
        doubts: &mut Doubts,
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
            let (moments, zncc) = if !score.is_nan()
                || doubts.affordable > 0 && variations[x] > SOUND_SHARE * planes.squares
            {
                let (mut means, norm) =
                    (planes.dc_offsets.map(f64::from), variations[x].max(0.0).sqrt());
                (0..channels).for_each(|channel| {
                    means[channel] += sliding.sums(channel)[x] / template.area as f64
                });
                let mut zncc = f64::from(*score);
                if zncc.is_nan() {
                    doubts.affordable -= 1;
                    let numerator = self.cpu.vectorized(
                        #[inline(always)]
                        || planes.numerator(template.size, &self.weights, means, [x, y]),
                    );
                    zncc = (numerator / norm).clamp(-1.0, 1.0);
                }
                (Moments { means, spread: norm * share }, zncc)
            } else if doubts
                .breaks
                .get_or_insert_with(|| Breaks::new(planes))
                .is_flat([x, y], template.size)
            {
                (Moments { means: planes.pixel([x + first.start, y + first.y]), spread: 0.0 }, 0.0)
            } else {
                continue;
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
