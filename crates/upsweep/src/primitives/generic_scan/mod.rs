//! Reductions and scans by any operator, over segments and by key. One kernel does them all.

#[cfg(feature = "gpu")]
pub(crate) mod chunked;
mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;
#[cfg(feature = "gpu")]
pub(crate) mod keyed;
mod operator;
mod unique;
#[cfg(feature = "_planning")]
pub(crate) mod word_operator;

pub use self::operator::Operator;
use crate::primitives::select::bitmap::Bitmap;
use crate::runtime::blocking::blocking;
use crate::runtime::memory;
use crate::{Device, Element, Error, Item, Result, primitives::segments};

/// Whether an element is part of its own result in a scan.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Prefix {
    /// It is.
    #[default]
    Inclusive,
    /// It is not, so a segment's first result is the identity.
    Exclusive,
}

/// # Any operator, segments and keys
///
/// Each takes an [`Op`](crate::Op) or an [`Operator`]. Segment `i` runs from `offsets[i]` to `offsets[i + 1]`, and
/// may be empty. By key, a segment is a run of equal neighbours, where −0 equals +0 and NaN equals NaN.
///
/// ```
/// use upsweep::{Device, Op, Prefix};
///
/// let (device, sizes) = (Device::auto(), [3, 1, 4, 1, 5]);
/// assert_eq!(device.segmented_reduce(&sizes, &[0, 2, 2, 5], Op::Sum)?, [4, 0, 10]);
/// assert_eq!(device.segmented_scan(&sizes, &[0, 2, 5], Op::Sum, Prefix::Exclusive)?, [0, 3, 0, 4, 5]);
/// assert_eq!(device.reduce_by_key(&[7, 7, 2, 2, 7], &sizes, Op::Max)?, (vec![7, 2, 7], vec![3, 4, 5]));
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// All elements combined in order, or the identity if there are none.
    #[blocking]
    pub async fn reduce_with_async<I: Item, V: Item>(
        &self,
        input: &[I],
        operator: impl Into<Operator<I, V>>,
    ) -> Result<V> {
        Ok(self.scan_segments(input, &[0, input.len()], operator.into(), None).await?[0])
    }

    /// For each element, all before it combined.
    #[blocking]
    pub async fn scan_with_async<I: Item, V: Item>(
        &self,
        input: &[I],
        operator: impl Into<Operator<I, V>>,
        prefix: Prefix,
    ) -> Result<Vec<V>> {
        self.scan_segments(input, &[0, input.len()], operator.into(), Some(prefix)).await
    }

    /// A reduction of each segment.
    #[blocking]
    pub async fn segmented_reduce_async<I: Item, V: Item>(
        &self,
        input: &[I],
        offsets: &[usize],
        operator: impl Into<Operator<I, V>>,
    ) -> Result<Vec<V>> {
        self.scan_segments(input, offsets, operator.into(), None).await
    }

    /// A scan of each segment.
    #[blocking]
    pub async fn segmented_scan_async<I: Item, V: Item>(
        &self,
        input: &[I],
        offsets: &[usize],
        operator: impl Into<Operator<I, V>>,
        prefix: Prefix,
    ) -> Result<Vec<V>> {
        self.scan_segments(input, offsets, operator.into(), Some(prefix)).await
    }

    /// The first key of each run, and a reduction of its elements.
    #[blocking]
    pub async fn reduce_by_key_async<K: Element, I: Item, V: Item>(
        &self,
        keys: &[K],
        input: &[I],
        operator: impl Into<Operator<I, V>>,
    ) -> Result<(Vec<K>, Vec<V>)> {
        self.scan_runs(keys, input, operator.into(), None).await
    }

    /// A scan of the elements of each run of keys.
    #[blocking]
    pub async fn scan_by_key_async<K: Element, I: Item, V: Item>(
        &self,
        keys: &[K],
        input: &[I],
        operator: impl Into<Operator<I, V>>,
        prefix: Prefix,
    ) -> Result<Vec<V>> {
        Ok(self.scan_runs(keys, input, operator.into(), Some(prefix)).await?.1)
    }

    async fn scan_segments<I: Item, V: Item>(
        &self,
        input: &[I],
        offsets: &[usize],
        operator: Operator<I, V>,
        prefix: Option<Prefix>,
    ) -> Result<Vec<V>> {
        operator.check_takes_slices()?;
        segments::check(offsets, input.len())?;
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(crate::runtime::cost::Job::STREAM, input.len()).await? {
            return chunked::by_offsets(gpu, input, offsets, &operator, prefix).await;
        }
        cpu::scan(input, offsets, &operator, prefix)
    }

    /// A scan gives no keys.
    async fn scan_runs<K: Element, I: Item, V: Item>(
        &self,
        keys: &[K],
        input: &[I],
        operator: Operator<I, V>,
        prefix: Option<Prefix>,
    ) -> Result<(Vec<K>, Vec<V>)> {
        operator.check_takes_slices()?;
        Error::check_same_len(("keys", keys.len()), ("input", input.len()))?;
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(crate::runtime::cost::Job::STREAM, input.len()).await? {
            return chunked::by_key(gpu, keys, input, &operator, prefix).await;
        }
        let offsets = self.runs_of(keys)?;
        let firsts = offsets[..if prefix.is_some() { 0 } else { offsets.len() - 1 }]
            .iter()
            .map(|&start| keys[start]);
        Ok((memory::collect(firsts)?, cpu::scan(input, &offsets, &operator, prefix)?))
    }

    /// The offsets of the runs of equal keys.
    fn runs_of<K: Element>(&self, keys: &[K]) -> Result<Vec<usize>> {
        let mut offsets = self.heads_of(keys)?.indices()?;
        memory::extend(&mut offsets, [keys.len()])?;
        Ok(offsets)
    }

    /// Marks the first key of each run.
    fn heads_of<K: Element>(&self, keys: &[K]) -> Result<Bitmap> {
        Bitmap::new(
            self.cpu,
            keys.len(),
            #[inline(always)]
            |start, flags| {
                let skipped = usize::from(start == 0);
                flags[0] = 1;
                let pairs = keys[start + skipped - 1..].iter().zip(&keys[start + skipped..]);
                for (flag, (before, key)) in flags[skipped..].iter_mut().zip(pairs) {
                    *flag = (before.order_key() != key.order_key()).into();
                }
            },
        )
    }
}
