//! Merges chunks that were sorted apart, on all threads.

use super::order::Order;
use super::{Pairs, Payload};
use crate::cpu::{BLOCK, allocate};
use crate::{Element, Result};

/// Sorts `pairs`, of which each `chunk` are sorted already.
pub(super) fn merge_chunks<K: Element, V: Payload>(
    pairs: Pairs<K, V>,
    chunk: usize,
    order: Order,
) -> Result<()> {
    if pairs.len() > chunk {
        let (mut keys, mut values) = (allocate(pairs.len())?, allocate(pairs.len())?);
        merge_halves(pairs, Pairs { keys: &mut keys, values: &mut values }, chunk, order, false);
    }
    Ok(())
}

/// Leaves the result in `part`, or else in `spare`.
fn merge_halves<'a, K: Element, V: Payload>(
    mut part: Pairs<'a, K, V>,
    mut spare: Pairs<'a, K, V>,
    chunk: usize,
    order: Order,
    into_spare: bool,
) {
    if part.len() <= chunk {
        if into_spare {
            spare.copy_from(&part);
        }
        return;
    }
    let half = part.len().div_ceil(chunk) / 2 * chunk;
    let (mut right, mut right_spare) = (part.reborrow(), spare.reborrow());
    let (left, left_spare) = (right.split_off(half), right_spare.split_off(half));
    merge_halves(left, left_spare, chunk, order, !into_spare);
    merge_halves(right, right_spare, chunk, order, !into_spare);

    let (mut from, to) = if into_spare { (part, spare) } else { (spare, part) };
    merge(from.split_off(half), from, to, order);
}

/// Of equal keys, those of `left` go first.
fn merge<K: Element, V: Payload>(
    mut left: Pairs<K, V>,
    mut right: Pairs<K, V>,
    mut to: Pairs<K, V>,
    order: Order,
) {
    if to.len() > BLOCK {
        let (from_left, from_right) = if left.len() >= right.len() {
            let pivot = order.rank(left.keys[left.len() / 2]);
            (left.len() / 2, right.keys.partition_point(|&key| order.rank(key) < pivot))
        } else {
            let pivot = order.rank(right.keys[right.len() / 2]);
            (left.keys.partition_point(|&key| order.rank(key) <= pivot), right.len() / 2)
        };
        let low = (left.split_off(from_left), right.split_off(from_right));
        let low_to = to.split_off(from_left + from_right);
        rayon::join(|| merge(low.0, low.1, low_to, order), || merge(left, right, to, order));
        return;
    }
    let (mut l, mut r) = (0, 0);
    while l < left.len() && r < right.len() {
        let take_right = order.rank(right.keys[r]) < order.rank(left.keys[l]);
        let (side, at) = if take_right { (&right, r) } else { (&left, l) };
        (to.keys[l + r], to.values[l + r]) = (side.keys[at], side.values[at]);
        (l, r) = (l + usize::from(!take_right), r + usize::from(take_right));
    }
    to.split_off(l + r);
    left.split_off(l);
    right.split_off(r);
    to.split_off(left.len()).copy_from(&left);
    to.copy_from(&right);
}
