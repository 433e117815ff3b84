//! The element types, and the one ordering that every primitive compares them by.

use std::fmt::{Debug, Display};
use std::ops::{Add, BitAnd, BitOr, BitXor, Not};

use bytemuck::Pod;
use fearless_simd::{Simd, SimdBase};
use half::{bf16, f16};

/// A number that the primitives work on: `u8` to `u64`, `i8` to `i64`, `f32` or `f64`.
///
/// A GPU takes the 64-bit types as two words, and needs its own f64 only to sum those. This trait is sealed.
pub trait Element: Scalar {
    /// What a widening sum gives: 64 bits, or 128 for the 64-bit integers.
    type Sum: Copy
        + Default
        + Debug
        + Display
        + PartialOrd
        + Send
        + Sync
        + From<Self>
        + Add<Output = Self::Sum>
        + Widened<Self>;
}

/// The integer [`Element`] types.
pub trait Integer: Element {}

/// The [`Element`] types of 32 and 64 bits.
pub trait Word: Element {}

impl Word for u64 {}
impl Word for i64 {}
impl Word for f64 {}

/// A number that plans compute with: a [`Word`], an [`f16`](struct@f16) or a [`bf16`].
///
/// Two 16-bit floats share a word of a buffer, and the device needs no feature for them. A plan gives what it would for
/// the same numbers as `f32`, rounded once. This trait is sealed.
pub trait Number: SortKey {}

impl<T: Word> Number for T {}
impl Number for f16 {}
impl Number for bf16 {}

/// The [`Element`] types of 32 bits or fewer.
pub trait Sample: Element {
    /// The 32-bit type of the same kind.
    type Word: Word;
}

/// A number that can be compared: an [`Element`], an [`f16`](struct@f16) or a [`bf16`]. Sorts and top K take it as a key,
/// a [`Predicate`](crate::Predicate) tests it, and a histogram's plan counts it.
///
/// The plans of sorts and top K take those of 16 bits and more. Two 16-bit keys share a word of a buffer, and the
/// device needs no feature for them. This trait is sealed.
pub trait SortKey: Ordered {}

impl<T: Ordered> SortKey for T {}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
}

/// What the crate needs to put numbers in order. Users cannot name it, which seals [`SortKey`].
pub trait Ordered: Pod + PartialOrd + Debug + Display + Send + Sync {
    const KIND: Kind;
    const NAME: &'static str;
    const WIDTH: u32 = 8 * size_of::<Self>() as u32;
    /// Kernels hold a narrow element in the top bits of a 32-bit word. This many low bits are left over.
    const SPARE_BITS: u32 = 32_u32.saturating_sub(Self::WIDTH);
    /// Infinite for floats.
    const LOWEST: Self;
    const HIGHEST: Self;
    type Bits: Bits;
    /// The type that it is computed in: `f32` for a 16-bit float, and otherwise itself.
    type Promoted: Element;

    /// An unsigned integer in the same order, in which −0 equals +0 and every NaN is all ones.
    /// `order_key` in `order.wesl` is its twin.
    fn order_key(self) -> Self::Bits;

    #[inline(always)]
    fn raw(self) -> Self::Bits {
        bytemuck::cast(self)
    }

    #[inline(always)]
    fn from_raw(bits: u64) -> Self {
        bytemuck::cast(Self::Bits::from_low_bits(bits))
    }

    /// The number that has this [`Ordered::order_key`].
    #[inline(always)]
    fn from_order_key(key: u64) -> Self {
        let sign = 1 << (Self::WIDTH - 1);
        Self::from_raw(match Self::KIND {
            Kind::Unsigned => key,
            Kind::Float if key < sign => (sign - key) | sign,
            _ => key ^ sign,
        })
    }
}

/// What the crate needs to compute with an element. Users cannot name it, which seals [`Element`].
pub trait Scalar: Ordered<Promoted = Self> {
    type Vector<S: Simd>: SimdBase<S, Element = Self>;

    /// Addition that wraps.
    fn plus(self, other: Self) -> Self;
    fn as_f64(self) -> f64;
}

/// An unsigned integer, standing for any element of its size.
pub trait Bits:
    Scalar
    + Ord
    + Into<u64>
    + Not<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    fn from_low_bits(bits: u64) -> Self;
    /// Subtraction that wraps.
    fn minus(self, other: Self) -> Self;
}

/// The type of a widening sum of `T`.
pub trait Widened<T> {
    /// Wraps an integer, or rounds a float.
    fn narrow(self) -> T;
    /// From the bits that a GPU gives: an integer, or for floats an `f64`.
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    fn from_gpu(bits: u128) -> Self;
}

macro_rules! element {
    ($type:ident, $vector:ident, $plus:path, $sum:ident, $from_gpu:expr) => {
        impl Scalar for $type {
            type Vector<S: Simd> = S::$vector;
            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }
            #[inline(always)]
            fn as_f64(self) -> f64 {
                self as f64
            }
        }

        impl Element for $type {
            type Sum = $sum;
        }

        impl Widened<$type> for $sum {
            fn narrow(self) -> $type {
                self as $type
            }
            fn from_gpu(bits: u128) -> Self {
                $from_gpu(bits)
            }
        }
    };
}

macro_rules! integers {
    ($($type:ident: $kind:ident, $bits:ident, $vector:ident, $sum:ident;)*) => {$(
        impl Ordered for $type {
            const KIND: Kind = Kind::$kind;
            const NAME: &'static str = stringify!($type);
            const LOWEST: Self = Self::MIN;
            const HIGHEST: Self = Self::MAX;
            type Bits = $bits;
            type Promoted = Self;
            #[inline(always)]
            fn order_key(self) -> $bits {
                (self ^ Self::MIN) as $bits
            }
        }

        element!($type, $vector, Self::wrapping_add, $sum, |bits| bits as $sum);

        impl Integer for $type {}
    )*};
}

macro_rules! floats {
    ($($type:ident: $bits:ident, $promoted:ident $(, $vector:ident)?;)*) => {$(
        impl Ordered for $type {
            const KIND: Kind = Kind::Float;
            const NAME: &'static str = stringify!($type);
            const LOWEST: Self = Self::NEG_INFINITY;
            const HIGHEST: Self = Self::INFINITY;
            type Bits = $bits;
            type Promoted = $promoted;
            #[inline(always)]
            fn order_key(self) -> $bits {
                let sign = 1 << (Self::WIDTH - 1);
                let magnitude = self.to_bits() & !sign;
                // All ones if negative. Arithmetic, because signs are too random to branch on.
                let negative = (self.to_bits() >> (Self::WIDTH - 1)).wrapping_neg();
                let nan = $bits::from(magnitude > Self::INFINITY.to_bits()).wrapping_neg();
                (magnitude ^ negative).wrapping_sub(negative).wrapping_add(sign) | nan
            }
        }

        $(element!($type, $vector, Add::add, f64, |bits| f64::from_bits(bits as u64));)?
    )*};
}

macro_rules! bits {
    ($($type:ident)*) => {$(
        impl Bits for $type {
            #[inline(always)]
            fn from_low_bits(bits: u64) -> Self {
                bits as Self
            }
            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    )*};
}

integers! {
    u8: Unsigned, u8, u8s, u64;
    u16: Unsigned, u16, u16s, u64;
    u32: Unsigned, u32, u32s, u64;
    u64: Unsigned, u64, u64s, u128;
    i8: Signed, u8, i8s, i64;
    i16: Signed, u16, i16s, i64;
    i32: Signed, u32, i32s, i64;
    i64: Signed, u64, i64s, i128;
}
floats! {
    f16: u16, f32;
    bf16: u16, f32;
    f32: u32, f32, f32s;
    f64: u64, f64, f64s;
}
bits!(u8 u16 u32 u64);

macro_rules! samples {
    ($($word:ident: $($sample:ident)*;)*) => {$(
        impl Word for $word {}
        $(impl Sample for $sample {
            type Word = $word;
        })*
    )*};
}

samples! {
    u32: u8 u16 u32;
    i32: i8 i16 i32;
    f32: f32;
}
