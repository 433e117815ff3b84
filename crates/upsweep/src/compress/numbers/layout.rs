//! How an array's numbers lie in its bytes, and the keys that stand for them. `keys.wesl` is its twin.

use super::bits::{Bits, change_all};

const BIG_ENDIAN: u8 = 16;

/// The type of the numbers in an array that is to be compressed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each is named after its type")]
pub enum NumberType {
    #[default]
    U8,
    U16,
    U32,
    U64,
    I8,
    I16,
    I32,
    I64,
    Bf16,
    F16,
    F32,
    F64,
}

impl NumberType {
    /// In the order of their codes in a file.
    pub(crate) const ALL: [Self; 12] = {
        use NumberType::*;
        [U8, U16, U32, U64, I8, I16, I32, I64, Bf16, F16, F32, F64]
    };

    /// The bytes of one number.
    pub const fn size(self) -> usize {
        if matches!(self, Self::Bf16) { 2 } else { 1 << (self as usize % 4) }
    }

    pub(crate) fn is_float(self) -> bool {
        self as u8 >= Self::Bf16 as u8
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Layout {
    pub number_type: NumberType,
    pub big_endian: bool,
    /// The numbers in a pixel.
    pub channels: usize,
    /// The pixels in a row, or 0 if there are no rows.
    pub row: usize,
}

impl Layout {
    pub const fn new(number_type: NumberType) -> Self {
        Self { number_type, big_endian: false, channels: 1, row: 0 }
    }

    /// The code that stands for the type and the byte order in a model.
    pub fn code(self) -> u8 {
        self.number_type as u8 | if self.big_endian { BIG_ENDIAN } else { 0 }
    }

    pub fn of_code(code: u8) -> Option<Self> {
        let &number_type = NumberType::ALL.get(usize::from(code & !BIG_ENDIAN))?;
        Some(Self { big_endian: code & BIG_ENDIAN != 0, ..Self::new(number_type) })
    }

    /// How far back a number's neighbours to the left and above are. A neighbour that no block can hold is at 0.
    pub fn strides(self, block_len: usize) -> [usize; 2] {
        [self.channels, self.row.saturating_mul(self.channels)]
            .map(|stride| if stride < block_len / self.number_type.size() { stride } else { 0 })
    }

    /// Replaces numbers as they are stored by keys: unsigned integers in the same order.
    #[inline(always)]
    pub(super) fn make_keys<T: Bits>(self, numbers: &mut [T]) {
        self.swap_bytes(numbers);
        match self.number_type {
            number_type if number_type.is_float() => change_all(numbers, key_of_float),
            _ => self.flip_signs(numbers),
        }
    }

    /// Undoes [`Layout::make_keys`].
    #[inline(always)]
    pub(super) fn restore_numbers<T: Bits>(self, keys: &mut [T]) {
        match self.number_type {
            number_type if number_type.is_float() => change_all(keys, float_of_key),
            _ => self.flip_signs(keys),
        }
        self.swap_bytes(keys);
    }

    #[inline(always)]
    fn flip_signs<T: Bits>(self, numbers: &mut [T]) {
        if self.number_type as u8 >= NumberType::I8 as u8 {
            change_all(numbers, |number| number ^ T::SIGN);
        }
    }

    #[inline(always)]
    fn swap_bytes<T: Bits>(self, numbers: &mut [T]) {
        if self.big_endian != cfg!(target_endian = "big") {
            change_all(numbers, T::swapped);
        }
    }
}

/// The middle of the range, plus or minus the float's magnitude. A sort's keys complement negative floats, but negating
/// them keeps their trailing zeros. That leaves the key 0 for −0.
#[inline(always)]
pub(super) fn key_of_float<T: Bits>(bits: T) -> T {
    if bits > T::SIGN { T::ZERO.minus(bits) } else { bits ^ T::SIGN }
}

#[inline(always)]
pub(super) fn float_of_key<T: Bits>(key: T) -> T {
    if key.minus(T::ONE) < T::SIGN.minus(T::ONE) { T::ZERO.minus(key) } else { key ^ T::SIGN }
}
