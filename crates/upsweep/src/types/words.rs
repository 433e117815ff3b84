//! Elements as the words that kernels work on.
//!
//! An element narrower than a word travels in the word's top bits. Its order, its sign and the wrapping of its sums are
//! then those of the word, and kernels need no narrow variants.

use crate::Item;
use crate::types::element::Ordered;

pub(crate) const fn words_of<T>() -> usize {
    size_of::<T>().div_ceil(4)
}

pub(crate) fn as_words<T: Item>(element: T) -> Vec<u32> {
    let mut words = vec![0; words_of::<T>()];
    bytemuck::cast_slice_mut(&mut words)[4 * words_of::<T>() - size_of::<T>()..]
        .copy_from_slice(bytemuck::bytes_of(&element));
    words
}

pub(crate) fn from_word<T: Ordered>(word: u32) -> T {
    T::from_raw((word >> T::SPARE_BITS).into())
}
