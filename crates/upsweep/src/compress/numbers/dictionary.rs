//! The distinct keys of a block that has few. `dictionary.wesl` is its twin.

use super::bits::Bits;
use super::noise::denoised;

/// The most entries in a dictionary.
pub(crate) const DICTIONARY_LEN: usize = 4096;
const SLOTS: usize = 4 * DICTIONARY_LEN;

#[derive(Clone, Debug)]
pub(super) struct Dictionary<T> {
    /// In rising order, where this encoder wrote them.
    pub entries: Vec<T>,
    /// A hash table with linear probing, which only the encoder has. A slot holds an entry's index plus 1, or 0.
    slots: Vec<u16>,
    /// Whether the encoder listed the keys without their noise.
    pub is_noisy: bool,
}

impl<T: Bits> Dictionary<T> {
    pub fn for_decoding(entries: Vec<T>) -> Self {
        Self { entries, slots: Vec::new(), is_noisy: false }
    }

    /// Gives `None` if there are too many.
    pub fn of_block(keys: &[T], is_noisy: bool) -> Option<Self> {
        let mut dictionary = Self { entries: Vec::new(), slots: vec![0; SLOTS], is_noisy };
        for key in keys.iter().map(|&key| denoised(key, is_noisy)) {
            if let Err(slot) = dictionary.find(key) {
                dictionary.entries.push(key);
                let len = Some(dictionary.entries.len()).filter(|&len| len <= DICTIONARY_LEN)?;
                dictionary.slots[slot] = len as u16;
            }
        }
        dictionary.entries.sort_unstable();
        dictionary.slots.fill(0);
        for (number, &key) in (1..).zip(&dictionary.entries) {
            let (Ok(slot) | Err(slot)) = dictionary.find(key);
            dictionary.slots[slot] = number;
        }
        Some(dictionary)
    }

    /// `key` is one of the block's.
    #[inline(always)]
    pub fn index_of(&self, key: T) -> T {
        T::of(self.find(denoised(key, self.is_noisy)).unwrap_or_default() as u64)
    }

    /// The key's index, or else the empty slot at which the search ended.
    #[inline(always)]
    fn find(&self, key: T) -> Result<usize, usize> {
        let mixed = (key.wide() ^ key.wide() >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut slot = (mixed >> (64 - SLOTS.ilog2())) as usize;
        loop {
            match usize::from(self.slots[slot]).checked_sub(1) {
                Some(index) if self.entries[index] == key => return Ok(index),
                Some(_) => slot = (slot + 1) % SLOTS,
                None => return Err(slot),
            }
        }
    }
}
