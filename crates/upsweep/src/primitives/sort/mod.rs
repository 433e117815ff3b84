//! Stable radix sort.

#[cfg(feature = "_planning")]
mod buckets;
#[cfg(feature = "gpu")]
pub(crate) mod by_key;
#[cfg(feature = "_planning")]
pub(crate) mod by_key_kernels;
#[cfg(feature = "gpu")]
mod chunked;
pub(crate) mod comparison;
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
mod values;
#[cfg(feature = "_planning")]
mod wide_values;

use self::comparison::RowSorter;
use self::values::Sorting;
use crate::runtime::blocking::blocking;
#[cfg(feature = "gpu")]
use crate::runtime::cost::Job;
use crate::runtime::cpu::filled;
use crate::runtime::memory::allocate;
use crate::types::order::Order;
use crate::{Device, Item, Result, SortKey, SortOptions};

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
    pub fn sort<K: SortKey>(&self, keys: &mut [K]) -> Result<()> {
        self.sort_with(keys, SortOptions::new())
    }

    /// Sorts `keys` in ascending order, and moves `values` with them. Those may be any plain data.
    pub fn sort_pairs<K: SortKey, V: Item>(&self, keys: &mut [K], values: &mut [V]) -> Result<()> {
        self.sort_pairs_with(keys, values, SortOptions::new())
    }

    /// The indices of `keys` in ascending order of the keys.
    pub fn argsort<K: SortKey>(&self, keys: &[K]) -> Result<Vec<usize>> {
        self.argsort_with(keys, SortOptions::new())
    }

    /// [`Device::sort`], with options.
    #[blocking]
    pub async fn sort_with_async<K: SortKey>(
        &self,
        keys: &mut [K],
        options: SortOptions,
    ) -> Result<()> {
        Whole { device: self, options }.keys(keys).await
    }

    /// [`Device::sort_pairs`], with options.
    #[blocking]
    pub async fn sort_pairs_with_async<K: SortKey, V: Item>(
        &self,
        keys: &mut [K],
        values: &mut [V],
        options: SortOptions,
    ) -> Result<()> {
        Whole { device: self, options }.pairs(keys, values).await
    }

    /// [`Device::argsort`], with options.
    #[blocking]
    pub async fn argsort_with_async<K: SortKey>(
        &self,
        keys: &[K],
        options: SortOptions,
    ) -> Result<Vec<usize>> {
        let order = Order::new::<K>(options)?;
        // A radix sort takes narrow keys in two passes or fewer.
        let is_wide = K::WIDTH > 16 && keys.len() as u64 <= RowSorter::MOST_PLACES;
        if is_wide
            && cpu::is_for_vectors::<K>(self.cpu, order, keys.len())
            && self.sorts_pairs_on_cpu(keys.len()).await?
        {
            let mut places = allocate(keys.len())?;
            RowSorter::flipped(self.cpu, order.flip).argsort(
                keys,
                &mut places,
                keys.len().max(1),
                None,
            )?;
            return bytemuck::try_cast_vec(places)
                .or_else(|(_, places)| filled(places.len(), |at| places[at] as usize));
        }
        Whole { device: self, options }.indices(keys).await
    }

    #[cfg_attr(not(feature = "gpu"), expect(unused_variables))]
    async fn sorts_pairs_on_cpu(&self, len: usize) -> Result<bool> {
        #[cfg(feature = "gpu")]
        if self.gpu_for(Job::sort_with_values_of::<u32>(), len).await?.is_some() {
            return Ok(false);
        }
        Ok(true)
    }
}

/// The sort of all keys together.
struct Whole<'a> {
    device: &'a Device,
    options: SortOptions,
}

impl Sorting for Whole<'_> {
    #[cfg_attr(not(feature = "gpu"), expect(unused_mut))]
    async fn run<K: SortKey, V: Item>(&self, mut pairs: Pairs<'_, K, V>) -> Result<()> {
        let (device, order) = (self.device, Order::new::<K>(self.options)?);
        #[cfg(feature = "gpu")]
        if let Some(gpu) = device.gpu_for(Job::sort_with_values_of::<V>(), pairs.len()).await?
            && device.recover(chunked::sort(gpu, pairs.reborrow(), order).await)?.is_some()
        {
            return Ok(());
        }
        cpu::sort(device.cpu, pairs, order)
    }
}

/// Keys and as many values, which may be `()`.
struct Pairs<'a, K, V> {
    keys: &'a mut [K],
    values: &'a mut [V],
}

impl<'a, K: Copy, V: Item> Pairs<'a, K, V> {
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
