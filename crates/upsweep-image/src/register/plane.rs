//! Pictures of one channel, in which NaN marks a pixel that does not count, and the filters that registration needs.

use upsweep::Result;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::allocate;

use super::MaskedPicture;
use crate::Intensity;

/// The binomial filter, which is near a Gaussian with a deviation of one pixel.
const BLUR: [f32; 5] = [1.0 / 16.0, 4.0 / 16.0, 6.0 / 16.0, 4.0 / 16.0, 1.0 / 16.0];
/// The least share of the filter's weight that must count, for its result to.
const LEAST_WEIGHT: f32 = 0.3;
/// Details this near to an edge depend on what is beyond it.
const MARGIN: usize = 2;
/// A level of a pyramid has at least this many pixels, unless it is the first.
const FEWEST_PIXELS: usize = 24 * 24;

#[derive(Clone)]
pub(super) struct Plane {
    pub sides: [usize; 2],
    pub values: Vec<f32>,
}

/// A picture at each octave, finest first. Each level has every other pixel of the one before, from the first on.
#[derive(Default)]
pub(super) struct Pyramid {
    pub blurred: Vec<Plane>,
    pub details: Vec<Plane>,
}

/// `value`, or 0 where it does not count.
#[inline(always)]
pub(super) fn or_zero(value: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value }
}

impl Plane {
    /// `fill` is compiled for the CPU's vectors, so it and all that it calls must be inlined.
    pub fn by_rows(
        cpu: Cpu,
        sides: [usize; 2],
        mut fill: impl FnMut(usize, &mut [f32]),
    ) -> Result<Self> {
        let mut values = allocate(sides[0] * sides[1])?;
        for (y, row) in values.chunks_mut(sides[0]).enumerate() {
            checkpoint();
            cpu.vectorized(
                #[inline(always)]
                || fill(y, row),
            );
        }
        Ok(Self { sides, values })
    }

    /// The mean of a picture's channels.
    pub fn grey<T: Intensity>(cpu: Cpu, picture: MaskedPicture<T>) -> Result<Self> {
        let size = picture.size();
        let mut line = vec![0.0; size.width];
        Self::by_rows(
            cpu,
            size.sides(),
            #[inline(always)]
            |y, row| {
                for channel in 0..size.channels {
                    picture.read(channel, y, &mut line);
                    for (sum, sample) in row.iter_mut().zip(&line) {
                        *sum += sample * (1.0 / size.channels as f32);
                    }
                }
            },
        )
    }

    /// Rows outside the picture repeat its edge.
    #[inline(always)]
    pub fn row(&self, y: isize) -> &[f32] {
        &self.values[y.clamp(0, self.sides[1] as isize - 1) as usize * self.sides[0]..]
            [..self.sides[0]]
    }

    /// A few thousand of the values that count, from all over the picture.
    fn sample(&self) -> Vec<f32> {
        let len = self.values.len();
        let places = (0..len.min(4096) as u64).map(|at| (at * 2_654_435_761 % len as u64) as usize);
        places.map(|at| self.values[at]).filter(|value| !value.is_nan()).collect()
    }

    /// Takes off the offset and the gain, so that no square overflows. A pixel that stands far out from all of its
    /// neighbours is a hot or a dead one, and is cut back.
    fn cleaned(&self, cpu: Cpu) -> Result<Self> {
        let offset = median(self.sample());
        let spread = cpu.vectorized(
            #[inline(always)]
            || mean_distance(&self.values, offset),
        );
        let (width, gain) = (self.sides[0], 1.0 / spread.max(1e-35));
        let [mut lows, mut highs, mut own] = [(); 3].map(|()| vec![0.0; width + 2]);
        Self::by_rows(
            cpu,
            self.sides,
            #[inline(always)]
            |y, row| {
                let [above, middle, below] = [-1, 0, 1].map(|down| self.row(y as isize + down));
                for (((low, high), above), below) in
                    lows[1..].iter_mut().zip(&mut highs[1..]).zip(above).zip(below)
                {
                    (*low, *high) = (above.min(*below), above.max(*below));
                }
                own[1..=width].copy_from_slice(middle);
                [&mut lows, &mut highs, &mut own].into_iter().for_each(|line| repeat_ends(line, 1));
                let neighbours = lows.windows(3).zip(highs.windows(3)).zip(own.windows(3));
                for (value, ((lows, highs), own)) in row.iter_mut().zip(neighbours) {
                    let low = lows[0].min(lows[1]).min(lows[2]).min(own[0]).min(own[2]);
                    let high = highs[0].max(highs[1]).max(highs[2]).max(own[0]).max(own[2]);
                    let slack = high - low + 4.0 * spread;
                    let kept = if own[1] > high + slack { high + slack } else { own[1] };
                    *value = (if kept < low - slack { low - slack } else { kept } - offset) * gain;
                }
            },
        )
    }

    /// Blurs what `term` makes of each value.
    fn blurred_terms(&self, cpu: Cpu, term: impl Fn(f32) -> f32) -> Result<Self> {
        let mut line = vec![0.0; self.sides[0] + 4];
        Self::by_rows(
            cpu,
            self.sides,
            #[inline(always)]
            |y, row| {
                line.fill(0.0);
                for (down, weight) in (-2..).zip(BLUR) {
                    for (sum, &value) in line[2..].iter_mut().zip(self.row(y as isize + down)) {
                        *sum += weight * term(value);
                    }
                }
                repeat_ends(&mut line, 2);
                for (value, taps) in row.iter_mut().zip(line.windows(5)) {
                    *value = BLUR[0] * (taps[0] + taps[4])
                        + BLUR[1] * (taps[1] + taps[3])
                        + BLUR[2] * taps[2];
                }
            },
        )
    }

    /// This is normalised convolution, which fills small gaps from around them.
    fn blurred(&self, cpu: Cpu, has_gaps: bool) -> Result<Self> {
        let mut sums = self.blurred_terms(cpu, or_zero)?;
        if has_gaps {
            let weights = self.blurred_terms(cpu, |value| f32::from(!value.is_nan()))?;
            for (sum, weight) in sums.values.iter_mut().zip(weights.values) {
                *sum = if weight < LEAST_WEIGHT { f32::NAN } else { *sum / weight };
            }
        }
        Ok(sums)
    }

    /// The details of a blurred picture: what another blur takes away, divided by the contrast around it. So slopes and
    /// vignetting are gone, and a speck of dust counts by its area and not by its darkness.
    fn details(&self, cpu: Cpu, has_gaps: bool) -> Result<Self> {
        let mut details = self.blurred(cpu, has_gaps)?;
        details
            .values
            .iter_mut()
            .zip(&self.values)
            .for_each(|(detail, value)| *detail = value - *detail);
        // Details that are fainter than usual are mostly noise, and are not raised.
        let usual = 2.0 * median(details.sample().iter().map(|detail| detail.abs()).collect());
        let mean = cpu.vectorized(
            #[inline(always)]
            || mean_distance(&details.values, 0.0),
        );
        let floor = usual.max(0.2 * mean).max(1e-5).powi(2);
        let contrast = details.blurred_terms(cpu, |detail| or_zero(detail * detail))?;
        let [across, down] = self.sides.map(|side| if side > 6 * MARGIN { MARGIN } else { 0 });
        Self::by_rows(
            cpu,
            self.sides,
            #[inline(always)]
            |y, row| {
                let pairs = details.row(y as isize).iter().zip(contrast.row(y as isize));
                for (value, (detail, square)) in row.iter_mut().zip(pairs) {
                    *value = detail / (square + floor).sqrt();
                }
                let margin = if y < down || y + down >= self.sides[1] { row.len() } else { across };
                row[..margin].fill(f32::NAN);
                row[self.sides[0] - margin..].fill(f32::NAN);
            },
        )
    }

    pub fn pyramid(&self, cpu: Cpu) -> Result<Pyramid> {
        let (mut level, mut pyramid) = (self.cleaned(cpu)?, Pyramid::default());
        let has_gaps = self.values.iter().fold(false, |any, value| any | value.is_nan());
        loop {
            let blurred = level.blurred(cpu, has_gaps)?;
            pyramid.details.push(blurred.details(cpu, has_gaps)?);
            let sides = blurred.sides.map(|side| side.div_ceil(2));
            level = Self::by_rows(cpu, sides, |y, row| {
                row.iter_mut()
                    .zip(blurred.row(2 * y as isize).chunks(2))
                    .for_each(|(to, pair)| *to = pair[0]);
            })?;
            pyramid.blurred.push(blurred);
            if sides[0] * sides[1] < FEWEST_PIXELS {
                return Ok(pyramid);
            }
        }
    }
}

/// Fills so many values at each end of a line with the nearest of the others.
#[inline(always)]
pub(super) fn repeat_ends(line: &mut [f32], margin: usize) {
    let (end, first, last) = (line.len() - margin, line[margin], line[line.len() - margin - 1]);
    line[..margin].fill(first);
    line[end..].fill(last);
}

fn median(mut values: Vec<f32>) -> f32 {
    let middle = values.len() / 2;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(middle, f32::total_cmp).1 }
}

#[inline(always)]
fn mean_distance(values: &[f32], from: f32) -> f32 {
    let (chunks, rest) = values.as_chunks::<16>();
    let mut sums = [0.0; 16];
    for chunk in chunks {
        sums =
            std::array::from_fn(|lane| sums[lane] + f64::from(or_zero(chunk[lane] - from).abs()));
    }
    let rest = rest.iter().map(|value| f64::from(or_zero(value - from).abs()));
    (rest.chain(sums).sum::<f64>() / values.len() as f64) as f32
}
