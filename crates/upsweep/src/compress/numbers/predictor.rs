//! Prediction by differences, which scans undo. `residuals.wesl` and `strided_scan.wesl` are its twins.

use super::bits::Bits;
use crate::primitives::scan::cpu::sum_in_place;
use crate::runtime::cpu::Cpu;

/// The most differences along a row, and across rows.
pub(crate) const MOST_ORDERS: [u32; 2] = [5, 2];

/// Differences are taken `orders[0]` times from the number `strides[0]` back, and likewise with the second of each.
/// Before the block, all is 0. One difference each way predicts left + above − above left.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Predictor {
    pub orders: [u32; 2],
    pub strides: [usize; 2],
}

impl Predictor {
    fn differences(self) -> impl Iterator<Item = usize> {
        (0..2)
            .flat_map(move |way| std::iter::repeat_n(self.strides[way], self.orders[way] as usize))
    }

    #[inline(always)]
    pub fn residuals<T: Bits>(self, mut numbers: Vec<T>) -> Vec<T> {
        let mut before = Vec::new();
        for stride in self.differences() {
            before.clone_from(&numbers);
            for (number, &neighbour) in numbers.iter_mut().skip(stride).zip(&before) {
                *number = number.minus(neighbour);
            }
        }
        numbers
    }

    /// Replaces residuals by the numbers that they came from.
    #[inline(always)]
    pub fn restore<T: Bits>(self, cpu: Cpu, numbers: &mut [T]) {
        for stride in self.differences() {
            match stride {
                1 => sum_in_place(cpu, numbers),
                2 => scan_interleaved::<T, 2>(numbers),
                3 => scan_interleaved::<T, 3>(numbers),
                4 => scan_interleaved::<T, 4>(numbers),
                _ => scan_rows(numbers, stride),
            }
        }
    }
}

/// The running sums stay in registers.
#[inline(never)]
fn scan_interleaved<T: Bits, const STRIDE: usize>(numbers: &mut [T]) {
    let mut sums = [T::ZERO; STRIDE];
    let mut add = |pixel: &mut [T]| {
        for (number, sum) in pixel.iter_mut().zip(&mut sums) {
            *sum = sum.plus(*number);
            *number = *sum;
        }
    };
    let (pixels, rest) = numbers.as_chunks_mut::<STRIDE>();
    pixels.iter_mut().for_each(|pixel| add(pixel));
    add(rest);
}

#[inline(always)]
fn scan_rows<T: Bits>(numbers: &mut [T], stride: usize) {
    let mut above: &[T] = &[];
    for row in numbers.chunks_mut(stride) {
        for (number, &neighbour) in row.iter_mut().zip(above) {
            *number = number.plus(neighbour);
        }
        above = row;
    }
}
