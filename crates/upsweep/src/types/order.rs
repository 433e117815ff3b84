//! The order of keys, which sorting, merging, searching and top K share.

use std::ops::Range;

use crate::types::element::Ordered;
use crate::{Error, Result};

/// How to sort. The default is ascending, by all bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct SortOptions {
    descending: bool,
    bits: Option<(u32, u32)>,
}

impl SortOptions {
    /// Ascending, by all bits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reverses the order, so NaNs come first. Equal keys still stay in input order.
    pub fn descending(self) -> Self {
        Self { descending: true, ..self }
    }

    /// Compares only these bits of each key, which takes a pass for every eight.
    ///
    /// They are bits of the key's image among the unsigned integers: a signed key has its top bit
    /// flipped, and a float is the top bit alone plus or minus its magnitude's bits. So the top bits
    /// of any type give a coarse sort.
    pub fn bits(self, bits: Range<u32>) -> Self {
        Self { bits: Some((bits.start, bits.end)), ..self }
    }
}

/// Checked [`SortOptions`]: keys go in ascending order of [`Order::rank`].
#[derive(Clone, Copy, Debug)]
pub struct Order {
    /// All ones to descend.
    pub flip: u64,
    pub first_bit: u32,
    pub bits: u32,
}

impl Order {
    pub fn new<K: Ordered>(options: SortOptions) -> Result<Self> {
        let (start, end) = options.bits.unwrap_or((0, K::WIDTH));
        if start >= end || end > K::WIDTH {
            let reason =
                format!("{start}..{end} is not a part of the bits 0..{} of {}", K::WIDTH, K::NAME);
            return Err(Error::invalid("bits", reason));
        }
        let flip = if options.descending { u64::MAX } else { 0 };
        Ok(Self { flip, first_bit: start, bits: end - start })
    }

    #[inline(always)]
    pub fn rank<K: Ordered>(self, key: K) -> u64 {
        let key: u64 = key.order_key().into();
        // In narrow lanes where they will do.
        if K::WIDTH <= 32 {
            return (((key ^ self.flip) as u32 >> self.first_bit) & (u32::MAX >> (32 - self.bits)))
                .into();
        }
        ((key ^ self.flip) >> self.first_bit) & (u64::MAX >> (64 - self.bits))
    }

    /// The order by a digit of at most `width` bits, from bit `shift` of the rank up.
    pub fn digit_at(self, shift: u32, width: u32) -> Self {
        Self { first_bit: self.first_bit + shift, bits: width.min(self.bits - shift), ..self }
    }

    /// The order by each digit of `width` bits, lowest first.
    pub fn digits_of(self, width: u32) -> impl ExactSizeIterator<Item = Self> {
        (0..self.bits).step_by(width as usize).map(move |shift| self.digit_at(shift, width))
    }
}
