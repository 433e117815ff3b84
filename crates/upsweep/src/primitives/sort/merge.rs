//! Merges chunks that were sorted apart, on all threads.

use super::Pairs;
use crate::Item;
use crate::runtime::memory::allocate;
use crate::types::order::Order;
use crate::{Result, SortKey};

/// Sorts `pairs`, of which each `chunk` are sorted already.
pub(super) fn merge_chunks<K: SortKey, V: Item>(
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
fn merge_halves<'a, K: SortKey, V: Item>(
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

    let (from, to) = if into_spare { (part, spare) } else { (spare, part) };
    crate::primitives::merge::on_cpu(
        from.keys.split_at(half).into(),
        from.values.split_at(half).into(),
        (to.keys, to.values),
        order,
    );
}
