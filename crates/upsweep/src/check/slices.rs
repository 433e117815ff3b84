//! The calls on slices, each against a plain loop.

use std::ops::Range;

use super::{Case, scrambled};
use crate::compress::container::format::BLOCK_LEN;
use crate::{
    Bins, Condition, Device, HistogramOptions, Method, Op, Operator, Predicate, Prefix, Result,
    ScanOptions, SortOptions,
};
use crate::{CompressOptions, NumberType};

/// Several tiles of every kernel, and part of one more.
pub(super) const LEN: usize = 50_001;

#[inline]
pub(super) fn cases() -> Vec<Case> {
    [&reductions()[..], &scans(), &histograms(), &selections(), &sorts(), &codings()].concat()
}

pub(super) fn words(len: usize) -> Vec<u32> {
    (0..len).map(scrambled).collect()
}

fn wide_words() -> Vec<u64> {
    (0..LEN)
        .map(|at| u64::from(scrambled(at) % 1000) << 40 | u64::from(scrambled(LEN + at)))
        .collect()
}

/// Whole numbers from −100 to 100, whose sums are exact.
fn floats() -> Vec<f32> {
    (0..LEN).map(|at| (scrambled(at) % 201) as f32 - 100.0).collect()
}

/// Runs of up to about 40 equal values.
fn runs(len: usize) -> Vec<u32> {
    (0..len).map(|at| scrambled(at / 20) % 3 + scrambled(at / 7) % 2).collect()
}

/// An empty segment, short ones, and one that spans tiles.
fn offsets() -> Vec<usize> {
    [0].into_iter().chain((0..300).map(|at| at * at / 4)).chain([LEN]).collect()
}

fn segments(offsets: &[usize]) -> impl Iterator<Item = Range<usize>> {
    offsets.windows(2).map(|ends| ends[0]..ends[1])
}

fn sum(words: &[u32]) -> u32 {
    words.iter().copied().fold(0, u32::wrapping_add)
}

pub(super) fn running<T: Copy>(input: &[T], zero: T, combine: fn(T, T) -> T) -> Vec<T> {
    let step = |so_far: &mut T, &element: &T| {
        *so_far = combine(*so_far, element);
        Some(*so_far)
    };
    input.iter().scan(zero, step).collect()
}

/// Some GPUs have one shape of tile for short inputs, and another for long ones.
#[cfg_attr(not(feature = "gpu"), expect(unused_variables))]
fn in_each_shape(device: &Device, is_right: impl Fn(usize) -> Result<bool>) -> Result<bool> {
    #[cfg(feature = "gpu")]
    if let Some(gpu) = device.own_gpu()?
        && let short_len @ 1.. = upsweep_gpu::plan::tuning::Tuning::of(&gpu).short_len
    {
        return Ok(is_right(LEN)? & is_right(short_len as usize + LEN)?);
    }
    is_right(LEN)
}

#[inline]
fn reductions() -> [Case; 8] {
    [
        ("sum", |device| Ok(device.sum(&words(LEN))? == sum(&words(LEN)))),
        ("wide sum", |device| {
            Ok(device.wide_sum(&words(LEN))? == words(LEN).into_iter().map(u64::from).sum())
        }),
        ("wide sum of floats", |device| {
            Ok(device.wide_sum(&floats())? == floats().into_iter().map(f64::from).sum::<f64>())
        }),
        ("argmax", |device| {
            Ok(device.argmax(&floats())? == floats().iter().position(|&x| x == 100.0))
        }),
        ("wide sum of 64-bit integers", |device| {
            Ok(device.wide_sum(&wide_words())? == wide_words().into_iter().map(u128::from).sum())
        }),
        ("argmin of 64-bit integers", |device| {
            let input = wide_words();
            Ok(device.argmin(&input)? == (0..LEN).min_by_key(|&at| input[at]))
        }),
        ("segmented sum", |device| {
            let (input, offsets) = (words(LEN), offsets());
            let found = device.segmented_reduce(&input, &offsets, Op::Sum)?;
            Ok(segments(&offsets).map(|segment| sum(&input[segment])).eq(found))
        }),
        ("sum by key", |device| {
            let keys = runs(LEN);
            let expected = keys.chunk_by(|a, b| a == b).map(|run| (run[0], sum(run))).unzip();
            Ok(device.reduce_by_key(&keys, &keys, Op::Sum)? == expected)
        }),
    ]
}

#[inline]
fn scans() -> [Case; 7] {
    [
        ("scan", |device| {
            in_each_shape(device, |len| {
                let input = words(len);
                Ok(device.inclusive_scan(&input)? == running(&input, 0, u32::wrapping_add))
            })
        }),
        ("scan of floats", |device| {
            Ok(device.inclusive_scan(&floats())? == running(&floats(), 0.0, |a, b| a + b))
        }),
        ("scan of floats that round", |device| {
            let input: Vec<_> =
                (0..LEN).map(|at| (scrambled(at) % 2 * scrambled(LEN + at)) as f32).collect();
            let sums = device.inclusive_scan(&input)?;
            let rises =
                |(pair, &own): (&[f32], _)| pair[0] == pair[1] || pair[0] < pair[1] && own > 0.0;
            Ok(sums.windows(2).zip(&input[1..]).all(rises)
                && device.inclusive_scan(&input)? == sums)
        }),
        ("running minimum", |device| {
            let found = device.scan(&words(LEN), ScanOptions::new().op(Op::Min))?;
            Ok(found == running(&words(LEN), u32::MAX, u32::min))
        }),
        ("scan of 64-bit integers", |device| {
            Ok(device.inclusive_scan(&wide_words())?
                == running(&wide_words(), 0, u64::wrapping_add))
        }),
        ("segmented scan of floats", |device| {
            let (input, offsets) = (floats(), offsets());
            let found = device.segmented_scan(&input, &offsets, Op::Sum, Prefix::Inclusive)?;
            Ok(segments(&offsets)
                .flat_map(|part| running(&input[part], 0.0, |a, b| a + b))
                .eq(found))
        }),
        ("scan by an operator in WGSL", |device| {
            // Maps x ↦ a·x + b compose in order, and do not commute.
            let wgsl = "fn transform(x: u32) -> vec2u { return vec2(x | 1u, x); }
                fn combine(f: vec2u, g: vec2u) -> vec2u { return vec2(f.x * g.x, f.y * g.x + g.y); }";
            let compose = |[a, b]: [u32; 2], [c, d]: [u32; 2]| {
                [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
            };
            let operator = Operator::with_transform(wgsl, [1, 0], |x: u32, _| [x | 1, x], compose);
            let maps: Vec<_> = words(LEN).into_iter().map(|x| [x | 1, x]).collect();
            Ok(device.scan_with(&words(LEN), operator, Prefix::Inclusive)?
                == running(&maps, [1, 0], compose))
        }),
    ]
}

pub(super) fn tally(bins: usize, chosen: impl IntoIterator<Item = usize>) -> Vec<u64> {
    let mut counts = vec![0; bins];
    chosen.into_iter().for_each(|bin| counts[bin] += 1);
    counts
}

#[inline]
fn histograms() -> [Case; 4] {
    [
        ("histogram of pixels", |device| {
            let (words, options) =
                (words(LEN), HistogramOptions::new(Bins::per_value()).channels(4));
            let bytes = bytemuck::cast_slice::<_, u8>(&words);
            let bins =
                bytes.iter().enumerate().map(|(at, &level)| at % 4 * 256 + usize::from(level));
            Ok(device.histogram(bytes, options)?.counts() == tally(1024, bins))
        }),
        ("histogram of floats", |device| {
            let expected = tally(64, floats().into_iter().map(|x| (x + 128.0) as usize / 4));
            Ok(device.histogram(&floats(), Bins::even(64, -128.0, 128.0))?.counts() == expected)
        }),
        ("histogram of many bins", |device| {
            let expected = tally(1 << 16, words(LEN).into_iter().map(|x| x as usize >> 16));
            let bins = Bins::even(1 << 16, 0.0, 2_f64.powi(32));
            Ok(device.histogram(&words(LEN), bins)?.counts() == expected)
        }),
        ("histogram of 64-bit integers", |device| {
            let expected = tally(32, wide_words().into_iter().map(|x| (x >> 45) as usize));
            Ok(device.histogram(&wide_words(), Bins::even(32, 0.0, 2_f64.powi(50)))?.counts()
                == expected)
        }),
    ]
}

#[inline]
fn selections() -> [Case; 6] {
    [
        ("select", |device| {
            in_each_shape(device, |len| {
                let found = device.select_if(&words(len), Predicate::any_bits(1))?;
                Ok(words(len).into_iter().filter(|x| x % 2 == 1).eq(found))
            })
        }),
        ("select of 64-bit integers", |device| {
            let found = device.select_if(&wide_words(), Predicate::less(1 << 49))?;
            Ok(wide_words().into_iter().filter(|&x| x < 1 << 49).eq(found))
        }),
        ("partition by a condition in WGSL", |device| {
            let third =
                Condition::new("fn keep(x: u32) -> bool { return x % 3u == 0u; }", |x: u32, _| {
                    x.is_multiple_of(3)
                });
            let expected = words(LEN).into_iter().partition(|x| x.is_multiple_of(3));
            Ok(device.partition(&words(LEN), third)? == expected)
        }),
        ("select of records", |device| {
            let (input, offsets) = (words(LEN), offsets());
            let mask: Vec<_> = (1..offsets.len()).map(|at| at % 3 != 2).collect();
            let kept = segments(&offsets).zip(&mask).filter(|(_, is_kept)| **is_kept);
            let (found, _) = device.select_records(&input, &offsets, &mask)?;
            Ok(kept.flat_map(|(record, _)| &input[record]).eq(&found))
        }),
        ("gather", |device| {
            let indices: Vec<_> = (0..LEN).map(|at| scrambled(at) as usize % LEN).collect();
            let found = device.gather(&words(LEN), &indices)?;
            Ok(indices.into_iter().map(scrambled).eq(found))
        }),
        ("scatter", |device| {
            let indices: Vec<_> = (0..LEN).map(|at| scrambled(at) as usize % LEN).collect();
            let (mut found, mut expected) = (vec![0; LEN], vec![0; LEN]);
            indices.iter().enumerate().for_each(|(at, &index)| expected[index] = scrambled(at));
            device.scatter(&words(LEN), &indices, &mut found).map(|()| found == expected)
        }),
    ]
}

fn sorted<T: Ord>(mut keys: Vec<T>) -> Vec<T> {
    keys.sort();
    keys
}

/// The places of `floats()` in a stable sort.
fn order_of_floats() -> Vec<usize> {
    let keys = floats().into_iter().map(|key| key as i32);
    sorted(keys.zip(0..).collect()).into_iter().map(|(_, at)| at).collect()
}

#[inline]
fn sorts() -> [Case; 10] {
    [
        ("sort", |device| {
            let mut keys = words(LEN);
            device.sort(&mut keys).map(|()| keys == sorted(words(LEN)))
        }),
        ("sort of a single tile", |device| {
            let mut keys = words(1000);
            device.sort(&mut keys).map(|()| keys == sorted(words(1000)))
        }),
        ("sort by some bits", |device| {
            let (mut found, mut expected) = (words(LEN), words(LEN));
            expected.sort_by_key(|key| key >> 24);
            device
                .sort_with(&mut found, SortOptions::new().bits(24..32))
                .map(|()| found == expected)
        }),
        ("sort of pairs", |device| Ok(device.argsort(&floats())? == order_of_floats())),
        ("sort of 64-bit keys", |device| {
            let mut keys = wide_words();
            device.sort(&mut keys).map(|()| keys == sorted(wide_words()))
        }),
        ("segmented sort", |device| {
            let (input, offsets, mut keys) = (words(LEN), offsets(), words(LEN));
            device.segmented_sort(&mut keys, &offsets, SortOptions::new())?;
            Ok(segments(&offsets).flat_map(|part| sorted(input[part].to_vec())).eq(keys))
        }),
        ("top K by sorting", |device| {
            Ok(device.top_k(&words(LEN), 5000, SortOptions::new())?.0 == sorted(words(LEN))[..5000])
        }),
        ("top K", |device| {
            Ok(device.top_k(&words(LEN), 100, SortOptions::new())?.0 == sorted(words(LEN))[..100])
        }),
        ("merge", |device| {
            let [left, right] = [0..999, 999..LEN].map(|part| sorted(words(LEN)[part].to_vec()));
            Ok(device.merge([&left, &right], SortOptions::new())? == sorted(words(LEN)))
        }),
        ("lower bound", |device| {
            let (keys, queries) = (sorted(words(LEN)), words(2 * LEN));
            let found = device.lower_bound(&keys, &queries, SortOptions::new())?;
            Ok(queries.iter().map(|query| keys.partition_point(|key| key < query)).eq(found))
        }),
    ]
}

pub(super) fn values_and_lengths(input: &[u32]) -> (Vec<u32>, Vec<usize>) {
    input.chunk_by(|a, b| a == b).map(|run| (run[0], run.len())).unzip()
}

/// Three blocks: one of skewed bytes, one of runs, and one of noise, which is stored.
pub(super) fn content() -> Vec<u8> {
    let byte = |at: usize| match at / BLOCK_LEN {
        0 => (scrambled(at) & scrambled(!at >> 8)).count_ones() as u8,
        1 => scrambled(at / 64) as u8,
        _ => scrambled(at) as u8,
    };
    (0..2 * BLOCK_LEN + 999).map(byte).collect()
}

/// Every device writes the same bytes, so a file must equal the CPU's, and must give its content back.
#[inline]
fn compresses(device: &Device, content: &[u8], options: CompressOptions) -> Result<bool> {
    let file = Device::cpu().compress(content, options)?;
    Ok((device.compress(content, options)? == file) & (device.decompress(&file)? == content))
}

/// Rows of hundredths that rise with some noise, with a few numbers that are not hundredths.
fn decimals() -> Vec<u8> {
    let hundredths = |at: usize| (at / 100 * 9 + at % 100 * 5) as u32 + scrambled(at) % 16;
    let number = |at| hundredths(at) as f32 / if at % 999 == 0 { 100.1 } else { 100.0 };
    (0..BLOCK_LEN / 4 + 999).flat_map(|at| number(at).to_le_bytes()).collect()
}

#[inline]
fn codings() -> [Case; 7] {
    [
        ("run lengths", |device| {
            in_each_shape(device, |len| {
                let found = device.rle_encode(&runs(len))?;
                Ok((found.values, found.lengths) == values_and_lengths(&runs(len)))
            })
        }),
        ("run lengths, decoded", |device| {
            let (values, lengths) = values_and_lengths(&runs(LEN));
            Ok(device.rle_decode(&values, &lengths)? == runs(LEN))
        }),
        ("tiled run lengths", |device| {
            let (input, coded) = (runs(LEN), Device::cpu().tiled_rle_encode(&runs(LEN), 1000)?);
            Ok((device.tiled_rle_encode(&input, 1000)? == coded)
                & (device.tiled_rle_decode::<u32>(&coded, ..)? == input))
        }),
        ("tiled run lengths of bytes", |device| {
            let (input, coded) = (content(), Device::cpu().tiled_rle_encode(&content(), 1000)?);
            Ok((device.tiled_rle_encode(&input, 1000)? == coded)
                & (device.tiled_rle_decode::<u8>(&coded, ..)? == input))
        }),
        ("compression by rANS", |device| {
            compresses(device, &content(), CompressOptions::new(Method::Ans).version(2))
        }),
        ("compression by runs", |device| compresses(device, &content(), Method::Rle.into())),
        ("compression of numbers", |device| {
            compresses(device, &decimals(), CompressOptions::numbers(NumberType::F32).row(100))
        }),
    ]
}
