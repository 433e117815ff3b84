use std::ops::Bound::{self, Excluded, Included, Unbounded};
use std::ops::RangeBounds;

use super::Bitmap;
use crate::runtime::cpu::Cpu;
use crate::types::element::{Bits, Kind, Ordered};
use crate::{Integer, Result, SortKey};

/// A test of one element, which runs on any device. Comparisons are Rust's own: −0 equals +0, and
/// NaN passes only `not_equal`. `!` gives the opposite test.
///
/// ```
/// use upsweep::{Device, Predicate};
///
/// let outside = !Predicate::within(0.0..1.0);
/// assert_eq!(Device::auto().select_indices_if(&[0.5, 1.0, f32::NAN], outside)?, [1, 2]);
/// # Ok::<(), upsweep::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Predicate<T: SortKey> {
    // Every test is `order_key(element & mask) - low <= span`, or its opposite. So one kernel runs
    // them all, and a threshold can change from frame to frame.
    pub(super) mask: T::Bits,
    pub(super) low: T::Bits,
    pub(super) span: T::Bits,
    pub(super) inverted: bool,
}

impl<T: SortKey> Predicate<T> {
    /// Passes the elements in `range`.
    pub fn within(range: impl RangeBounds<T>) -> Self {
        let key = |bound: Bound<&T>, outermost: T, inwards: i128| {
            let (value, step) = match bound {
                Included(&value) => (value, 0),
                Excluded(&value) => (value, inwards),
                Unbounded => (outermost, 0),
            };
            // Only NaN cannot be compared with itself.
            value.partial_cmp(&value).map(|_| i128::from(value.order_key().into()) + step)
        };
        let all = T::Bits::HIGHEST;
        match (key(range.start_bound(), T::LOWEST, 1), key(range.end_bound(), T::HIGHEST, -1)) {
            (Some(low), Some(high)) if low <= high => {
                let [low, span] = [low, high - low].map(|key| T::Bits::from_low_bits(key as u64));
                Self { mask: all, low, span, inverted: false }
            }
            _ => Self { mask: all, low: T::Bits::LOWEST, span: all, inverted: true },
        }
    }

    /// Passes the elements `< bound`.
    pub fn less(bound: T) -> Self {
        Self::within(..bound)
    }

    /// Passes the elements `<= bound`.
    pub fn less_or_equal(bound: T) -> Self {
        Self::within(..=bound)
    }

    /// Passes the elements `> bound`.
    pub fn greater(bound: T) -> Self {
        Self::within((Excluded(bound), Unbounded))
    }

    /// Passes the elements `>= bound`.
    pub fn greater_or_equal(bound: T) -> Self {
        Self::within(bound..)
    }

    /// Passes the elements `== value`.
    pub fn equal(value: T) -> Self {
        Self::within(value..=value)
    }

    /// Passes the elements `!= value`.
    pub fn not_equal(value: T) -> Self {
        !Self::equal(value)
    }

    pub(super) fn bitmap(self, cpu: Cpu, input: &[T]) -> Result<Bitmap> {
        Bitmap::new(
            cpu,
            input.len(),
            #[inline(always)]
            |start, flags| {
                for (flag, element) in flags.iter_mut().zip(&input[start..]) {
                    let key = bytemuck::cast::<_, T>(element.raw() & self.mask).order_key();
                    *flag = ((key.minus(self.low) <= self.span) != self.inverted).into();
                }
            },
        )
    }
}

impl<T: Integer> Predicate<T> {
    /// Passes the elements that have any of these bits set. `any_bits(1)` passes odd numbers.
    pub fn any_bits(bits: T) -> Self {
        Self { mask: bits.raw(), ..Self::not_equal(T::zeroed()) }
    }

    /// Passes the elements that have all of these bits set.
    pub fn all_bits(bits: T) -> Self {
        Self { mask: bits.raw(), ..Self::equal(bits) }
    }
}

impl<T: SortKey> std::ops::Not for Predicate<T> {
    type Output = Self;

    fn not(self) -> Self {
        Self { inverted: !self.inverted, ..self }
    }
}

/// A [`Predicate`] as a GPU takes it, on elements in the top bits of their words.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
pub struct Test {
    pub kind: Kind,
    pub mask: u64,
    pub low: u64,
    pub span: u64,
    pub inverted: bool,
    pub is_wide: bool,
    /// The base-2 logarithm of the elements in a word of the tested buffer.
    pub packing: u32,
}

impl Test {
    pub fn new<K: SortKey>(predicate: Predicate<K>, packed: bool) -> Self {
        let Predicate { mask, low, span, inverted } = predicate;
        let packing = if packed { (32 / K::WIDTH).max(1).ilog2() } else { 0 };
        let [mask, low, span] = [mask, low, span].map(|bits| bits.into() << K::SPARE_BITS);
        // The key of a NaN has ones in the spare bits too.
        let span = span | ((1 << K::SPARE_BITS) - 1);
        Self { kind: K::KIND, mask, low, span, inverted, is_wide: K::WIDTH == 64, packing }
    }
}
