//! From counts to frequencies, and the frequencies' stored form.

use super::{COARSE_UNIT, SLOTS, SYMBOLS};

pub(crate) type Counts = [u32; SYMBOLS];

/// `bytes` are fewer than 2^19.
pub(crate) fn count(bytes: &[u8]) -> Counts {
    // Neighbours use different tables, so that equal ones do not wait on each other's counter.
    let mut tables = [[0_u16; SYMBOLS + 8]; 8];
    let (groups, rest) = bytes.as_chunks::<8>();
    for group in groups {
        for (table, &byte) in tables.iter_mut().zip(group) {
            table[usize::from(byte)] += 1;
        }
    }
    rest.iter().for_each(|&byte| tables[0][usize::from(byte)] += 1);
    std::array::from_fn(|symbol| tables.iter().map(|table| u32::from(table[symbol])).sum())
}

/// The logarithm of a number from 1 to 2^23, in 1/256 of a bit. A parabola stands for it between powers of two.
pub(crate) fn log2_fixed(number: u32) -> u32 {
    let fraction = (number << 8 >> number.ilog2()) - 256;
    256 * number.ilog2() + fraction + ((89 * fraction * (256 - fraction)) >> 16)
}

/// The symbols whose bits are set.
pub(crate) fn present_in(bitmap: &[u8; SYMBOLS / 8]) -> impl Iterator<Item = usize> {
    (0..SYMBOLS).filter(|symbol| bitmap[symbol / 8] >> (symbol % 8) & 1 == 1)
}

/// Frequencies that add up to [`SLOTS`], each below it.
#[derive(Debug, PartialEq)]
pub(crate) struct Table([u32; SYMBOLS]);

impl Table {
    /// At least two counts are above 0, and their sum is below 2^20.
    ///
    /// Each rare symbol gets one slot. The others share the rest by rounding their running sum, which
    /// takes one scan and no corrections. `normalize.wesl` is its twin.
    pub fn from_counts(counts: &Counts) -> Self {
        Self::in_units(counts, 1)
    }

    /// A GPU decodes faster if every frequency is a multiple of [`COARSE_UNIT`]. So they are, unless that costs over
    /// 1/64 more.
    pub fn coarse_if_cheap(counts: &Counts) -> Self {
        let [fine, coarse] = [1, COARSE_UNIT].map(|unit| Self::in_units(counts, unit));
        let fine_cost = fine.cost(counts);
        if coarse.cost(counts) <= fine_cost + fine_cost / 64 { coarse } else { fine }
    }

    /// What so many of each symbol take, in 1/256 of a bit.
    pub fn cost(&self, counts: &Counts) -> u32 {
        let bits = |frequency| log2_fixed(SLOTS as u32) - log2_fixed(frequency);
        self.ranges().map(|(symbol, _, frequency)| counts[symbol] * bits(frequency)).sum()
    }

    fn in_units(counts: &Counts, unit: u32) -> Self {
        let units = SLOTS as u32 / unit;
        let total: u32 = counts.iter().sum();
        let is_rare = |&count: &u32| count > 0 && count * (units - SYMBOLS as u32) < total;
        let rare = counts.iter().copied().filter(is_rare);
        let (shared_slots, shared_total) =
            (units - rare.clone().count() as u32, total - rare.sum::<u32>());
        let (mut sum, mut taken) = (0, 0);
        Self(counts.map(|count| {
            if is_rare(&count) {
                return unit;
            }
            sum += count;
            let start = std::mem::replace(&mut taken, sum * shared_slots / shared_total);
            (taken - start) * unit
        }))
    }

    /// Each symbol that has slots, the first of them, and their number.
    pub fn ranges(&self) -> impl Iterator<Item = (usize, u32, u32)> {
        let present = self.0.iter().enumerate().filter(|&(_, &frequency)| frequency > 0);
        present.scan(0, |end, (symbol, &frequency)| {
            *end += frequency;
            Some((symbol, *end - frequency, frequency))
        })
    }

    /// A bit for each symbol, which is set if it has slots.
    pub fn write_bitmap(&self, output: &mut Vec<u8>) {
        let bits = |eight: &[u32]| {
            eight.iter().rev().fold(0, |bits, &frequency| bits << 1 | u8::from(frequency > 0))
        };
        output.extend(self.0.chunks(8).map(bits));
    }

    /// The bitmap, then the frequencies of the symbols present.
    pub fn write(&self, output: &mut Vec<u8>) {
        self.write_bitmap(output);
        output.extend(self.ranges().flat_map(|(.., frequency)| (frequency as u16).to_le_bytes()));
    }

    /// Takes a table off the front of `input`, if a valid one is there.
    pub fn read(input: &mut &[u8]) -> Option<Self> {
        let bitmap = input.split_off(..SYMBOLS / 8)?.first_chunk()?;
        let mut frequencies = [0; SYMBOLS];
        for symbol in present_in(bitmap) {
            frequencies[symbol] =
                take_u16(input).filter(|frequency| (1..SLOTS).contains(frequency))? as u32;
        }
        (frequencies.iter().sum::<u32>() == SLOTS as u32).then_some(Self(frequencies))
    }
}

pub(super) fn take_u16(input: &mut &[u8]) -> Option<usize> {
    let (bytes, rest) = input.split_first_chunk()?;
    *input = rest;
    Some(u16::from_le_bytes(*bytes).into())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn every_counted_symbol_has_a_slot(small in proptest::array::uniform::<_, SYMBOLS>(0..40_u32), large in 1..1_000_000_u32) {
            let mut counts = small;
            (counts[3], counts[200]) = (1, large);
            let table = Table::from_counts(&counts);
            prop_assert_eq!(table.0.map(|frequency| frequency > 0), counts.map(|count| count > 0));
            let mut stored = Vec::new();
            table.write(&mut stored);
            prop_assert_eq!(Table::read(&mut &stored[..]), Some(table));
        }
    }
}
