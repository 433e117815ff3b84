//! Finds the mappings that are worth trying, from the distinct keys of a sample. `propose.wesl` is its twin.
//!
//! Real arrays have a few numbers that follow no rule, such as a fill value or a file's header. So the gaps between the
//! keys are dealt to groups, each group gives an answer, and one from the middle of those is taken.

use super::bits::Bits;
use super::choose::SAMPLES;
use super::dictionary::Dictionary;
use super::layout::{NumberType, float_of_key};
use super::mapping::Mapping;
use super::noise::{denoised, has_noise};
use super::scaled::{Fill, Scale, is_in_range, value_of};

pub(crate) const GROUPS: usize = 16;
/// The keys that each group tries, where it need not see all.
const TRIED: usize = 16;

/// `distinct` and `median` are of a sample of `keys`, and `distinct` rises.
pub(super) fn mappings<T: Bits>(
    number_type: NumberType,
    keys: &[T],
    distinct: &[T],
    median: T,
) -> Vec<Mapping<T>> {
    let is_noisy = number_type == NumberType::F64 && has_noise(distinct);
    let median = denoised(median, is_noisy);
    let step = common_divisor(distinct, median, is_noisy);
    let mut mappings = vec![Mapping::Multiple { step, offset: median }];
    if number_type.is_float() && distinct[0] < T::SIGN {
        mappings.push(Mapping::Folded { shift: step.wide().trailing_zeros() });
    }
    if is_noisy || has_gaps(distinct, step, SAMPLES.min(keys.len())) {
        mappings.extend(Dictionary::of_block(keys, is_noisy).map(Mapping::Dictionary));
    }
    if number_type.is_float() && T::WIDTH >= 32 {
        let decimal = decimal_inverse(distinct);
        let scales = [
            decimal.map(|inverse| Scale::of_inverse(inverse, 0.0, false)),
            // An `f32` cannot tell a product from a quotient that was taken in `f64`.
            decimal.filter(|_| T::WIDTH == 64).map(|inverse| Scale::of_inverse(inverse, 0.0, true)),
            binary_scale(distinct),
            scale_of_gaps(distinct),
        ];
        let valid = scales.into_iter().flatten().filter(|scale| scale.is_valid());
        mappings.extend(valid.map(|scale| Mapping::Scaled(scale, fill_of(scale, distinct))));
    }
    mappings
}

/// A NaN, an infinity, a huge value or −0, any of which is at an end of the keys. If there is none, −0 gets an index
/// above all others.
fn fill_of<T: Bits>(scale: Scale, distinct: &[T]) -> Fill<T> {
    let ends = [distinct[distinct.len() - 1], distinct[0]];
    match ends.into_iter().find(|&key| !is_in_range(key) || key == T::ZERO) {
        Some(key) => Fill { key, index: scale.index_of(distinct[distinct.len() / 2]) },
        None => Fill { key: T::ZERO, index: T::SIGN.minus(T::ONE) },
    }
}

/// The keys that a group tries, which are spread over the whole range.
fn tried_by<T: Bits>(group: usize, distinct: &[T]) -> impl Iterator<Item = T> {
    (0..TRIED).map(move |at| distinct[(at * GROUPS + group) * distinct.len() / (GROUPS * TRIED)])
}

fn sorted_answers<A: Ord>(answer: impl FnMut(usize) -> A) -> [A; GROUPS] {
    let mut answers = std::array::from_fn(answer);
    answers.sort_unstable();
    answers
}

fn common_divisor<T: Bits>(distinct: &[T], median: T, is_noisy: bool) -> T {
    let divisors = sorted_answers(|group| {
        let distances = tried_by(group, distinct)
            .map(|key| denoised(key, is_noisy).wide().abs_diff(median.wide()));
        distances.fold(0, greatest_common_divisor)
    });
    T::of(divisors[GROUPS / 2].max(1))
}

fn greatest_common_divisor(mut a: u64, mut b: u64) -> u64 {
    while a > 0 {
        (a, b) = (b % a, a);
    }
    b
}

/// Whether a dictionary would bring the keys closer. Of the `drawn`, enough must have come twice that the block can
/// have few. Most must also be more than a step from the next, and more so than sampling a dense range would explain.
fn has_gaps<T: Bits>(distinct: &[T], step: T, drawn: usize) -> bool {
    let len = distinct.len();
    let adjacent = distinct.windows(2).filter(|pair| pair[1].minus(pair[0]) <= step).count();
    16 * len <= 15 * drawn && 2 * adjacent + 1 < len && 2 * adjacent + len < drawn
}

/// The bits after the point of a float of this width.
fn fraction_bits<T: Bits>() -> u32 {
    if T::WIDTH == 32 { 23 } else { 52 }
}

/// The least power of ten that makes integers of all but one of the keys tried. Group `n` tries 10^n.
fn decimal_inverse<T: Bits>(distinct: &[T]) -> Option<f64> {
    let powers = std::iter::successors(Some(1.0), |power| Some(power * 10.0));
    powers.take(GROUPS).find(|&power| {
        let misses = |&key: &T| is_in_range(key) && !is_nearly_integer::<T>(value_of(key) * power);
        tried_by(GROUPS / 2, distinct).filter(misses).count() <= 1
    })
}

/// Whether a float is an integer that is not too large, but for the errors of rounding. Those are half the last bit of
/// an `f32`, and a few last bits of an `f64`, which arithmetic on decimals leaves.
fn is_nearly_integer<T: Bits>(value: f64) -> bool {
    let (tolerance, fewest_bits) = if T::WIDTH == 32 { (1 << 29, 31) } else { (8, 5) };
    let bits = value.abs().to_bits();
    let (digits, fraction_bits) = (bits % (1 << 52) + (1 << 52), 1075_u64.wrapping_sub(bits >> 52));
    bits == 0
        || (fewest_bits..=53).contains(&fraction_bits)
            && (digits + tolerance) % (1 << fraction_bits) <= 2 * tolerance
}

/// Finds floats whose lowest set bit is never below some power of two, though the small ones have bits to spare there.
fn binary_scale<T: Bits>(distinct: &[T]) -> Option<Scale> {
    let fraction = fraction_bits::<T>();
    // The biased exponent of a float's last bit, and how far above that its lowest set bit is.
    let lowest_bit = |key: T| {
        let bits = (float_of_key(key) & T::SIGN.minus(T::ONE)).wide();
        (bits != 0).then_some(((bits >> fraction) as u32, bits.trailing_zeros().min(fraction)))
    };
    let lowest_of = |group, place: fn((u32, u32)) -> u32| {
        tried_by(group, distinct).filter_map(lowest_bit).map(place).min().unwrap_or(u32::MAX)
    };
    let set = sorted_answers(|group| lowest_of(group, |(last, zeros)| last + zeros));
    let last = sorted_answers(|group| lowest_of(group, |(last, _)| last));
    let lowest = set[GROUPS / 4];
    let bias = if T::WIDTH == 32 { 127 } else { 1023 };
    let is_shared = lowest == set[3 * GROUPS / 4] && lowest > last[GROUPS / 4];
    let exponent = i64::from(lowest) - bias - i64::from(fraction);
    (is_shared && exponent.abs() < 64)
        .then(|| Scale::of_step(f64::from_bits(((exponent + 1023) as u64) << 52), 0.0))
}

/// Finds any step and offset, where the sample is dense enough that some of its keys are one step apart.
///
/// The gaps are measured in fixed point, so that their sums do not depend on the order. The smallest give a rough step.
/// Each round then counts the steps in longer gaps, and divides again, until the whole range has been counted.
fn scale_of_gaps<T: Bits>(distinct: &[T]) -> Option<Scale> {
    let inner = &distinct[distinct.len() / 16..distinct.len() - distinct.len() / 16];
    let ends = [inner[0], inner[inner.len() - 1]];
    let [low, high] = ends.map(value_of);
    if inner.len() <= 2 * GROUPS || !ends.into_iter().all(is_in_range) || low >= high {
        return None;
    }
    // In this unit the larger end has 61 bits. The places are then cut to those of a range of 30 bits.
    let unit = f64::from_bits(((low.abs().max(high.abs()).to_bits() >> 52) - 60) << 52);
    let above_low = |value: f64| ((value / unit) as i64 - (low / unit) as i64) as u128;
    let place_of = |&key| (above_low(value_of(key)) << 30 >> (above_low(high).ilog2() + 1)) as u32;
    let places = Vec::from_iter(inner.iter().map(place_of));
    let gaps = || places.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));

    // Keys that are closer than this differ only by rounding errors.
    let is_step = |&gap: &u32| gap >= 1 << 10;
    let least_of =
        |group| gaps().skip(group).step_by(GROUPS).filter(is_step).min().unwrap_or(u32::MAX);
    let (mut step, mut steps) = (sorted_answers(least_of)[GROUPS / 4], 0);
    if step == u32::MAX {
        return None;
    }
    for most in [4, 64, u32::MAX] {
        let counted = gaps().map(|gap| (gap, (gap + step / 2) / step)).filter(|gap| gap.1 <= most);
        let length;
        (length, steps) = counted.fold((0, 0), |sums, gap| (sums.0 + gap.0, sums.1 + gap.1));
        step = (length + steps / 2) / steps.max(1);
    }
    let misses = gaps().filter(|gap| (gap + step / 8) % step > step / 4).count();
    let step = (high - low) / f64::from(steps.max(1));

    // The float nearest to 0 has the least rounding error, so it is the offset.
    let scale = Some(Scale::of_step(step, 0.0)).filter(|scale| scale.is_valid())?;
    let one_step = scale.key_of(T::ONE);
    let anchor = inner[inner.partition_point(|&key| key < one_step).min(inner.len() - 1)];
    // A step of only a few floats is their own spacing.
    let is_found =
        8 * misses < inner.len() && u64::from(steps.max(1)) < ends[1].minus(ends[0]).wide() / 4;
    is_found.then_some(Scale { offset: value_of(anchor), ..scale })
}
