//! Edges as the GPU compares with them: each is the lowest order key that reaches it.

use super::thresholds::threshold_keys;
use crate::Element;
use crate::types::element::{Kind, Ordered};

/// Words before the thresholds. `bins.wesl` says what they are.
pub(super) const HEADER: usize = crate::shaders::histogram::bins::TABLE_HEADER as usize;

/// The words in the table of `bins` bins. One threshold is spare, so that a kernel may read past the last.
pub(super) fn words<T>(bins: usize) -> usize {
    HEADER + (bins + 1) * size_of::<T>().div_ceil(4)
}

pub(super) fn from_edges<T: Element>(edges: &[f64]) -> Vec<u32> {
    if T::WIDTH == 64 {
        return from_edges_in_two_words::<T>(edges);
    }
    let bins = edges.len() - 1;
    let mut table = vec![0; HEADER];
    let highest = nearest_key::<T>(edges[bins], false);
    if highest.is_some() {
        table.extend(edges[..bins].iter().map_while(|&edge| nearest_key::<T>(edge, true)));
    }
    table[0] = (HEADER + bins - table.len()) as u32;
    table[1] = highest.unwrap_or(0);
    table.resize(words::<T>(bins), 0);
    table
}

/// The key of the nearest `T` at or above `edge`, or at or below it, if there is one.
fn nearest_key<T: Element>(edge: f64, above: bool) -> Option<u32> {
    if T::KIND == Kind::Float {
        let nearest = edge as f32;
        let key = nearest.order_key();
        // Neighbouring floats have neighbouring keys.
        return Some(match above {
            true => key + u32::from(f64::from(nearest) < edge),
            false => key - u32::from(f64::from(nearest) > edge),
        });
    }
    let (lowest, highest) = (T::LOWEST.as_f64(), T::HIGHEST.as_f64());
    let whole = if above { edge.ceil().max(lowest) } else { edge.floor().min(highest) };
    (lowest..=highest).contains(&whole).then_some((whole - lowest) as u32)
}

/// As `wide_bin_of` in `bins.wesl` reads it.
fn from_edges_in_two_words<T: Element>(edges: &[f64]) -> Vec<u32> {
    let bins = edges.len() - 1;
    let keys = Vec::from_iter(threshold_keys::<T>(edges));
    let mut table = vec![0; HEADER];
    table[0] = keys.len() as u32;
    table.extend(bytemuck::cast_slice(&keys));
    table.resize(words::<T>(bins), 0);
    table
}
