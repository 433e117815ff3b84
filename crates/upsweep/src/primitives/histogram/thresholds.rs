//! Bins' edges in the samples' own type, for a GPU, which has no `f64` to compare them in.

use crate::runtime::memory::collect;
use crate::types::element::Ordered;
use crate::{Element, Result};

/// The lowest `T` of each bin, and the lowest past the last, as far as `T` reaches.
pub fn thresholds<T: Element>(edges: &[f64]) -> Result<Vec<T>> {
    let keys = threshold_keys::<T>(edges).filter(|&key| key <= T::Bits::HIGHEST.into());
    collect(keys.map(T::from_order_key))
}

/// The order keys of [`thresholds`].
pub(super) fn threshold_keys<T: Element>(edges: &[f64]) -> impl Iterator<Item = u64> {
    let bins = edges.len() - 1;
    let starts = edges[..bins].iter().map(|&edge| lowest_key::<T>(|value| value >= edge));
    starts.chain([lowest_key::<T>(|value| value > edges[bins])]).flatten()
}

/// The key of the lowest `T` that passes `is_past`, which all higher ones pass too.
fn lowest_key<T: Element>(is_past: impl Fn(f64) -> bool) -> Option<u64> {
    let [mut low, last] = [T::LOWEST, T::HIGHEST].map(|end| u128::from(end.order_key().into()));
    let mut high = last + 1;
    while low < high {
        let middle = low.midpoint(high);
        if is_past(T::from_order_key(middle as u64).as_f64()) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    // After the highest float come the NaNs, and after the highest integer nothing.
    u64::try_from(low).ok()
}
