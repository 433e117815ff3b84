//! From keys to the indices that are predicted and coded, and back. `mapping.wesl` is its twin.
//!
//! A mapping need not hit every key. What it misses by is coded too, as a correction.

use super::bits::{Bits, change_all};
use super::dictionary::Dictionary;
use super::layout::{float_of_key, key_of_float};
use super::scaled::{Fill, Scale};

#[derive(Clone, Debug)]
pub(super) enum Mapping<T> {
    /// The keys `index × step + offset`. With a step of 1, it loses nothing.
    Multiple {
        step: T,
        offset: T,
    },
    /// A float's magnitude without its lowest bits, and then its sign. Floats of both signs then form one cluster.
    Folded {
        shift: u32,
    },
    Dictionary(Dictionary<T>),
    Scaled(Scale, Fill<T>),
}

impl<T: Bits> Mapping<T> {
    /// Whether every correction is sure to be 0.
    pub fn is_exact(&self) -> bool {
        match *self {
            Self::Multiple { step, .. } => step & T::ONE == T::ONE,
            Self::Folded { shift } => shift == 0,
            Self::Dictionary(ref dictionary) => !dictionary.is_noisy,
            Self::Scaled(..) => false,
        }
    }

    /// Replaces keys by their indices.
    #[inline(always)]
    pub fn make_indices(&self, keys: &mut [T]) {
        match *self {
            Self::Multiple { step, offset } if step == T::ONE => {
                change_all(keys, |key| key.minus(offset));
            }
            Self::Multiple { step, offset } => {
                // For a true multiple, this is a division.
                let shift = step.wide().trailing_zeros();
                let inverse = inverse_of_odd(step >> shift);
                change_all(keys, |key| key.minus(offset).signed_shift(shift).times(inverse));
            }
            Self::Folded { shift } => change_all(keys, |key| {
                let bits = float_of_key(key);
                (bits & T::SIGN.minus(T::ONE)) >> shift << 1 | bits >> (T::WIDTH - 1)
            }),
            Self::Dictionary(ref dictionary) => change_all(keys, |key| dictionary.index_of(key)),
            Self::Scaled(scale, fill) if T::WIDTH >= 32 => change_all(
                keys,
                #[inline(always)]
                |key| fill.index_of(scale, key),
            ),
            Self::Scaled(..) => unreachable!("only floats of 32 and 64 bits have a scale"),
        }
    }

    /// Replaces any indices by their keys.
    #[inline(always)]
    pub fn make_keys(&self, indices: &mut [T]) {
        match *self {
            Self::Multiple { step, offset } if step == T::ONE => {
                change_all(indices, |index| index.plus(offset));
            }
            Self::Multiple { step, offset } => {
                change_all(indices, |index| index.times(step).plus(offset));
            }
            Self::Folded { shift } => change_all(indices, |index| {
                key_of_float(index >> 1 << shift | index << (T::WIDTH - 1))
            }),
            Self::Dictionary(Dictionary { ref entries, .. }) => {
                let last = entries.len() as u64 - 1;
                change_all(indices, |index| entries[index.wide().min(last) as usize]);
            }
            // Each copy of the loop has only one of the two operations.
            Self::Scaled(scale, fill) if T::WIDTH == 64 && scale.divides => {
                change_all(
                    indices,
                    #[inline(always)]
                    |index| fill.key_of(Scale { divides: true, ..scale }, index),
                );
            }
            Self::Scaled(scale, fill) if T::WIDTH >= 32 => {
                change_all(
                    indices,
                    #[inline(always)]
                    |index| fill.key_of(Scale { divides: false, ..scale }, index),
                );
            }
            Self::Scaled(..) => unreachable!("only floats of 32 and 64 bits have a scale"),
        }
    }

    /// What must be added to the key of each index to give the true one.
    #[inline(always)]
    pub fn corrections(&self, keys: &[T], indices: &[T]) -> Vec<T> {
        let mut corrections = indices.to_vec();
        self.make_keys(&mut corrections);
        for (correction, &key) in corrections.iter_mut().zip(keys) {
            *correction = key.minus(*correction);
        }
        corrections
    }
}

/// The number whose product with `odd` is 1. Each step of Newton's method doubles the bits that are right.
fn inverse_of_odd<T: Bits>(odd: T) -> T {
    (0..5).fold(odd, |inverse, _| inverse.times(T::of(2).minus(odd.times(inverse))))
}
