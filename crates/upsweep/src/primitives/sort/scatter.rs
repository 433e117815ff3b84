//! One stable counting pass on the CPU. For counting, and for placing floats, digits are worked out a
//! batch at a time with vectors, which leaves the scalar loops only loads and stores.

use super::Pairs;
use crate::Item;
use crate::SortKey;
use crate::runtime::cpu::{BLOCK, Cpu, prefetch_next_line};
use crate::runtime::threads::{OnThreads, thread_count};
use crate::types::element::Kind;
use crate::types::order::Order;

/// The widest digit. With 11 bits there are fewer passes, but their writes miss the first cache.
pub(super) const WIDEST: u32 = 8;
const BUCKETS: usize = 1 << WIDEST;
const BATCH: usize = 512;

type Counts = [usize; BUCKETS];

/// Moves `from` into `to` in the order of `digit`, and returns the buckets' sizes. If all keys have
/// the same digit, it moves nothing.
pub(super) fn scatter<K: SortKey, V: Item>(
    cpu: Cpu,
    from: &Pairs<K, V>,
    to: &mut Pairs<K, V>,
    digit: Order,
) -> Option<Counts> {
    let (keys, values) = (&mut to.keys[..from.len()], &mut to.values[..from.len()]);
    let target = Target { keys: keys.as_mut_ptr(), values: values.as_mut_ptr() };
    if from.len() <= 2 * BLOCK {
        let mut slots = [count(cpu, from.keys, digit)];
        let sizes = assign_slots(&mut slots, from.len())?;
        // SAFETY: the slots come from counting these keys, and the target is as long as they are.
        unsafe { target.fill(cpu, from.keys, from.values, digit, &mut slots[0]) };
        return Some(sizes);
    }
    // The upper bound lets a cancelled call end soon.
    let block = from.len().div_ceil(4 * thread_count()).clamp(BLOCK, 1 << 23);
    let mut slots = from.keys.chunks(block).map_on_threads(|keys| count(cpu, keys, digit));
    let sizes = assign_slots(&mut slots, from.len())?;
    let blocks = from.keys.chunks(block).zip(from.values.chunks(block));
    blocks.zip(slots).for_each_on_threads(|((keys, values), mut slots)| {
        // SAFETY: as above, and each block has a range of its own in each bucket.
        unsafe { target.fill(cpu, keys, values, digit, &mut slots) };
    });
    Some(sizes)
}

fn digits_of<'a, K: SortKey>(
    cpu: Cpu,
    keys: &[K],
    digit: Order,
    buffer: &'a mut [u8; BATCH],
) -> &'a [u8] {
    let digits = &mut buffer[..keys.len()];
    cpu.vectorized(
        #[inline(always)]
        move || {
            for (found, &key) in digits.iter_mut().zip(keys) {
                *found = digit.rank(key) as u8;
            }
            &*digits
        },
    )
}

fn count<K: SortKey>(cpu: Cpu, keys: &[K], digit: Order) -> Counts {
    let (mut counts, mut buffer) = ([0; BUCKETS], [0; BATCH]);
    for keys in keys.chunks(BATCH) {
        for &digit in digits_of(cpu, keys, digit, &mut buffer) {
            counts[usize::from(digit)] += 1;
        }
    }
    counts
}

/// Turns the counts of each block into where its share of each bucket starts. Returns the buckets'
/// sizes, unless one has all `len` keys.
#[inline(always)]
fn assign_slots(blocks: &mut [Counts], len: usize) -> Option<Counts> {
    let mut next = 0;
    let sizes = std::array::from_fn(|bucket| {
        let start = next;
        for counts in &mut *blocks {
            (counts[bucket], next) = (next, next + counts[bucket]);
        }
        next - start
    });
    Some(sizes).filter(|sizes| !sizes.contains(&len))
}

#[derive(Clone, Copy)]
struct Target<K, V> {
    keys: *mut K,
    values: *mut V,
}

// SAFETY: it is written only through `fill`, whose callers keep threads apart.
unsafe impl<K: Send, V: Send> Sync for Target<K, V> {}

impl<K: SortKey, V: Item> Target<K, V> {
    /// # Safety
    ///
    /// From each slot on, the target must have room for the keys with that digit, which nothing else
    /// may touch meanwhile.
    unsafe fn fill(self, cpu: Cpu, keys: &[K], values: &[V], digit: Order, slots: &mut Counts) {
        let mut place = |digit: u8, key, value| {
            let next = &mut slots[usize::from(digit)];
            let slot = std::mem::replace(next, *next + 1);
            // SAFETY: the caller vouches for the slot.
            let (key_slot, value_slot) =
                unsafe { (&mut *self.keys.add(slot), &mut *self.values.add(slot)) };
            prefetch_next_line(key_slot);
            prefetch_next_line(value_slot);
            (*key_slot, *value_slot) = (key, value);
        };
        if K::KIND != Kind::Float {
            // An integer's digit costs less than storing it, with the shifts that come with AVX2.
            return cpu.vectorized(
                #[inline(always)]
                move || {
                    for (&key, &value) in keys.iter().zip(values) {
                        place(digit.rank(key) as u8, key, value);
                    }
                },
            );
        }
        let mut buffer = [0; BATCH];
        for (keys, values) in keys.chunks(BATCH).zip(values.chunks(BATCH)) {
            for ((&digit, &key), &value) in
                digits_of(cpu, keys, digit, &mut buffer).iter().zip(keys).zip(values)
            {
                place(digit, key, value);
            }
        }
    }
}
