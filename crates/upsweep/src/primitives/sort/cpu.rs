//! Splits by the top digit, on all threads, until a part fits a core's cache; then sorts each part
//! from its lowest digit up. Parts move back and forth between the input and one spare copy.

use super::Pairs;
use super::comparison::RowSorter;
use super::scatter::{WIDEST, scatter};
use crate::Item;
use crate::runtime::cpu::{BLOCK, Cpu};
use crate::runtime::memory::allocate;
use crate::runtime::threads::OnThreads;
use crate::types::order::Order;
use crate::{Result, SortKey};

/// Up to this many pairs, moving them one by one beats setting up counters.
const INSERTION_LEN: usize = 40;
/// The most bytes that are sorted from the lowest digit up.
const CACHED_BYTES: usize = 1 << 20;
/// With more digits than this, most are never needed to tell the keys apart.
const MOST_DIGITS: u32 = 4;

/// Whether whole keys are sorted, and comparing them beats this. With narrow vectors, it does only while they are few.
pub(super) fn is_for_vectors<K: SortKey>(cpu: Cpu, order: Order, len: usize) -> bool {
    order.bits == K::WIDTH && (cpu.vector_bytes() > 16 || len <= 1 << 10)
}

pub(super) fn sort<K: SortKey, V: Item>(cpu: Cpu, pairs: Pairs<K, V>, order: Order) -> Result<()> {
    if const { size_of::<V>() == 0 } && is_for_vectors::<K>(cpu, order, pairs.len()) {
        return RowSorter::flipped(cpu, order.flip).sort(None, pairs.keys, pairs.keys.len(), None);
    }
    let (mut keys, mut values) = (allocate(pairs.len())?, allocate(pairs.len())?);
    sort_part(cpu, pairs, Pairs { keys: &mut keys, values: &mut values }, order, false);
    Ok(())
}

/// Sorts `part`, and leaves the result in it or else in `spare`.
fn sort_part<'a, K: SortKey, V: Item>(
    cpu: Cpu,
    mut part: Pairs<'a, K, V>,
    mut spare: Pairs<'a, K, V>,
    mut order: Order,
    into_spare: bool,
) {
    let mut in_spare = false;
    if part.len() <= INSERTION_LEN {
        insertion_sort(&mut part, order);
    } else if let bits @ 1.. = varying_bits(cpu, part.keys, order) {
        order.bits = bits;
        let cached = size_of_val(part.keys) + size_of_val(part.values) <= CACHED_BYTES;
        if !cached || bits > MOST_DIGITS * WIDEST || part.len() < 1 << WIDEST {
            return split_by_top_digit(cpu, part, spare, order, into_spare);
        }
        for digit in order.digits_of(WIDEST) {
            let (from, to) = if in_spare { (&spare, &mut part) } else { (&part, &mut spare) };
            in_spare ^= scatter(cpu, from, to, digit).is_some();
        }
    }
    match (in_spare, into_spare) {
        (false, true) => spare.copy_from(&part),
        (true, false) => part.copy_from(&spare),
        _ => {}
    }
}

fn insertion_sort<K: SortKey, V: Item>(part: &mut Pairs<K, V>, order: Order) {
    for next in 1..part.len() {
        let (key, value) = (part.keys[next], part.values[next]);
        let mut slot = next;
        while slot > 0 && order.rank(part.keys[slot - 1]) > order.rank(key) {
            (part.keys[slot], part.values[slot]) = (part.keys[slot - 1], part.values[slot - 1]);
            slot -= 1;
        }
        (part.keys[slot], part.values[slot]) = (key, value);
    }
}

/// The bits of the rank up to the highest in which any two keys differ.
fn varying_bits<K: SortKey>(cpu: Cpu, keys: &[K], order: Order) -> u32 {
    let first = order.rank(keys[0]);
    let bits_in = |block: &[K]| {
        let differences = cpu.vectorized(
            #[inline(always)]
            || block.iter().fold(0, |differences, &key| differences | (order.rank(key) ^ first)),
        );
        u64::BITS - differences.leading_zeros()
    };
    // A few keys usually settle it.
    if bits_in(&keys[..INSERTION_LEN]) == order.bits {
        return order.bits;
    }
    keys.chunks(BLOCK).map_on_threads(bits_in).into_iter().max().unwrap_or(0)
}

fn split_by_top_digit<'a, K: SortKey, V: Item>(
    cpu: Cpu,
    mut part: Pairs<'a, K, V>,
    mut spare: Pairs<'a, K, V>,
    order: Order,
    into_spare: bool,
) {
    let rest = Order { bits: order.bits.saturating_sub(WIDEST), ..order };
    let threaded = part.len() > 2 * BLOCK;
    let sizes = scatter(cpu, &part, &mut spare, order.digit_at(rest.bits, WIDEST));
    let sizes = sizes.expect("the keys differ in their top bit");

    let sizes = sizes.into_iter().filter(|&size| size > 0);
    let buckets = sizes.map(|size| (spare.split_off(size), part.split_off(size)));
    let finish = |(bucket, mut other): (Pairs<'a, K, V>, Pairs<'a, K, V>)| match rest.bits {
        0 if into_spare => {}
        0 => other.copy_from(&bucket),
        _ => sort_part(cpu, bucket, other, rest, !into_spare),
    };
    if threaded {
        buckets.for_each_on_threads(finish);
    } else {
        buckets.for_each(finish);
    }
}
