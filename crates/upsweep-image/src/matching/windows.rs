//! Sums over the windows of one tile, on the CPU.

use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::allocate;

use super::method::Moments;
use super::template::{Corner, Prepared};
use crate::{Picture, Size};

/// Terms that are added side by side.
pub(super) const LANES: usize = 8;

/// The template's, a channel at a time, with zeros that make each row whole lanes.
pub(super) fn padded_weights(template: &Prepared) -> upsweep::Result<Vec<f32>> {
    let (Size { height, channels, .. }, pitch) =
        (template.size, template.size.width.next_multiple_of(LANES));
    let (picture, mut weights) =
        (Picture::trusted(&template.weights, template.size), allocate(channels * height * pitch)?);
    for (index, line) in weights.chunks_mut(pitch).enumerate() {
        picture.read(index / height, [0, (index % height) as isize], 0.0, line);
    }
    Ok(weights)
}

/// What lies under a tile, a channel at a time, and then `LANES` samples more.
pub(super) struct Planes<'a> {
    pub samples: &'a [f32],
    pub size: Size,
    /// Near each channel's mean.
    pub dc_offsets: [f32; 4],
    /// The sum of the squared distances from those.
    pub squares: f64,
}

impl Planes<'_> {
    #[inline(always)]
    pub fn row(&self, channel: usize, y: usize) -> &[f32] {
        &self.samples[(channel * self.size.height + y) * self.size.width..][..self.size.width]
    }

    pub fn pixel(&self, [x, y]: [usize; 2]) -> [f64; 4] {
        std::array::from_fn(|channel| {
            if channel < self.size.channels { self.row(channel, y)[x].into() } else { 0.0 }
        })
    }

    /// The numerator of one window, less its own means. `weights` are [`padded_weights`].
    #[inline(always)]
    pub fn numerator(
        &self,
        template: Size,
        weights: &[f32],
        means: [f64; 4],
        [x, y]: [usize; 2],
    ) -> f64 {
        let (pitch, mut totals) = (template.width.next_multiple_of(LANES), [0.0; LANES]);
        for (channel, weights) in weights.chunks(pitch * template.height).enumerate() {
            let (mean, first) =
                (means[channel] as f32, (channel * self.size.height + y) * self.size.width + x);
            for (row, weights) in weights.chunks_exact(pitch).enumerate() {
                let (samples, mut sums) =
                    (&self.samples[first + row * self.size.width..][..pitch], [0.0; LANES]);
                for (samples, weights) in
                    samples.as_chunks::<LANES>().0.iter().zip(weights.as_chunks::<LANES>().0)
                {
                    sums = std::array::from_fn(|lane| {
                        sums[lane] + (samples[lane] - mean) * weights[lane]
                    });
                }
                totals = std::array::from_fn(|lane| totals[lane] + sums[lane]);
            }
        }
        totals.into_iter().map(f64::from).sum()
    }

    /// The moments and the zncc of one window, from its samples alone. `runs` are the template's, by row.
    #[inline(always)]
    pub fn exactly(
        &self,
        template: &Prepared,
        weights: &[f32],
        runs: &[Run],
        [x, y]: [usize; 2],
    ) -> (Moments, f64) {
        let (Size { width, height, channels }, area) = (template.size, template.area as f64);
        // No pixel is further from the mean than the window's norm, so little cancels.
        let mut means = self.pixel([x + runs[0].start, y + runs[0].y]);
        let (mut squares, mut products) = (0.0, 0.0);
        for (channel, mean) in means[..channels].iter_mut().enumerate() {
            let [mut own_sums, mut own_squares, mut own_products] = [[0.0; LANES]; 3];
            for run in runs {
                let (samples, last_samples) =
                    self.row(channel, y + run.y)[x + run.start..][..run.len].as_chunks::<LANES>();
                let (weights, last_weights) = weights
                    [(channel * height + run.y) * width.next_multiple_of(LANES) + run.start..]
                    [..run.len]
                    .as_chunks::<LANES>();
                for (samples, weights) in samples.iter().zip(weights) {
                    for lane in 0..LANES {
                        let step = f64::from(samples[lane]) - *mean;
                        own_sums[lane] += step;
                        own_squares[lane] += step * step;
                        own_products[lane] += step * f64::from(weights[lane]);
                    }
                }
                for (&sample, &weight) in last_samples.iter().zip(last_weights) {
                    let step = f64::from(sample) - *mean;
                    own_sums[0] += step;
                    squares += step * step;
                    products += step * f64::from(weight);
                }
            }
            let sum: f64 = own_sums.iter().sum();
            squares += own_squares.iter().sum::<f64>() - sum * sum / area;
            products += own_products.iter().sum::<f64>();
            *mean += sum / area;
        }
        let norm = squares.max(0.0).sqrt();
        let zncc = if norm > 0.0 { (products / norm).clamp(-1.0, 1.0) } else { 0.0 };
        (Moments { means, spread: norm / area.sqrt() }, zncc)
    }
}

/// Neighbouring pixels of a template that count.
pub(super) struct Run {
    pub y: usize,
    pub start: usize,
    pub len: usize,
}

impl Run {
    pub fn all_of(template: &Prepared) -> Vec<Self> {
        let mut runs: Vec<Self> = Vec::new();
        for [x, y] in template.pixels() {
            match runs.last_mut() {
                Some(run) if (run.y, run.start + run.len) == (y, x) => run.len += 1,
                _ => runs.push(Self { y, start: x, len: 1 }),
            }
        }
        runs
    }
}

/// The sums of each channel's samples and of all their squares, less the DC offsets, for a row of windows at a time.
///
/// A sum over a window is the integral, both ways, of what lies at its corners. Integers stay exact.
pub(super) struct Sliding<'a> {
    planes: &'a Planes<'a>,
    corners: &'a [Corner],
    template: Size,
    next_row: usize,
    /// Integrated down only. The squares come first, here and in `sums`.
    steps: Vec<f64>,
    sums: Vec<f64>,
    /// The lines of every row, if transforms have given them.
    ready: Option<Vec<f64>>,
}

impl<'a> Sliding<'a> {
    pub fn new(
        planes: &'a Planes,
        corners: &'a [Corner],
        template: Size,
        ready: Option<Vec<f64>>,
    ) -> Self {
        let zeros = vec![0.0; (1 + template.channels) * planes.size.width];
        Self { planes, corners, template, next_row: 0, steps: zeros.clone(), sums: zeros, ready }
    }

    /// Moves down to the windows of row `y`.
    pub fn move_to(&mut self, cpu: Cpu, y: usize) {
        let width = self.planes.size.width;
        if let Some(ready) = &self.ready {
            let across = width + 1 - self.template.width;
            let lines = ready[y * across * (1 + self.template.channels)..].chunks(across);
            self.sums
                .chunks_mut(width)
                .zip(lines)
                .for_each(|(sums, line)| sums[width - across..].copy_from_slice(line));
            return;
        }
        while self.next_row < y + self.template.height {
            cpu.vectorized(
                #[inline(always)]
                || self.take_row(),
            );
            self.next_row += 1;
        }
        for (sums, steps) in self.sums.chunks_mut(width).zip(self.steps.chunks(width)) {
            running_sums(steps, sums);
        }
    }

    #[inline(always)]
    pub fn squares(&self) -> &[f64] {
        self.line(0)
    }

    #[inline(always)]
    pub fn sums(&self, channel: usize) -> &[f64] {
        self.line(1 + channel)
    }

    #[inline(always)]
    fn line(&self, index: usize) -> &[f64] {
        &self.sums[index * self.planes.size.width..]
            [self.template.width - 1..self.planes.size.width]
    }

    #[inline(always)]
    fn take_row(&mut self) {
        let (squares, sums) = self.steps.split_at_mut(self.planes.size.width);
        for corner in self.corners {
            let Some(y) = (self.next_row + corner.y).checked_sub(self.template.height) else {
                continue;
            };
            let (delay, sign) = (self.template.width - corner.x, f64::from(corner.sign));
            for (channel, sums) in sums.chunks_mut(self.planes.size.width).enumerate() {
                let (dc_offset, samples) =
                    (f64::from(self.planes.dc_offsets[channel]), self.planes.row(channel, y));
                for ((sum, square), &sample) in
                    sums[delay..].iter_mut().zip(&mut squares[delay..]).zip(samples)
                {
                    let step = f64::from(sample) - dc_offset;
                    *sum += sign * step;
                    *square += sign * step * step;
                }
            }
        }
    }
}

/// Four at a time, so that only one addition in four waits for the last.
fn running_sums(steps: &[f64], sums: &mut [f64]) {
    let ((steps, last_steps), (sums, last_sums), mut total) =
        (steps.as_chunks(), sums.as_chunks_mut(), 0.0);
    for (&[a, b, c, d], sums) in steps.iter().zip(sums) {
        *sums = [total + a, total + (a + b), total + (a + b + c), total + (a + b + c + d)];
        total = sums[3];
    }
    for (step, sum) in last_steps.iter().zip(last_sums) {
        total += step;
        *sum = total;
    }
}

/// The integral of the pixels that differ from the one before or above. A rectangle with none is flat.
pub(super) struct Breaks {
    counts: Vec<u32>,
    pitch: usize,
}

impl Breaks {
    pub fn new(planes: &Planes) -> Self {
        let (Size { width, height, channels }, pitch) = (planes.size, planes.size.width + 1);
        let (mut counts, mut differs) = (vec![0; pitch * (height + 1)], vec![false; width]);
        for y in 0..height {
            differs.fill(false);
            for channel in 0..channels {
                let (row, above) =
                    (planes.row(channel, y), planes.row(channel, y.saturating_sub(1)));
                differs[0] |= row[0] != above[0];
                for (((differs, own), left), above) in
                    differs[1..].iter_mut().zip(&row[1..]).zip(row).zip(&above[1..])
                {
                    *differs |= (own != left) | (own != above);
                }
            }
            let ((above, own), mut in_row) = (counts[y * pitch..].split_at_mut(pitch), 0);
            for ((count, above), &differs) in own[1..].iter_mut().zip(&above[1..]).zip(&differs) {
                in_row += u32::from(differs);
                *count = above + in_row;
            }
        }
        Self { counts, pitch }
    }

    pub fn is_flat(&self, [x, y]: [usize; 2], size: Size) -> bool {
        let row = |y: usize| {
            self.counts[y * self.pitch + x + size.width] - self.counts[y * self.pitch + x]
        };
        row(y + size.height) == row(y)
    }
}
