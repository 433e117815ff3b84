//! Floats that are really scaled integers. `scaled.wesl` is its twin.
//!
//! All arithmetic is in `f64`, and rounds after each operation, so a GPU can repeat it in integers. Operands are kept
//! between 2^−64 and 2^64, so that no result is infinite or subnormal, even as an `f32`.

use super::bits::Bits;
use super::layout::{float_of_key, key_of_float};

const SMALLEST: f64 = 1.0 / LARGEST;
const LARGEST: f64 = (1_u128 << 64) as f64;
/// Adding this rounds a number below 2^51 to an integer, and leaves that in the low bits.
const ROUNDER: f64 = (3_u64 << 51) as f64;

/// The floats `index × step + offset`, or if it divides `index / inverse + offset`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scale {
    pub step: f64,
    pub inverse: f64,
    pub offset: f64,
    pub divides: bool,
}

impl Scale {
    pub fn of_step(step: f64, offset: f64) -> Self {
        Self { step, inverse: 1.0 / step, offset, divides: false }
    }

    pub fn of_inverse(inverse: f64, offset: f64, divides: bool) -> Self {
        Self { step: 1.0 / inverse, inverse, offset, divides }
    }

    /// What an index is multiplied or divided by.
    pub fn factor(self) -> f64 {
        if self.divides { self.inverse } else { self.step }
    }

    pub fn is_valid(self) -> bool {
        let in_range = |value| (SMALLEST..LARGEST).contains(&value);
        in_range(self.factor()) && (self.offset.to_bits() == 0 || in_range(self.offset.abs()))
    }

    /// The index of the nearest float on the scale, or 0 if that is too far.
    #[inline(always)]
    pub fn index_of<T: Bits>(self, key: T) -> T {
        let value = value_of(key);
        let steps = (value - self.offset) * self.inverse;
        let index = (steps + ROUNDER).to_bits().wrapping_sub(ROUNDER.to_bits());
        let most = (1_u64 << (T::WIDTH - 1).min(50)) as f64;
        if is_in_range(key) & (steps.abs() < most) { T::of(index) } else { T::ZERO }
    }

    /// An index is signed, and only its low 52 bits count.
    #[inline(always)]
    pub fn key_of<T: Bits>(self, index: T) -> T {
        let steps = if T::WIDTH == 32 {
            f64::from(index.wide() as i32)
        } else {
            f64::from_bits(index.wide() & u64::MAX >> 12 ^ ROUNDER.to_bits()) - ROUNDER
        };
        let value =
            if self.divides { steps / self.inverse } else { steps * self.step } + self.offset;
        let bits = if T::WIDTH == 32 { (value as f32).to_bits().into() } else { value.to_bits() };
        key_of_float(T::of(bits))
    }
}

/// One key that is not on the scale, such as the NaN of missing values. It is given an index among the others, so that
/// the residuals around it stay small, and the indices from there up move aside by one.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fill<T> {
    pub key: T,
    pub index: T,
}

impl<T: Bits> Fill<T> {
    #[inline(always)]
    pub fn index_of(self, scale: Scale, key: T) -> T {
        let index = scale.index_of(key);
        if key == self.key { self.index } else { index.plus(self.moved_by(index)) }
    }

    #[inline(always)]
    pub fn key_of(self, scale: Scale, index: T) -> T {
        let key = scale.key_of(index.minus(self.moved_by(index)));
        if index == self.index { self.key } else { key }
    }

    #[inline(always)]
    fn moved_by(self, index: T) -> T {
        T::of((index ^ T::SIGN >= self.index ^ T::SIGN).into())
    }
}

#[inline(always)]
fn exact_value_of<T: Bits>(key: T) -> f64 {
    let bits = float_of_key(key).wide();
    if T::WIDTH == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// Whether a key's float is neither huge, infinite nor NaN.
#[inline(always)]
pub(super) fn is_in_range<T: Bits>(key: T) -> bool {
    exact_value_of(key).abs() < LARGEST
}

/// A key's float, where a tiny one counts as 0.
#[inline(always)]
pub(super) fn value_of<T: Bits>(key: T) -> f64 {
    let value = exact_value_of(key);
    if value.abs() < SMALLEST { 0.0 } else { value }
}
