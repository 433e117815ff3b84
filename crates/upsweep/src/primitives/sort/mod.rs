//! Stable radix sort.

#[cfg(feature = "gpu")]
mod chunked;
mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;
#[cfg(feature = "gpu")]
mod merge;
#[cfg(feature = "_planning")]
mod onesweep;
mod scatter;
pub(crate) mod segmented;

use crate::runtime::blocking::blocking;
#[cfg(feature = "gpu")]
use crate::runtime::cost::Job;
use crate::runtime::cpu::{copy, filled};
use crate::types::element::Bits;
use crate::types::order::Order;
use crate::{Device, Element, Error, Item, Result, SortOptions};

/// # Sort
///
/// Every sort is stable. −0 equals +0, NaNs go last, and keys come back bit for bit.
///
/// ```
/// use upsweep::{Device, SortOptions};
///
/// let device = Device::auto();
/// let (mut depths, mut ids) = ([0.5_f32, 2.0, 0.5], [10_u32, 11, 12]);
/// assert_eq!(device.argsort(&depths)?, [0, 2, 1]);
///
/// device.sort_pairs_with(&mut depths, &mut ids, SortOptions::new().descending())?;
/// assert_eq!((depths, ids), ([2.0, 0.5, 0.5], [11, 10, 12]));
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// Sorts `keys` in ascending order.
    pub fn sort<K: Element>(&self, keys: &mut [K]) -> Result<()> {
        self.sort_with(keys, SortOptions::new())
    }

    /// Sorts `keys` in ascending order, and moves `values` with them. Those may be any plain data.
    pub fn sort_pairs<K: Element, V: Item>(&self, keys: &mut [K], values: &mut [V]) -> Result<()> {
        self.sort_pairs_with(keys, values, SortOptions::new())
    }

    /// The indices of `keys` in ascending order of the keys.
    pub fn argsort<K: Element>(&self, keys: &[K]) -> Result<Vec<usize>> {
        self.argsort_with(keys, SortOptions::new())
    }

    /// [`Device::sort`], with options.
    #[blocking]
    pub async fn sort_with_async<K: Element>(
        &self,
        keys: &mut [K],
        options: SortOptions,
    ) -> Result<()> {
        self.sort_any(Pairs { values: &mut vec![(); keys.len()], keys }, options).await
    }

    /// [`Device::sort_pairs`], with options.
    #[blocking]
    pub async fn sort_pairs_with_async<K: Element, V: Item>(
        &self,
        keys: &mut [K],
        values: &mut [V],
        options: SortOptions,
    ) -> Result<()> {
        Error::check_same_len(("keys", keys.len()), ("values", values.len()))?;
        // Values are only moved, so one copy of the code serves all types that are laid out as one integer is.
        if const { is_laid_out_as::<V, u8>() } {
            self.sort_any::<K, u8>(Pairs::cast(keys, values), options).await
        } else if const { is_laid_out_as::<V, u16>() } {
            self.sort_any::<K, u16>(Pairs::cast(keys, values), options).await
        } else if const { is_laid_out_as::<V, u32>() } {
            self.sort_any::<K, u32>(Pairs::cast(keys, values), options).await
        } else if const { is_laid_out_as::<V, u64>() } {
            self.sort_any::<K, u64>(Pairs::cast(keys, values), options).await
        } else {
            // Other values move once, and never go to a GPU.
            let order = self.argsort_with_async(keys, options).await?;
            let sorted_keys = filled(order.len(), |at| keys[order[at]])?;
            copy(&filled(order.len(), |at| values[order[at]])?, values);
            copy(&sorted_keys, keys);
            Ok(())
        }
    }

    #[cfg_attr(not(feature = "gpu"), expect(unused_mut))]
    async fn sort_any<K: Element, V: Item>(
        &self,
        mut pairs: Pairs<'_, K, V>,
        options: SortOptions,
    ) -> Result<()> {
        let order = Order::new::<K>(options)?;
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(Job::sort_with_values_of::<V>(), pairs.len()).await?
            && self.recover(chunked::sort(gpu, pairs.reborrow(), order).await)?.is_some()
        {
            return Ok(());
        }
        cpu::sort(self.cpu, pairs, order)
    }

    /// [`Device::argsort`], with options.
    #[blocking]
    pub async fn argsort_with_async<K: Element>(
        &self,
        keys: &[K],
        options: SortOptions,
    ) -> Result<Vec<usize>> {
        if u32::try_from(keys.len()).is_ok() {
            self.argsort_as::<K, u32>(keys, options).await
        } else {
            self.argsort_as::<K, u64>(keys, options).await
        }
    }

    async fn argsort_as<K: Element, Index: Element + Bits>(
        &self,
        keys: &[K],
        options: SortOptions,
    ) -> Result<Vec<usize>> {
        let mut sorted = filled(keys.len(), |index| keys[index])?;
        let mut indices = filled(keys.len(), |index| Index::from_low_bits(index as u64))?;
        self.sort_any(Pairs { keys: &mut sorted, values: &mut indices }, options).await?;
        drop(sorted);
        filled(keys.len(), |index| indices[index].into() as usize)
    }
}

const fn is_laid_out_as<V, Integer>() -> bool {
    size_of::<V>() == size_of::<Integer>() && align_of::<V>() >= align_of::<Integer>()
}

/// Keys and as many values, which may be `()`.
struct Pairs<'a, K, V> {
    keys: &'a mut [K],
    values: &'a mut [V],
}

impl<'a, K: Copy, V: Item> Pairs<'a, K, V> {
    fn cast(keys: &'a mut [K], values: &'a mut [impl Item]) -> Self {
        Self { keys, values: bytemuck::cast_slice_mut(values) }
    }

    fn len(&self) -> usize {
        self.keys.len()
    }

    /// Takes the first `len` pairs away.
    fn split_off(&mut self, len: usize) -> Self {
        let (keys, values);
        (keys, self.keys) = std::mem::take(&mut self.keys).split_at_mut(len);
        (values, self.values) = std::mem::take(&mut self.values).split_at_mut(len);
        Self { keys, values }
    }

    #[cfg(feature = "gpu")]
    fn reborrow(&mut self) -> Pairs<'_, K, V> {
        Pairs { keys: self.keys, values: self.values }
    }

    fn copy_from(&mut self, other: &Pairs<K, V>) {
        self.keys.copy_from_slice(other.keys);
        self.values.copy_from_slice(other.values);
    }
}
