//! The unsigned integers that numbers of each width are handled as. `number.wesl` is its twin.

use std::ops::{Shl, Shr};

use crate::types::element;

/// All of its arithmetic wraps.
pub(super) trait Bits:
    element::Bits + Default + Shl<u32, Output = Self> + Shr<u32, Output = Self>
{
    const ZERO: Self;
    const ONE: Self;
    /// Only the top bit.
    const SIGN: Self;

    fn times(self, other: Self) -> Self;
    /// Shifts right, and repeats the top bit.
    fn signed_shift(self, by: u32) -> Self;
    /// The bits up to the highest that is set.
    fn bit_length(self) -> u32;
    fn swapped(self) -> Self;

    /// The low bits of `wide`.
    #[inline(always)]
    fn of(wide: u64) -> Self {
        Self::from_low_bits(wide)
    }

    #[inline(always)]
    fn wide(self) -> u64 {
        self.into()
    }

    /// Taken as signed: the number itself, or for a negative one its complement.
    #[inline(always)]
    fn magnitude(self) -> Self {
        self ^ self.signed_shift(Self::WIDTH - 1)
    }
}

macro_rules! bits {
    ($($unsigned:ty),*) => {$(
        impl Bits for $unsigned {
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const SIGN: Self = 1 << (Self::BITS - 1);

            #[inline(always)]
            fn times(self, other: Self) -> Self {
                self.wrapping_mul(other)
            }

            #[inline(always)]
            fn signed_shift(self, by: u32) -> Self {
                self.cast_signed().wrapping_shr(by).cast_unsigned()
            }

            #[inline(always)]
            fn bit_length(self) -> u32 {
                Self::BITS - self.leading_zeros()
            }

            #[inline(always)]
            fn swapped(self) -> Self {
                self.swap_bytes()
            }
        }
    )*};
}

bits!(u8, u16, u32, u64);

/// Replaces each number by what `change` makes of it, in a loop that the compiler can vectorise.
#[inline(always)]
pub(super) fn change_all<T: Copy>(numbers: &mut [T], change: impl Fn(T) -> T) {
    for number in numbers {
        *number = change(*number);
    }
}
