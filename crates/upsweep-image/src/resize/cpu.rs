//! Resizing on the CPU: fast_image_resize down and then across, or plain means of squares.

use std::borrow::Cow;

use rayon::prelude::*;
use upsweep::Result;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::{allocate, collect};

use super::Filter;
use super::convolve::{Level, both_passes};
use super::geometry::{Alpha, Part};
use crate::Frame;

trait Whole: Level + Ord {
    /// Holds sixteen of them.
    type Sum: Copy + Default + From<Self> + Into<u32> + std::ops::Add<Output = Self::Sum>;

    fn low_bits(value: u32) -> Self;
    /// The samples of `bytes`, each at most `largest`.
    fn read(bytes: &[u8], largest: u16) -> Result<Cow<'_, [Self]>>;
    fn write(bytes: &mut [u8], fill: impl FnOnce(&mut [Self]) -> Result<()>) -> Result<()>;
}

impl Whole for u8 {
    type Sum = u16;

    fn low_bits(value: u32) -> Self {
        value as Self
    }

    fn read(bytes: &[u8], _: u16) -> Result<Cow<'_, [Self]>> {
        Ok(bytes.into())
    }

    fn write(bytes: &mut [u8], fill: impl FnOnce(&mut [Self]) -> Result<()>) -> Result<()> {
        fill(bytes)
    }
}

impl Whole for u16 {
    type Sum = u32;

    fn low_bits(value: u32) -> Self {
        value as Self
    }

    fn read(bytes: &[u8], largest: u16) -> Result<Cow<'_, [Self]>> {
        collect(bytes.as_chunks().0.iter().map(|&pair| Self::from_le_bytes(pair).min(largest)))
            .map(Cow::Owned)
    }

    fn write(bytes: &mut [u8], fill: impl FnOnce(&mut [Self]) -> Result<()>) -> Result<()> {
        let mut samples = allocate(bytes.len() / 2)?;
        fill(&mut samples)?;
        bytes
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(samples)
            .for_each(|(pair, sample)| *pair = sample.to_le_bytes());
        Ok(())
    }
}

pub(super) fn resize(cpu: Cpu, part: &Part, from: &Frame<&[u8]>, to: &mut Frame) -> Result<()> {
    let to = &mut to.bytes_mut()[part.bytes_of(&part.to, 0..part.to.height)];
    match part.sample_len() {
        1 => u8::write(to, |to| resize_part(cpu, part, from, to)),
        _ => u16::write(to, |to| resize_part(cpu, part, from, to)),
    }
}

fn resize_part<T: Whole>(cpu: Cpu, part: &Part, frame: &Frame<&[u8]>, to: &mut [T]) -> Result<()> {
    let read =
        |plane| T::read(&frame.bytes()[part.bytes_of(plane, 0..plane.height)], part.largest());
    let (from, step, largest) =
        (read(&part.from)?, part.from.step, T::low_bits(part.largest().into()));
    let apart =
        if let Alpha::Apart(plane, _) = &part.alpha { read(plane)? } else { Cow::default() };
    let is_opaque = match part.alpha {
        Alpha::Own => from.chunks_exact(step).all(|pixel| pixel[step - 1] == largest),
        _ => apart.iter().all(|&alpha| alpha == largest),
    };
    match (part.box_side(), step) {
        _ if part.filter == Filter::Nearest => pick_nearest(part, &from, to),
        _ if !is_opaque => return weighted(part, &from, &apart, to),
        (Some(side), 1) => average::<T, 1>(cpu, part, side, &from, to),
        (Some(side), 2) => average::<T, 2>(cpu, part, side, &from, to),
        (Some(side), 3) => average::<T, 3>(cpu, part, side, &from, to),
        (Some(side), _) => average::<T, 4>(cpu, part, side, &from, to),
        (None, _) => {
            let clamp = |samples: &mut [T]| {
                samples.iter_mut().for_each(|sample| *sample = largest.min(*sample))
            };
            both_passes(part, step, &from, clamp, to)?;
            clamp(to);
        }
    }
    Ok(())
}

fn pick_nearest<T: Whole>(part: &Part, from: &[T], to: &mut [T]) {
    let ([across, down], step) = (part.axes, part.from.step);
    let columns: Vec<_> =
        (0..across.to * step).map(|at| across.nearest(at / step) * step + at % step).collect();
    to.par_chunks_mut(columns.len()).enumerate().for_each(|(y, row)| {
        let old = &from[down.nearest(y) * across.from * step..];
        row.iter_mut().zip(&columns).for_each(|(sample, &at)| *sample = old[at]);
    });
}

/// Adds up the rows of each square, and then neighbouring pixels once or twice.
fn average<T: Whole, const STEP: usize>(
    cpu: Cpu,
    part: &Part,
    side: usize,
    from: &[T],
    to: &mut [T],
) {
    let (len, log) = (part.to.width * STEP, 2 * side.ilog2());
    let rows = to.par_chunks_mut(len).zip(from.par_chunks(len * side * side)).with_min_len(16);
    let buffers = || (vec![T::Sum::default(); len * side], vec![T::Sum::default(); len * 2]);
    rows.for_each_init(buffers, |(columns, pairs), (means, rows)| {
        cpu.vectorized(
            #[inline(always)]
            || {
                let (first, rest) = rows.split_at(len * side);
                for (sum, &sample) in columns.iter_mut().zip(first) {
                    *sum = T::Sum::from(sample);
                }
                for row in rest.chunks(len * side) {
                    for (sum, &sample) in columns.iter_mut().zip(row) {
                        *sum = *sum + T::Sum::from(sample);
                    }
                }
                if side == 4 {
                    add_pairs::<T, _, STEP>(columns, pairs, |sum| sum);
                }
                let halves = if side == 4 { pairs } else { columns };
                add_pairs::<T, _, STEP>(halves, means, |sum| {
                    T::low_bits((sum.into() + (1 << log) / 2) >> log)
                });
            },
        )
    });
}

#[inline(always)]
fn add_pairs<T: Whole, R, const STEP: usize>(
    sums: &[T::Sum],
    results: &mut [R],
    finish: impl Fn(T::Sum) -> R,
) {
    let pairs = sums.as_chunks::<STEP>().0.as_chunks::<2>().0;
    for (result, [left, right]) in results.as_chunks_mut::<STEP>().0.iter_mut().zip(pairs) {
        for lane in 0..STEP {
            result[lane] = finish(left[lane] + right[lane]);
        }
    }
}

/// Colours times alpha, in floats: 8 bits would leave a faint pixel hardly any colour.
fn weighted<T: Whole>(part: &Part, from: &[T], apart: &[T], to: &mut [T]) -> Result<()> {
    let (width, step, largest) = (part.from.width, part.from.step, f32::from(part.largest()));
    let (lanes, level) = (step.max(2), |sample: T| Into::<f32>::into(sample));
    let mut products = allocate(width * part.from.height * lanes)?;
    products.par_chunks_mut(width * lanes).zip(from.par_chunks(width * step)).enumerate().for_each(
        |(y, (products, row))| {
            checkpoint();
            for (x, (products, pixel)) in
                products.chunks_exact_mut(lanes).zip(row.chunks_exact(step)).enumerate()
            {
                let alpha = match part.alpha {
                    Alpha::Apart(plane, [across, down]) => {
                        let corner = |right: usize, low: usize| {
                            let [x, y] = [
                                (x << across) + right * across as usize,
                                (y << down) + low * down as usize,
                            ];
                            level(
                                apart[y.min(plane.height - 1) * plane.width
                                    + x.min(plane.width - 1)],
                            )
                        };
                        (corner(0, 0) + corner(1, 0) + corner(0, 1) + corner(1, 1)) / 4.0
                    }
                    _ => level(pixel[step - 1]),
                };
                products
                    .iter_mut()
                    .zip(pixel)
                    .for_each(|(product, &sample): (&mut f32, _)| *product = level(sample) * alpha);
                products[lanes - 1] = alpha;
            }
        },
    );
    // As whole samples are clamped between the passes.
    let clamp = |products: &mut [f32]| {
        for pixel in products.chunks_exact_mut(lanes) {
            let white = pixel[lanes - 1] * largest;
            pixel[..lanes - 1]
                .iter_mut()
                .for_each(|colour| *colour = colour.clamp(white.min(0.0), white.max(0.0)));
        }
    };
    let mut sums = allocate(to.len() / step * lanes)?;
    both_passes(part, lanes, &products, clamp, &mut sums)?;
    to.par_chunks_exact_mut(step).zip(sums.par_chunks_exact(lanes)).for_each(|(pixel, sums)| {
        let alpha = sums[lanes - 1];
        for (lane, (sample, sum)) in pixel.iter_mut().zip(sums).enumerate() {
            let value = if lane + 1 == lanes {
                alpha
            } else {
                part.neutral + (sum - part.neutral * alpha) / alpha.max(0.5)
            };
            *sample = T::low_bits((value.clamp(0.0, largest) + 0.5) as u32);
        }
    });
    Ok(())
}
