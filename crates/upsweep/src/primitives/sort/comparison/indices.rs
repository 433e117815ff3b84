//! The order of a row's keys, as their places in it.
//!
//! Each key is packed above its place in one 64-bit word. Those words all differ, so sorting them is stable. A wide key
//! keeps only its top bits there, and a run of words with equal ones is packed again with the rest.

use super::{RowSorter, quicksort};
use crate::runtime::cpu::{BLOCK, split_by};
use crate::runtime::threads::OnThreads;
use crate::types::element::{Bits, Ordered};
use crate::{Result, SortKey};

#[derive(Clone, Copy)]
struct Packing {
    flip: u64,
    /// The lowest rank, which is taken off all.
    least: u64,
    /// The low bits of a rank that have no room.
    dropped: u32,
    place_bits: u32,
}

impl Packing {
    #[inline(always)]
    fn rank<K: Ordered>(self, key: K) -> u64 {
        (key.order_key() ^ K::Bits::from_low_bits(self.flip)).into() - self.least
    }

    #[inline(always)]
    fn place(self, word: u64) -> u64 {
        word & ((1 << self.place_bits) - 1)
    }

    #[inline(always)]
    fn tied(self, one: u64, other: u64) -> bool {
        (one ^ other) >> self.place_bits == 0
    }
}

impl RowSorter {
    /// The longest row of [`RowSorter::argsort`]. Two packings then hold a whole key.
    pub const MOST_PLACES: u64 = 1 << 32;

    /// Writes the places of each row's keys in the order that [`RowSorter::sort`] would give them, with equals in the
    /// order of their places.
    pub fn argsort<K: SortKey>(
        &mut self,
        keys: &[K],
        places: &mut [u64],
        len: usize,
        ranks: Option<&[usize]>,
    ) -> Result<()> {
        let (cpu, packing) = (self.cpu, self.packing(keys, len));
        places.chunks_mut(BLOCK).enumerate().for_each_on_threads(|(at, words)| {
            cpu.vectorized(
                #[inline(always)]
                move || pack(packing, &keys[at * BLOCK..], words, at * BLOCK % len, len),
            )
        });
        let flip = std::mem::take(&mut self.flip);
        let sorted = self.sort(None, places, len, ranks);
        self.flip = flip;
        sorted?;

        if K::WIDTH == 64 && packing.dropped > 0 {
            let is_sorted = ranks.is_none() || len <= quicksort::short_len(cpu, 8);
            for (keys, words) in keys.chunks(len).zip(places.chunks_mut(len)) {
                match ranks.filter(|_| !is_sorted) {
                    Some(ranks) => self.settle_ranks(packing, keys, words, ranks),
                    None if len <= BLOCK => self.settle_runs(packing, keys, words),
                    None => whole_runs(packing, words)
                        .into_iter()
                        .for_each_on_threads(|words| self.settle_runs(packing, keys, words)),
                }
            }
        }
        places.chunks_mut(BLOCK).for_each_on_threads(|words| {
            cpu.vectorized(
                #[inline(always)]
                move || words.iter_mut().for_each(|word| *word = packing.place(*word)),
            )
        });
        Ok(())
    }

    fn packing<K: Ordered>(&self, keys: &[K], len: usize) -> Packing {
        let whole = Packing {
            flip: self.flip,
            least: 0,
            dropped: 0,
            place_bits: len.next_power_of_two().ilog2(),
        };
        if K::WIDTH <= 32 {
            return whole;
        }
        let widened = |[low, high]: [u64; 2], [own_low, own_high]: [u64; 2]| {
            [low.min(own_low), high.max(own_high)]
        };
        let ranges = keys.chunks(BLOCK).map_on_threads(|keys| {
            self.cpu.vectorized(
                #[inline(always)]
                move || {
                    let (mut low, mut high) = (u64::MAX, 0);
                    for &key in keys {
                        (low, high) = (low.min(whole.rank(key)), high.max(whole.rank(key)));
                    }
                    [low, high]
                },
            )
        });
        let [least, most] = ranges.into_iter().reduce(widened).unwrap_or_default();
        Packing {
            least,
            dropped: whole.place_bits.saturating_sub((most - least).leading_zeros()),
            ..whole
        }
    }

    /// Packs a run of tied words again, with the bits that were dropped, and sorts those.
    fn settle<K: Ordered>(
        &self,
        packing: Packing,
        keys: &[K],
        run: &mut [u64],
        ranks: Option<&[usize]>,
    ) {
        let top = run[0] >> packing.place_bits;
        for word in &mut *run {
            let place = packing.place(*word);
            *word = (packing.rank(keys[place as usize]) - (top << packing.dropped))
                << packing.place_bits
                | place;
        }
        if !run.is_sorted() {
            quicksort::sort(self.cpu, run, ranks);
        }
    }

    fn settle_runs<K: Ordered>(&self, packing: Packing, keys: &[K], words: &mut [u64]) {
        let mut start = 0;
        while let Some(skipped) =
            words[start..].windows(2).position(|pair| packing.tied(pair[0], pair[1]))
        {
            let rest = &mut words[start + skipped..];
            let len = rest.iter().take_while(|&&word| packing.tied(word, rest[0])).count();
            self.settle(packing, keys, &mut rest[..len], None);
            start += skipped + len;
        }
    }

    /// The words that tie with the one at a rank lie somewhere between the neighbouring ranks, and are brought beside it.
    fn settle_ranks<K: Ordered>(
        &self,
        packing: Packing,
        keys: &[K],
        words: &mut [u64],
        mut ranks: &[usize],
    ) {
        let mut start = 0;
        while let Some(&first) = ranks.first() {
            let word = words[first];
            let (tied, later) =
                ranks.split_at(ranks.partition_point(|&rank| packing.tied(words[rank], word)));
            let (last, end) =
                (tied[tied.len() - 1], later.first().map_or(words.len(), |&rank| rank));
            let ties_in = |words: &[u64]| {
                self.cpu.vectorized(
                    #[inline(always)]
                    move || {
                        words
                            .iter()
                            .map(|&other| usize::from(packing.tied(word, other)))
                            .sum::<usize>()
                    },
                )
            };
            let run =
                first - ties_in(&words[start..first])..last + 1 + ties_in(&words[last + 1..end]);
            if run.start < first {
                quicksort::sort(self.cpu, &mut words[start..first], Some(&[run.start - start]));
            }
            if run.end > last + 1 {
                quicksort::sort(self.cpu, &mut words[last + 1..end], Some(&[run.end - last - 2]));
            }
            let within = Vec::from_iter(tied.iter().map(|rank| rank - run.start));
            (start, ranks) = (run.end, later);
            self.settle(packing, keys, &mut words[run], Some(&within));
        }
    }
}

/// `place` is that of the first key in its row.
#[inline(always)]
fn pack<K: Ordered>(packing: Packing, keys: &[K], words: &mut [u64], place: usize, len: usize) {
    // A place is stepped and wrapped in several lanes at once, since rows may be shorter than a vector.
    const LANES: usize = 16;
    let (len, step) = (len as u64, (LANES % len) as u64);
    let mut places: [u64; LANES] = std::array::from_fn(|lane| (place + lane) as u64 % len);
    let word_of =
        |key: K, place: u64| packing.rank(key) >> packing.dropped << packing.place_bits | place;
    let (chunks, rest) = words.as_chunks_mut::<LANES>();
    for (words, keys) in chunks.iter_mut().zip(keys.as_chunks::<LANES>().0) {
        for lane in 0..LANES {
            words[lane] = word_of(keys[lane], places[lane]);
            places[lane] = (places[lane] + step).min((places[lane] + step).wrapping_sub(len));
        }
    }
    for ((word, &key), place) in rest.iter_mut().zip(&keys[chunks.len() * LANES..]).zip(places) {
        *word = word_of(key, place);
    }
}

/// Cuts sorted words into blocks for threads, but never within a run.
fn whole_runs(packing: Packing, words: &mut [u64]) -> Vec<&mut [u64]> {
    let (mut lens, mut rest) = (Vec::new(), &*words);
    while let Some(&last) = rest.get(BLOCK).or(rest.last()) {
        let len = rest.partition_point(|&word| word < last || packing.tied(word, last));
        lens.push(len);
        rest = &rest[len..];
    }
    split_by(words, lens)
}
