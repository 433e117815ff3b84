//! Seeded inputs, and the plain definitions that several references share.

use std::cmp::Ordering;

use proptest::prelude::*;
use upsweep::{Element, Op};

pub fn hash(seed: u64, index: usize) -> u64 {
    let z = (seed << 32 ^ (index as u64 + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// What the references need of a number, from the standard library alone.
pub trait Number: Element + Default {
    const IS_FLOAT: bool;
    const LEAST: Self;
    const GREATEST: Self;
    /// The values that break things.
    fn awkward() -> Vec<Self>;
    fn cast(number: f64) -> Self;
    fn real(self) -> f64;
    fn add_wrapping(self, other: Self) -> Self;

    fn from_random(bits: u64) -> Self {
        bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<Self>()])
    }

    fn is_not_a_number(self) -> bool {
        self.real().is_nan()
    }
}

macro_rules! numbers {
    ($($type:ident)*, $is_float:literal, $least:ident, $greatest:ident, $add:expr, $awkward:expr) => {$(
        impl Number for $type {
            const IS_FLOAT: bool = $is_float;
            const LEAST: Self = Self::$least;
            const GREATEST: Self = Self::$greatest;
            fn awkward() -> Vec<Self> {
                [Self::MIN, Self::MAX, Self::from_random(u64::MAX), Self::from_random(1)].into_iter().chain($awkward).collect()
            }
            fn cast(number: f64) -> Self {
                number as Self
            }
            fn real(self) -> f64 {
                self as f64
            }
            fn add_wrapping(self, other: Self) -> Self {
                $add(self, other)
            }
        }
    )*};
}

numbers!(u8 i8 u16 i16 u32 i32 u64 i64, false, MIN, MAX, Self::wrapping_add, [0, 2, 100]);
numbers!(f32 f64, true, NEG_INFINITY, INFINITY, |a, b| a + b, [0.0, -0.0, 1.0, -1.0, Self::NAN, Self::INFINITY, Self::NEG_INFINITY]);

#[derive(Clone, Copy, Debug)]
pub enum Pattern {
    AnyBits,
    /// Between −1000 and 1000, as far as the type allows.
    Moderate,
    Awkward,
    /// Zeros of both signs among moderate positive values, and a late NaN.
    Zeros,
    Rising,
    Falling,
    Equal,
    TwoValued,
    /// Runs of very uneven lengths.
    Runs,
}

impl Pattern {
    pub const ALL: [Self; 9] = [
        Self::AnyBits,
        Self::Moderate,
        Self::Awkward,
        Self::Zeros,
        Self::Rising,
        Self::Falling,
        Self::Equal,
        Self::TwoValued,
        Self::Runs,
    ];

    pub fn make<T: Number>(self, len: usize, seed: u64) -> Vec<T> {
        let awkward = T::awkward();
        let pick = |random: u64| awkward[random as usize % awkward.len()];
        let (mut run, mut left) = (0, 0);
        let element = |index| {
            let random = hash(seed, index);
            let unit = (random >> 11) as f64 / (1_u64 << 53) as f64;
            match self {
                Self::AnyBits => T::from_random(random),
                Self::Moderate => T::cast(unit * 2000.0 - 1000.0),
                Self::Awkward => pick(random),
                Self::Zeros if index + 2 == len && seed % 2 == 1 => T::cast(f64::NAN),
                Self::Zeros => T::cast(
                    [0.0, -0.0].get(random as usize % 500).copied().unwrap_or(unit * 99.0 + 1.0),
                ),
                Self::Rising => T::cast(index as f64 - 100.0),
                Self::Falling => T::cast((len - index) as f64 - 100.0),
                Self::Equal => T::from_random(u64::MAX),
                Self::TwoValued => T::cast([3.0, 77.0][random as usize % 2]),
                Self::Runs => {
                    if left == 0 {
                        (run, left) = (random >> 8, 1 + (1.0 / (unit + 1e-4)) as usize);
                    }
                    left -= 1;
                    pick(run)
                }
            }
        };
        (0..len).map(element).collect()
    }
}

/// A pattern, a length and a seed.
pub fn any_input() -> impl Strategy<Value = (Pattern, usize, u64)> {
    (
        prop::sample::select(&Pattern::ALL[..]),
        prop_oneof![0..300_usize, 0..40_000_usize],
        0..1000_u64,
    )
}

/// The order of a sort: by value, with NaNs last.
pub fn compare<T: Number>(a: T, b: T) -> Ordering {
    a.partial_cmp(&b).unwrap_or_else(|| a.is_not_a_number().cmp(&b.is_not_a_number()))
}

/// Whether `later` takes over from `best` in a minimum or maximum.
pub fn beats<T: Number>(op: Op, later: T, best: T) -> bool {
    let better = if op == Op::Min { later < best } else { later > best };
    better || (later.is_not_a_number() && !best.is_not_a_number())
}
