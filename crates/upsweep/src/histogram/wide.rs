//! Samples of 64 bits on a GPU: a search finds each one's bin, and those are counted as words.

use super::layout::Layout;
use super::{Bins, Counts, chunked};
use crate::{Device, Element, Gpu, Result, SortOptions};

/// The lowest `T` that passes `is_past`, which all higher ones pass too.
fn lowest<T: Element>(is_past: impl Fn(f64) -> bool) -> Option<T> {
    let [mut low, last] = [T::LOWEST, T::HIGHEST].map(|end| u128::from(end.order_key().into()));
    let mut high = last + 1;
    while low < high {
        let middle = low.midpoint(high);
        if is_past(T::from_order_key(middle as u64).as_f64()) {
            high = middle
        } else {
            low = middle + 1
        }
    }
    // After the highest float comes a NaN, and after the highest integer nothing.
    u64::try_from(low).ok().map(T::from_order_key)
}

pub(super) async fn histogram<T: Element>(
    gpu: &Gpu,
    input: &[T],
    edges: Vec<f64>,
    layout: Layout,
) -> Result<Counts> {
    let bins = edges.len() - 1;
    let starts = edges[..bins].iter().map(|&edge| lowest::<T>(|value| value >= edge));
    let thresholds: Vec<_> =
        starts.chain([lowest(|value| value > edges[bins])]).flatten().collect();
    let places =
        Device::from(gpu.clone()).upper_bound_async(&thresholds, input, SortOptions::new()).await?;
    let places: Vec<_> = places.into_iter().map(|place| place as u32).collect();
    let counted =
        chunked::histogram(gpu, &places, &Bins::even(bins, 0.5, bins as f64 + 0.5), layout).await?;
    Ok(Counts { edges, ..counted })
}
