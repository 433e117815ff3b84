//! Chooses a block's model, by estimating each candidate's size from a sample. `choose_model.wesl` and
//! `estimate.wesl` are its twins.
//!
//! Everything here is in integers, so that every device makes the same choice.

use super::bits::Bits;
use super::layout::Layout;
use super::mapping::Mapping;
use super::model::Model;
use super::predictor::Predictor;
use super::propose;
use super::section::{FINE_MANTISSA, Tokens, coarse_mantissa};
use crate::compress::ans::{STREAM_LEN, log2_fixed};
use crate::runtime::cpu::Cpu;

pub(crate) const SAMPLES: usize = 1024;
/// The first samples, from which a centre and a common value are taken.
pub(crate) const PROBES: usize = 32;
/// The orders of each predictor that is tried. They are also the neighbours that a sample needs, as steps to the left and
/// upwards.
const ORDERS: [[u32; 2]; 12] = [
    [0, 0],
    [1, 0],
    [2, 0],
    [3, 0],
    [4, 0],
    [5, 0],
    [0, 1],
    [1, 1],
    [2, 1],
    [0, 2],
    [1, 2],
    [2, 2],
];
/// A class for each bit length of a residual and its sign, and one for the common value.
const CLASSES: usize = 66;
const COMMON: usize = CLASSES - 1;
/// An escape costs about what a fine mantissa saves on this many numbers.
pub(crate) const ESCAPE_COST: u32 = 64;

/// A model, with the tokens of its residuals and of its corrections.
pub(super) struct Choice<T> {
    pub model: Model<T>,
    pub tokens: [Tokens<T>; 2],
}

/// Gives `None` if the block is better coded as bytes.
pub(super) fn choose<T: Bits>(
    cpu: Cpu,
    layout: Layout,
    strides: [usize; 2],
    keys: &[T],
) -> Option<Choice<T>> {
    let mut sorted =
        Vec::from_iter((0..SAMPLES).map(|sample| keys[place_of(sample, 0, keys.len())]));
    let as_bytes = cost_as_bytes(layout, sorted.clone(), size_of_val(keys));
    sorted.sort_unstable();
    let median = sorted[SAMPLES / 2];
    sorted.dedup();

    let sample = Sample::new(keys, strides);
    let candidates = propose::mappings(layout.number_type, keys, &sorted, median);
    let judged = candidates.into_iter().map(|mapping| {
        cpu.vectorized(
            #[inline(always)]
            || sample.judge(layout, mapping),
        )
    });
    let (cost, best) = judged.min_by_key(|(cost, _)| *cost)?;
    (cost < as_bytes).then_some(best)
}

/// Each sample is at a random place in its own share of the block. The probes' shares are spread over all of it.
fn place_of(sample: usize, draw: u32, len: usize) -> usize {
    let share = sample % PROBES * (SAMPLES / PROBES) + sample / PROBES;
    let mixed = (sample as u32 + 1 + draw * SAMPLES as u32).wrapping_mul(0x9e37_79b9);
    let random = (mixed ^ mixed >> 15).wrapping_mul(0x85eb_ca6b) >> 17;
    (share * len + ((random as usize * len) >> 15)) / SAMPLES
}

/// Costs are in 1/256 of a bit, for all the samples together. This is the cost of `bytes` for each `len` numbers.
fn cost_of_bytes(bytes: usize, len: usize) -> u32 {
    ((bytes * 8 * SAMPLES / len).min(128 * SAMPLES) * 256) as u32
}

/// The entropy of symbols with these counts, which a sample underestimates by 0.72 bits for each symbol that it has.
fn entropy(counts: &[u32], total: usize) -> u32 {
    let present = counts.iter().filter(|&&count| count > 0);
    present.map(|&count| count * (log2_fixed(total as u32) - log2_fixed(count)) + 185).sum()
}

fn cost_as_bytes<T: Bits>(layout: Layout, mut keys: Vec<T>, block_len: usize) -> u32 {
    layout.restore_numbers(&mut keys);
    let (bytes, mut counts): (&[u8], _) = (bytemuck::cast_slice(&keys), [0; 256]);
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let (entropy, states) = (entropy(&counts, bytes.len()), 100 * block_len.div_ceil(STREAM_LEN));
    entropy + cost_of_bytes(states, block_len / size_of::<T>())
}

/// A second draw, so that no mapping is judged by the keys that it was made of.
struct Sample<T> {
    /// For each entry of [`ORDERS`], that neighbour of every sample.
    keys: Vec<T>,
    /// Where in `keys` a neighbour is missing, because it would be before the block.
    missing: Vec<usize>,
    strides: [usize; 2],
    block_len: usize,
}

impl<T: Bits> Sample<T> {
    fn new(block: &[T], strides: [usize; 2]) -> Self {
        let places: [_; SAMPLES] = std::array::from_fn(|sample| place_of(sample, 1, block.len()));
        let (mut keys, mut missing) = (vec![block[0]; ORDERS.len() * SAMPLES], Vec::new());
        for (row, [left, up]) in ORDERS.into_iter().enumerate() {
            let back = left as usize * strides[0] + up as usize * strides[1];
            for (at, place) in (row * SAMPLES..).zip(places) {
                match block.get(place.wrapping_sub(back)) {
                    Some(&key) => keys[at] = key,
                    None => missing.push(at),
                }
            }
        }
        Self { keys, missing, strides, block_len: block.len() }
    }

    /// The cost of a mapping with the predictor that suits it best.
    #[inline(always)]
    fn judge(&self, layout: Layout, mapping: Mapping<T>) -> (u32, Choice<T>) {
        let (predictors, own_bytes) = match &mapping {
            Mapping::Folded { .. } => (1, 0),
            Mapping::Dictionary(dictionary) => (ORDERS.len(), size_of_val(&dictionary.entries[..])),
            Mapping::Multiple { .. } | Mapping::Scaled(..) => (ORDERS.len(), 0),
        };
        let mut rows = self.keys[..predictors * SAMPLES].to_vec();
        mapping.make_indices(&mut rows);
        let corrections = estimate(&mapping.corrections(&self.keys, &rows[..SAMPLES]));
        self.missing
            .iter()
            .take_while(|&&at| at < predictors * SAMPLES)
            .for_each(|&at| rows[at] = T::ZERO);
        take_differences(&mut rows);

        let mut best = ([0, 0], estimate(&rows[..SAMPLES]));
        for (orders, residuals) in ORDERS.into_iter().zip(rows.chunks(SAMPLES)).skip(1) {
            if (0..2).all(|way| orders[way] == 0 || self.strides[way] > 0) {
                let estimate = estimate(residuals);
                if estimate.cost < best.1.cost {
                    best = (orders, estimate);
                }
            }
        }
        let (orders, mut residuals) = best;
        if orders == [0, 0] && residuals.suits_fine_mantissa {
            residuals.tokens.mantissa = FINE_MANTISSA;
        }
        let mut cost = residuals.cost + corrections.cost;
        // A scale is slow on a GPU, so it must gain more than the sample's noise.
        cost += if matches!(mapping, Mapping::Scaled(..)) { cost / 64 } else { 0 };
        cost += cost_of_bytes(own_bytes + 160, self.block_len);
        let model =
            Model { layout, mapping, predictor: Predictor { orders, strides: self.strides } };
        (cost, Choice { model, tokens: [residuals.tokens, corrections.tokens] })
    }
}

/// Turns the row of each neighbour into the residuals of the predictor of the same orders. This is Newton's table of
/// differences, first along the rows and then across them.
#[inline(always)]
fn take_differences<T: Bits>(rows: &mut [T]) {
    let count = rows.len() / SAMPLES;
    for way in 0..2 {
        for order in 1..=super::predictor::MOST_ORDERS[way] {
            for row in (0..count).rev().filter(|&row| ORDERS[row][way] >= order) {
                let mut nearer = ORDERS[row];
                nearer[way] -= 1;
                let nearer = ORDERS.iter().position(|&orders| orders == nearer).unwrap_or(0);
                let (earlier, later) = rows.split_at_mut(row * SAMPLES);
                for (own, &other) in later[..SAMPLES].iter_mut().zip(&earlier[nearer * SAMPLES..]) {
                    *own = other.minus(*own);
                }
            }
        }
    }
}

struct Estimate<T> {
    cost: u32,
    tokens: Tokens<T>,
    suits_fine_mantissa: bool,
}

/// Takes each number to cost the entropy of its bit length, and then the bits below its top one.
#[inline(always)]
fn estimate<T: Bits>(numbers: &[T]) -> Estimate<T> {
    let (centre, common) = centre_and_common(std::array::from_fn(|probe| numbers[probe]));
    let mut classes = [0_u8; SAMPLES];
    for (class, &number) in classes.iter_mut().zip(numbers) {
        let distance = number.minus(centre);
        let length = (distance << 1 ^ distance.signed_shift(T::WIDTH - 1)).bit_length();
        *class = if number == common && common != centre { COMMON as u8 } else { length as u8 };
    }
    let counts = crate::compress::ans::count(&classes);
    let raw_bits: u32 = (1..COMMON).map(|length| counts[length] * (length as u32 - 1)).sum();
    // A fine mantissa saves a little on each number from 4 to 128 away, but escapes those much further, which then keep
    // all their bits. A sparse array has too few of the former to pay for even one escape that the sample has missed.
    let [near, far]: [u32; 2] = [4..9, 9..COMMON].map(|lengths| counts[lengths].iter().sum());
    Estimate {
        cost: entropy(&counts[..CLASSES], SAMPLES) + 256 * raw_bits,
        tokens: Tokens { centre, common, mantissa: coarse_mantissa(T::WIDTH) },
        suits_fine_mantissa: near >= ESCAPE_COST * (far + 1),
    }
}

/// The median of the probes, taken as signed, and the commonest of the others, which is the least of equals.
fn centre_and_common<T: Bits>(probes: [T; PROBES]) -> (T, T) {
    let mut sorted = probes.map(|probe| probe ^ T::SIGN);
    sorted.sort_unstable();
    let centre = sorted[PROBES / 2];
    let others = sorted.chunk_by(|a, b| a == b).filter(|run| run[0] != centre);
    let common = others.rev().max_by_key(|run| run.len()).map_or(centre, |run| run[0]);
    (centre ^ T::SIGN, common ^ T::SIGN)
}
