//! What a sort of host slices moves with its keys: nothing, values of any type, or indices.

use super::Pairs;
use crate::runtime::cpu::{copy, filled};
use crate::types::element::Bits;
use crate::{Error, Item, Result, SortKey};

/// The sort of all keys together, or that of each segment.
pub(super) trait Sorting {
    /// The values are `()` or an unsigned integer.
    async fn run<K: SortKey, V: Item>(&self, pairs: Pairs<'_, K, V>) -> Result<()>;

    async fn keys<K: SortKey>(&self, keys: &mut [K]) -> Result<()> {
        self.run(Pairs { values: &mut vec![(); keys.len()], keys }).await
    }

    async fn pairs<K: SortKey, V: Item>(&self, keys: &mut [K], values: &mut [V]) -> Result<()> {
        Error::check_same_len(("keys", keys.len()), ("values", values.len()))?;
        // Values are only moved, so one copy of the code serves all types that are laid out as one integer is.
        if const { is_laid_out_as::<V, u8>() } {
            self.run::<K, u8>(cast(keys, values)).await
        } else if const { is_laid_out_as::<V, u16>() } {
            self.run::<K, u16>(cast(keys, values)).await
        } else if const { is_laid_out_as::<V, u32>() } {
            self.run::<K, u32>(cast(keys, values)).await
        } else if const { is_laid_out_as::<V, u64>() } {
            self.run::<K, u64>(cast(keys, values)).await
        } else {
            // Other values move once, and never go to a GPU.
            let order = self.indices(keys).await?;
            let sorted_keys = filled(order.len(), |at| keys[order[at]])?;
            copy(&filled(order.len(), |at| values[order[at]])?, values);
            copy(&sorted_keys, keys);
            Ok(())
        }
    }

    /// Where in `keys` each key of the result comes from.
    async fn indices<K: SortKey>(&self, keys: &[K]) -> Result<Vec<usize>> {
        if u32::try_from(keys.len()).is_ok() {
            self.indices_as::<K, u32>(keys).await
        } else {
            self.indices_as::<K, u64>(keys).await
        }
    }

    async fn indices_as<K: SortKey, Index: Bits>(&self, keys: &[K]) -> Result<Vec<usize>> {
        let mut sorted = filled(keys.len(), |index| keys[index])?;
        let mut indices = filled(keys.len(), |index| Index::from_low_bits(index as u64))?;
        self.run(Pairs { keys: &mut sorted, values: &mut indices }).await?;
        drop(sorted);
        filled(keys.len(), |index| indices[index].into() as usize)
    }
}

const fn is_laid_out_as<V, Integer>() -> bool {
    size_of::<V>() == size_of::<Integer>() && align_of::<V>() >= align_of::<Integer>()
}

fn cast<'a, K, V: Item>(keys: &'a mut [K], values: &'a mut [impl Item]) -> Pairs<'a, K, V> {
    Pairs { keys, values: bytemuck::cast_slice_mut(values) }
}
