//! Binary searches on the CPU. Several go side by side with no branches, so that their loads wait together.

use std::hint::select_unpredictable;

use crate::runtime::cpu::BLOCK;
use crate::runtime::memory::allocate;
use crate::runtime::threads::OnThreads;
use crate::types::element::Kind;
use crate::types::order::Order;
use crate::{Element, Result};

const WAYS: usize = 16;

pub(super) fn search<K: Element>(
    sorted: &[K],
    queries: &[K],
    order: Order,
    counts_equals: bool,
) -> Result<Vec<usize>> {
    let mut places = allocate(queries.len())?;
    if sorted.is_empty() {
        return Ok(places);
    }
    let is_plain = order.flip == 0 && order.bits == K::WIDTH;
    let is_nan = |key: K| K::KIND == Kind::Float && key.partial_cmp(&key).is_none();
    places.chunks_mut(BLOCK / 8).zip(queries.chunks(BLOCK / 8)).for_each_on_threads(
        |(places, queries)| {
            // A NaN among the keys compares as false, which is right for any query but another NaN.
            match (is_plain && !queries.iter().any(|&query| is_nan(query)), counts_equals) {
                (true, true) => search_by(sorted, queries, places, |key, query| key <= query),
                (true, false) => search_by(sorted, queries, places, |key, query| key < query),
                (false, _) => search_by(sorted, queries, places, |key, query| {
                    (order.rank(key) < order.rank(query))
                        | counts_equals & (order.rank(key) == order.rank(query))
                }),
            }
        },
    );
    Ok(places)
}

fn search_by<K: Element>(
    sorted: &[K],
    queries: &[K],
    places: &mut [usize],
    is_before: impl Fn(K, K) -> bool,
) {
    for (places, queries) in places.chunks_mut(WAYS).zip(queries.chunks(WAYS)) {
        let mut len = sorted.len();
        while len > 0 {
            let step = len.div_ceil(2);
            for (place, &query) in places.iter_mut().zip(queries) {
                *place = select_unpredictable(
                    is_before(sorted[*place + step - 1], query),
                    *place + step,
                    *place,
                );
            }
            len /= 2;
        }
    }
}
