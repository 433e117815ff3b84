//! Splits by the top digit, on all threads, until a part fits a core's cache; then sorts each part
//! from its lowest digit up. Parts move back and forth between the input and one spare copy.

use rayon::prelude::*;

use super::order::{DIGIT_BITS, Order, RADIX};
use super::{Pairs, Payload};
use crate::cpu::{BLOCK, Cpu, allocate};
use crate::{Element, Result};

/// Up to this many pairs, moving them one by one beats setting up counters.
const INSERTION_LEN: usize = 40;
/// The most bytes that are sorted from the lowest digit up.
const CACHED_BYTES: usize = 1 << 20;
/// With more digits than this, most are never needed to tell the keys apart.
const MOST_DIGITS: usize = 4;

pub(super) fn sort<K: Element, V: Payload>(cpu: Cpu, pairs: Pairs<K, V>, order: Order) -> Result<()> {
    let (mut keys, mut values) = (allocate(pairs.len())?, allocate(pairs.len())?);
    sort_part(cpu, pairs, Pairs { keys: &mut keys, values: &mut values }, order, false);
    Ok(())
}

/// Sorts `part`, and leaves the result in it or else in `spare`.
fn sort_part<'a, K: Element, V: Payload>(
    cpu: Cpu,
    mut part: Pairs<'a, K, V>,
    mut spare: Pairs<'a, K, V>,
    mut order: Order,
    into_spare: bool,
) {
    let cached = size_of_val(part.keys) + size_of_val(part.values) <= CACHED_BYTES;
    let mut in_spare = false;
    if part.len() <= INSERTION_LEN {
        insertion_sort(&mut part, order);
    } else if cached && part.len() >= RADIX && order.digits().len() <= MOST_DIGITS {
        in_spare = sort_from_lowest_digit(part.reborrow(), spare.reborrow(), order);
    } else {
        order.bits = varying_bits(cpu, part.keys, order);
        if order.bits > 0 {
            return split_by_top_digit(cpu, part, spare, order, into_spare);
        }
    }
    match (in_spare, into_spare) {
        (false, true) => spare.copy_from(&part),
        (true, false) => part.copy_from(&spare),
        _ => {}
    }
}

fn insertion_sort<K: Element, V: Payload>(part: &mut Pairs<K, V>, order: Order) {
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
fn varying_bits<K: Element>(cpu: Cpu, keys: &[K], order: Order) -> u32 {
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
    keys.par_chunks(BLOCK).map(bits_in).max().unwrap_or(0)
}

/// Returns whether the result is in `spare`.
fn sort_from_lowest_digit<'a, K: Element, V: Payload>(
    mut part: Pairs<'a, K, V>,
    mut spare: Pairs<'a, K, V>,
    order: Order,
) -> bool {
    let counts = match order.digits().len() {
        1 => &count_digits::<K, 1>(part.keys, order)[..],
        2 => &count_digits::<K, 2>(part.keys, order)[..],
        3 => &count_digits::<K, 3>(part.keys, order)[..],
        _ => &count_digits::<K, MOST_DIGITS>(part.keys, order)[..],
    };
    let mut in_spare = false;
    for (digit, counts) in order.digits().zip(counts) {
        if !counts.contains(&(part.len() as u32)) {
            scatter(&part, &mut spare, digit, counts);
            (part, spare, in_spare) = (spare, part, !in_spare);
        }
    }
    in_spare
}

fn count_digits<K: Element, const DIGITS: usize>(keys: &[K], order: Order) -> [[u32; RADIX]; DIGITS] {
    let mut counts = [[0; RADIX]; DIGITS];
    for &key in keys {
        let rank = order.rank(key);
        for (place, counts) in (0..).zip(&mut counts) {
            counts[(rank >> (place * DIGIT_BITS)) as usize % RADIX] += 1;
        }
    }
    counts
}

fn scatter<K: Element, V: Payload>(
    from: &Pairs<K, V>,
    to: &mut Pairs<K, V>,
    digit: Order,
    counts: &[u32; RADIX],
) {
    let mut start = 0;
    let mut slots = counts.map(|count| {
        start += count;
        start - count
    });
    let (keys, values) = (&mut to.keys[..from.len()], &mut to.values[..from.len()]);
    for (&key, &value) in from.keys.iter().zip(&*from.values) {
        let slot = &mut slots[digit.rank(key) as usize % RADIX];
        (keys[*slot as usize], values[*slot as usize]) = (key, value);
        *slot += 1;
    }
}

fn split_by_top_digit<'a, K: Element, V: Payload>(
    cpu: Cpu,
    mut part: Pairs<'a, K, V>,
    mut spare: Pairs<'a, K, V>,
    order: Order,
    into_spare: bool,
) {
    let rest = Order { bits: order.bits.saturating_sub(DIGIT_BITS), ..order };
    let digit = order.digit_at(rest.bits);
    let threaded = part.len() > 2 * BLOCK;
    let sizes = if threaded {
        scatter_on_threads(&part, spare.reborrow(), digit)
    } else {
        let [counts] = count_digits(part.keys, digit);
        scatter(&part, &mut spare, digit, &counts);
        counts.map(|count| count as usize)
    };

    let sizes = sizes.into_iter().filter(|&size| size > 0);
    let buckets = sizes.map(|size| (spare.split_off(size), part.split_off(size)));
    let finish = |(bucket, mut other): (Pairs<'a, K, V>, Pairs<'a, K, V>)| match rest.bits {
        0 if into_spare => {}
        0 => other.copy_from(&bucket),
        _ => sort_part(cpu, bucket, other, rest, !into_spare),
    };
    if threaded {
        buckets.collect::<Vec<_>>().into_par_iter().for_each(finish);
    } else {
        buckets.for_each(finish);
    }
}

/// Each block of `from` gets a place of its own in each bucket. Returns the buckets' sizes.
fn scatter_on_threads<K: Element, V: Payload>(
    from: &Pairs<K, V>,
    mut to: Pairs<K, V>,
    digit: Order,
) -> [usize; RADIX] {
    let block = from.len().div_ceil(4 * rayon::current_num_threads()).clamp(BLOCK, 1 << 30);
    let counts: Vec<_> = from.keys.par_chunks(block).map(|keys| count_digits::<K, 1>(keys, digit)).collect();

    let mut places: Vec<_> = counts.iter().map(|_| Vec::with_capacity(RADIX)).collect();
    let sizes = std::array::from_fn(|bucket| {
        let shares = places.iter_mut().zip(&counts).map(|(places, [counts])| {
            let place = to.split_off(counts[bucket] as usize);
            places.push(place.keys.iter_mut().zip(place.values));
            counts[bucket] as usize
        });
        shares.sum()
    });

    let blocks = from.keys.par_chunks(block).zip(from.values.par_chunks(block));
    blocks.zip(places).for_each(|((keys, values), mut places)| {
        let places = &mut places[..RADIX];
        for (&key, &value) in keys.iter().zip(values) {
            if let Some((key_slot, value_slot)) = places[digit.rank(key) as usize % RADIX].next() {
                (*key_slot, *value_slot) = (key, value);
            }
        }
    });
    sizes
}
