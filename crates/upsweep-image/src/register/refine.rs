//! Refines a warp to a fraction of a pixel, and says how well the pictures then agree.
//!
//! At each level of the pyramids this is the inverse compositional form of Lucas and Kanade's method (Baker and
//! Matthews, 2004), with weights that let pixels which disagree drop out. Only the reference's gradients enter, so
//! interpolating the other picture's noise does not pull the result towards half a pixel. Each level also estimates its
//! own error. Their results are then averaged by those, so a noisy picture is judged by the octaves that show its scene.

use rustfft::num_complex::Complex64 as Point;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;

use super::Model;
use super::plane::Plane;
use super::warp::{Warp, centre_of};

const MOST_STEPS: usize = 20;
/// Of a larger level, only some rows are looked at.
const MOST_PIXELS: usize = 1 << 20;
/// Neighbouring details are alike, so this many pixels hold as much as one independent measurement.
const PIXELS_PER_SAMPLE: f64 = 6.0;
/// The best of all warps of unrelated details correlates by about this, over the root of the pixels that they share.
const CHANCE: f64 = 12.0;
/// A coarser level is not worth its time once the variance is below this, in square pixels.
const GOOD_ENOUGH: f64 = 0.005 * 0.005;
/// Above this variance, the details are not enough.
const TOO_NOISY: f64 = 0.07 * 0.07;
/// Pixels that are summed side by side.
const LANES: usize = 16;

/// What one level made of a warp.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    /// Between the whole pictures.
    pub warp: Warp,
    /// Of the shift, in square pixels of the whole pictures.
    variance: f64,
    correlation: f64,
    pixels: f64,
}

impl Fit {
    /// How many times the correlation exceeds what one pixel's worth of chance gives.
    pub fn significance(self) -> f64 {
        self.correlation * self.pixels.sqrt()
    }

    /// The part of the correlation that chance does not explain.
    fn score(self) -> f64 {
        let by_chance = CHANCE / self.pixels.sqrt();
        if by_chance < 1.0 {
            ((self.correlation - by_chance) / (1.0 - by_chance)).clamp(0.0, 1.0)
        } else {
            0.0
        }
    }

    fn shows_the_scene(self) -> bool {
        self.significance() > 0.8 * CHANCE
    }
}

/// The details of the two pictures.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub cpu: Cpu,
    pub model: Model,
    pub reference: &'a [Plane],
    pub moving: &'a [Plane],
    /// The levels that those details were taken from.
    pub blurred: [&'a [Plane]; 2],
}

impl Pair<'_> {
    pub fn levels(&self) -> usize {
        self.reference.len().min(self.moving.len())
    }

    /// Refines a warp that was found at `found_at`, and gives it with its score.
    pub fn refine(&self, found_at: usize, warp: Warp) -> (Warp, f64) {
        // Each finer level starts from the best so far.
        let mut fits = vec![self.fit(found_at, warp)];
        for level in (0..found_at).rev() {
            fits.insert(0, self.fit(level, self.average(&fits).0));
        }
        for level in found_at + 1..self.levels() {
            let (warp, variance) = self.average(&fits);
            if variance < GOOD_ENOUGH {
                break;
            }
            fits.push(self.fit(level, warp));
        }
        let (mut warp, variance) = self.average(&fits);
        // A level that has gone its own way says nothing for the result.
        let agreeing = (0..)
            .zip(&fits)
            .filter(|(level, fit)| self.distance(fit.warp, warp) < f64::from(1 << (2 * level)));
        let score = agreeing.map(|(_, fit)| fit.score()).fold(0.0, f64::max);
        if variance > TOO_NOISY && score > 0.0 {
            warp = self.polished(warp, variance);
        }
        (warp, score)
    }

    /// A smooth scene under much noise shows mostly in its slopes, which the details have lost. Uneven light has slopes
    /// too, so these count only where the details are not enough, and only as far as they agree.
    fn polished(&self, warp: Warp, variance: f64) -> Warp {
        let whole = Self { reference: self.blurred[0], moving: self.blurred[1], ..*self };
        let fits = (1..self.levels()).map(|level| whole.fit(level, warp));
        let best = fits.min_by(|a, b| a.variance.total_cmp(&b.variance));
        best.map_or(warp, |fit| self.merged((warp, variance), &fit).0)
    }

    /// The mean square of how far apart two warps take a pixel.
    fn distance(&self, one: Warp, other: Warp) -> f64 {
        let centre = centre_of(self.reference[0].sides);
        (one.apply(centre) - other.apply(centre)).norm_sqr()
            + ((one.linear - other.linear) * centre).norm_sqr() / 3.0
    }

    /// The mean of two estimates, weighted by their variances, unless they disagree by more than those allow.
    fn merged(&self, (warp, variance): (Warp, f64), fit: &Fit) -> (Warp, f64) {
        // A faint correlation has false peaks, so a poor estimate may be off by far more than its variance says.
        let tail = 1.0 + (variance / TOO_NOISY / 4.0).min(20.0);
        if self.distance(fit.warp, warp) > 30.0 * (tail * variance + fit.variance) {
            return (warp, variance);
        }
        let share = variance / (variance + fit.variance);
        let between = |own: Point, other: Point| own + (other - own) * share;
        let mean = Warp {
            linear: between(warp.linear, fit.warp.linear),
            offset: between(warp.offset, fit.warp.offset),
        };
        (mean, variance * (1.0 - share))
    }

    /// The weighted mean of the fits, which come finest first, and its variance. At a coarse level, dust that has not
    /// moved merges with a scene that has. So where levels disagree by more than their errors, the finer one is right.
    fn average(&self, fits: &[Fit]) -> (Warp, f64) {
        let mut telling = fits.iter().filter(|fit| fit.shows_the_scene());
        let first = telling.next().unwrap_or(&fits[fits.len() - 1]);
        telling.fold((first.warp, first.variance), |so_far, fit| self.merged(so_far, fit))
    }

    pub fn fit(&self, level: usize, start: Warp) -> Fit {
        let (factor, reference) = (f64::from(1 << level), &self.reference[level]);
        let centre = centre_of(reference.sides);
        let (mut warp, mut noise, mut bias) = (start.enlarged(1.0 / factor), 1.0, 0.0);
        let mut fit = Fit { warp: start, variance: f64::MAX / 4.0, correlation: 0.0, pixels: 0.0 };
        for turn in 0..MOST_STEPS {
            let sums = self.sums(level, warp, noise, bias);
            let [pixels, own, other, both, slopes, bend, squares, residuals] = sums.totals;
            if slopes == 0.0 || other == 0.0 {
                break;
            }
            // The share of the reference's gradients that the other picture has too. The rest is noise.
            let shared = (0.9 * bend / slopes).max(0.02);
            bias += residuals / pixels;
            noise = (squares / slopes).max(1e-3);
            // The steps seek out whatever chance correlation is near, so a weak one is less than it seems.
            let correlation = both / (own * other).sqrt();
            let real = shared * (1.0 - 0.5 * CHANCE / (correlation.abs() * pixels.sqrt())).max(0.1);
            let variance = 2.0 * PIXELS_PER_SAMPLE * noise / (real * real * slopes);

            let [x, y, angle, scale] = sums.solve(self.model).map(|step| step / shared);
            let (shift, linear) =
                (Point::new(x, y), Point::new(scale, angle) / centre.norm().max(1.0));
            let length = shift.norm() + (linear * centre).norm();
            let damping = (0.7 / length).min(1.0);
            let mut step = 1.0 - linear * damping;
            if self.model == Model::Rigid {
                step /= step.norm();
            }
            warp = Warp {
                linear: warp.linear * step,
                offset: warp.apply(centre - shift * damping - step * centre),
            };
            fit = Fit {
                warp: warp.enlarged(factor),
                variance: variance * factor * factor,
                correlation,
                pixels,
            };
            // A coarse level need only come near. One that shows nothing would wander.
            let is_settled = (residuals / pixels).powi(2) < noise / 16.0
                && length
                    < (0.3 * variance.sqrt() * real / shared).max(if level == 0 {
                        0.01
                    } else {
                        0.03
                    });
            if is_settled || turn >= 2 && !fit.shows_the_scene() {
                break;
            }
        }
        fit
    }

    /// `noise` is the mean square of the residuals so far. The less there is of it, the surer it is that a large one is
    /// an outlier.
    fn sums(&self, level: usize, warp: Warp, noise: f64, bias: f64) -> Sums {
        let (reference, moving) = (&self.reference[level], &self.moving[level]);
        let ([width, height], centre) = (reference.sides, centre_of(reference.sides));
        let padded = width.next_multiple_of(LANES);
        let mut rows = Rows {
            lines: [(); 4].map(|()| vec![f32::NAN; padded + 2]),
            across: Vec::from_iter(
                (0..padded).map(|x| ((x as f64 - centre.re) / centre.norm().max(1.0)) as f32),
            ),
            down: 0.0,
            bias: bias as f32,
            cutoff: (1.0 / ((7.0 + 10.0 * noise) * noise)) as f32,
        };
        let shared = reference.values.len().min(moving.values.len());
        let (mut sums, mut scratch, every) =
            (Sums::default(), Vec::new(), shared.div_ceil(MOST_PIXELS));
        for y in (0..height).step_by(every) {
            checkpoint();
            rows.down = ((y as f64 - centre.im) / centre.norm().max(1.0)) as f32;
            self.cpu.vectorized(
                #[inline(always)]
                || {
                    for (line, down) in rows.lines.iter_mut().zip(-1..=1) {
                        line[1..=width].copy_from_slice(reference.row(y as isize + down));
                    }
                    // A single column is its own neighbour.
                    if width == 1 {
                        super::plane::repeat_ends(&mut rows.lines[1][..3], 1);
                    }
                    warp.resample_row(moving, y, &mut rows.lines[3][1..=width], &mut scratch);
                    match self.model {
                        Model::Shift => rows.add_to::<2>(&mut sums),
                        Model::Rigid | Model::Similarity => rows.add_to::<4>(&mut sums),
                    }
                },
            );
        }
        sums
    }
}

/// The weighted normal equations of a step. Its unknowns are the shift across and down, a turn and a change of scale,
/// of which the last two are in pixels at a corner.
#[derive(Default)]
struct Sums {
    /// The lower triangle.
    matrix: [[f64; 4]; 4],
    right: [f64; 4],
    /// The pixels that count; the squares of each picture's details, and their products; and with weights, the squared
    /// gradients, the products of the two pictures' gradients, and the squared residuals times the squared gradients.
    /// Last come the residuals themselves.
    totals: [f64; 8],
}

impl Sums {
    /// This is Gaussian elimination. A small ridge keeps an unknown at 0 if the pictures say nothing about it.
    fn solve(&self, model: Model) -> [f64; 4] {
        let count = match model {
            Model::Shift => 2,
            Model::Rigid => 3,
            Model::Similarity => 4,
        };
        let mut rows: [[f64; 5]; 4] = std::array::from_fn(|row| {
            std::array::from_fn(|column| match column {
                4 => self.right[row],
                _ if column == row => self.matrix[row][row] + 1e-6 * self.totals[4],
                _ => self.matrix[row.max(column)][row.min(column)],
            })
        });
        for pivot in 0..count {
            let own = rows[pivot].map(|entry| entry / rows[pivot][pivot]);
            rows = rows
                .map(|row| std::array::from_fn(|column| row[column] - row[pivot] * own[column]));
            rows[pivot] = own;
        }
        std::array::from_fn(|unknown| if unknown < count { rows[unknown][4] } else { 0.0 })
    }
}

struct Rows {
    /// Three rows of the reference, and the other picture's under the middle one. Each starts one pixel early.
    lines: [Vec<f32>; 4],
    /// The place of each pixel from the centre, where a corner is at a distance of 1.
    across: Vec<f32>,
    down: f32,
    /// The mean of the residuals, which is taken off them.
    bias: f32,
    /// A residual whose square is 1 over this has a quarter of the weight.
    cutoff: f32,
}

impl Rows {
    #[inline(always)]
    fn add_to<const UNKNOWNS: usize>(&self, sums: &mut Sums) {
        let mut matrix = [[[0.0_f32; LANES]; UNKNOWNS]; UNKNOWNS];
        let (mut right, mut totals) = ([[0.0_f32; LANES]; UNKNOWNS], [[0.0_f32; LANES]; 8]);
        for (start, across) in (0..).step_by(LANES).zip(self.across.as_chunks::<LANES>().0) {
            let part = |line: usize, x: usize| &self.lines[line][start + x..][..LANES];
            let [above, left, own, next, below, other] =
                [part(0, 1), part(1, 0), part(1, 1), part(1, 2), part(2, 1), part(3, 1)];
            for lane in 0..LANES {
                let bend = 4.0 * own[lane] - (above[lane] + below[lane] + left[lane] + next[lane]);
                let counts = !(bend + other[lane]).is_nan();
                let kept = |value: f32| if counts { value } else { 0.0 };
                let (x, y) =
                    (kept(next[lane] - left[lane]) / 2.0, kept(below[lane] - above[lane]) / 2.0);
                let (own, other, slopes) = (kept(own[lane]), kept(other[lane]), x * x + y * y);
                let residual = kept(other - own - self.bias);
                let weight = (1.0 / (1.0 + residual * residual * self.cutoff)).powi(2);
                let change =
                    [x, y, y * across[lane] - x * self.down, x * across[lane] + y * self.down];
                for row in 0..UNKNOWNS {
                    right[row][lane] += weight * change[row] * residual;
                    for column in 0..UNKNOWNS.min(row + 1) {
                        matrix[row][column][lane] += weight * change[row] * change[column];
                    }
                }
                // Summed by parts, the product of the two gradients is that of one picture with the other's Laplacian.
                let weighted = [slopes, kept(bend) * other, slopes * residual * residual];
                let terms = [
                    kept(1.0),
                    own * own,
                    other * other,
                    own * other,
                    weight * weighted[0],
                    weight * weighted[1],
                    weight * weighted[2],
                    residual,
                ];
                for which in 0..8 {
                    totals[which][lane] += terms[which];
                }
            }
        }
        let add = |sums: &mut [f64], parts: &[[f32; LANES]]| {
            sums.iter_mut()
                .zip(parts)
                .for_each(|(sum, lanes)| *sum += f64::from(lanes.iter().sum::<f32>()));
        };
        add(&mut sums.totals, &totals);
        add(&mut sums.right, &right);
        sums.matrix.iter_mut().zip(&matrix).for_each(|(sums, parts)| add(sums, parts));
    }
}
