//! What each case is given, and how its result is checked.

use std::f64::consts::TAU;

use clap::ValueEnum;
use rayon::prelude::*;
use upsweep::{CompressOptions, Device, Method, NumberType};

pub const RUN_LENGTH: usize = 16;
pub const BLOCK_SIZE: usize = 4096;
pub const TOP: usize = 100;
pub const FLOAT_BINS: usize = 1024;
/// The numbers in a row of the arrays that are compressed.
const ROW: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Case {
    Copy,
    ReduceU32,
    ScanU32,
    ScanF32,
    SelectU32,
    RleU32,
    RleDecodeU32,
    HistogramU8,
    HistogramRgba8,
    HistogramF32,
    SortU32,
    SortPairsU32,
    ArgsortU32,
    SortU64,
    #[value(name = "top-100-u32")]
    Top100U32,
    SegmentedSortU32,
    SegmentedSortMediumU32,
    SegmentedSortHugeU32,
    SegmentedReduceU32,
    SegmentedReduceHugeU32,
    ReduceByKeyU32,
    RleTiledU32,
    RleTiledDecodeU32,
    AnsEncode,
    AnsDecode,
    CompressU16,
    DecompressU16,
    CompressF32,
    DecompressF32,
    Upload,
    Download,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Pattern {
    Uniform,
    Sorted,
    Reversed,
    Equal,
    TwoValued,
    SixteenValued,
    /// The value of rank k comes about 1/k as often as the first
    Zipf,
    /// The bits of normally distributed floats
    Normal,
    /// One bit in sixteen is set
    FewBits,
    /// A narrow range, but for one word in a thousand
    Cluster,
    /// All but the first word have the same top half
    OneBucket,
}

/// The arrays that a case computed.
pub type Outcome = [Vec<u32>; 2];

impl std::fmt::Display for Case {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.to_possible_value().ok_or(std::fmt::Error)?.get_name())
    }
}

impl Pattern {
    /// What follows a case's name.
    pub fn suffix(self) -> String {
        let value = self.to_possible_value().filter(|_| self != Self::Uniform);
        value.map_or_else(String::new, |value| format!("/{}", value.get_name()))
    }

    fn word(self, index: usize, n: usize) -> u32 {
        let ramp = (((index as u64) << 32) / n as u64) as u32;
        // Hashes of other indices, as further random words.
        let draw = |which: u32| hash(index as u32 ^ which << 29);
        let unit = |which| (f64::from(draw(which)) + 0.5) / 2_f64.powi(32);
        match self {
            Self::Uniform => draw(0),
            Self::Sorted => ramp,
            Self::Reversed => !ramp,
            Self::Equal => 0x5555_5555,
            Self::TwoValued => 0x5555_5555 << (draw(0) & 1),
            Self::SixteenValued => hash(draw(0) % 16),
            Self::Zipf => hash((n as f64).powf(unit(0)) as u32),
            // This is the transform of Box and Muller.
            Self::Normal => {
                (((-2.0 * unit(0).ln()).sqrt() * (TAU * unit(1)).cos()) as f32).to_bits()
            }
            Self::FewBits => draw(0) & draw(1) & draw(2) & draw(3),
            Self::Cluster if draw(1) % 1000 == 0 => draw(0),
            Self::Cluster => 0x5555_5555 + draw(0) % 4096,
            Self::OneBucket if index == 0 => u32::MAX,
            Self::OneBucket => draw(0) >> 16,
        }
    }
}

/// The top half of SplitMix64. The peers in `bench/` use it too.
pub fn hash(index: u32) -> u32 {
    let z = (u64::from(index) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    ((z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
}

/// The value and length of each run.
pub fn runs_of(input: &[u32]) -> Outcome {
    let (values, lengths) =
        input.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as u32)).unzip();
    [values, lengths]
}

/// The offsets and pairs of the runs in each tile.
pub fn tiled_runs_of(input: &[u32]) -> Outcome {
    let (mut offsets, mut pairs) = (vec![0], Vec::new());
    for tile in input.chunks(BLOCK_SIZE) {
        pairs.extend(tile.chunk_by(|a, b| a == b).flat_map(|run| [run[0], run.len() as u32]));
        offsets.push(pairs.len() as u32);
    }
    [offsets, pairs]
}

/// Each value is 7/8 as likely as the one before it.
fn geometric(word: u32) -> u8 {
    (((f64::from(word) + 1.0) / 2_f64.powi(32)).ln() / 0.875_f64.ln()) as u8
}

/// Waves along the rows and across them, between 10,000 and 50,000.
fn smooth(index: usize) -> f64 {
    let (x, y) = ((index % ROW) as f64, (index / ROW) as f64);
    30_000.0 + 20_000.0 * (x / 300.0).sin() * (y / 200.0).cos()
}

impl Case {
    /// Whether n counts bytes, and not words.
    pub fn is_of_bytes(self) -> bool {
        self.compresses() || self.decompresses()
    }

    pub fn compresses(self) -> bool {
        matches!(self, Self::AnsEncode | Self::CompressU16 | Self::CompressF32)
    }

    pub fn decompresses(self) -> bool {
        matches!(self, Self::AnsDecode | Self::DecompressU16 | Self::DecompressF32)
    }

    /// For a case that does either.
    pub fn compress_options(self) -> CompressOptions {
        match self {
            Self::CompressU16 | Self::DecompressU16 => {
                CompressOptions::numbers(NumberType::U16).row(ROW)
            }
            Self::CompressF32 | Self::DecompressF32 => {
                CompressOptions::numbers(NumberType::F32).row(ROW)
            }
            _ => CompressOptions::new(Method::Ans).version(2),
        }
    }

    pub fn sorts_segments(self) -> bool {
        matches!(
            self,
            Self::SegmentedSortU32 | Self::SegmentedSortMediumU32 | Self::SegmentedSortHugeU32
        )
    }

    /// Of segments of uneven lengths among `n` words, if it has any.
    pub fn offsets(self, n: usize) -> Vec<u32> {
        let mean = match self {
            Self::SegmentedSortU32 | Self::SegmentedReduceU32 => 32.min(n),
            Self::SegmentedSortMediumU32 => 1024.min(n),
            Self::SegmentedSortHugeU32 | Self::SegmentedReduceHugeU32 => n / 16,
            _ => n,
        } as u32;
        let inner = (1..n as u32 / mean).map(|segment| segment * mean + hash(segment) % mean);
        [0].into_iter().chain(inner).chain([n as u32]).collect()
    }

    pub fn is_transfer(self) -> bool {
        matches!(self, Self::Upload | Self::Download)
    }

    pub fn input(self, pattern: Pattern, n: usize) -> Vec<u32> {
        let word = |index| match self {
            Self::AnsEncode | Self::AnsDecode => u32::from_le_bytes(
                [0, 1, 2, 3].map(|byte| geometric(pattern.word(4 * index + byte, n))),
            ),
            Self::CompressU16 | Self::DecompressU16 => {
                let number = |at| smooth(at) as u32 + (pattern.word(at, n) >> 27);
                number(2 * index) | number(2 * index + 1) << 16
            }
            Self::CompressF32 | Self::DecompressF32 => {
                (smooth(index) as f32 / 100.0).to_bits() ^ pattern.word(index, n) >> 22
            }
            Self::ReduceByKeyU32
            | Self::RleU32
            | Self::RleDecodeU32
            | Self::RleTiledU32
            | Self::RleTiledDecodeU32 => pattern.word(index / RUN_LENGTH, n / RUN_LENGTH),
            Self::HistogramF32 | Self::ScanF32 => {
                ((pattern.word(index, n) >> 8) as f32 / (1 << 24) as f32).to_bits()
            }
            _ => pattern.word(index, n),
        };
        (0..if self.is_of_bytes() { n / 4 } else { n }).into_par_iter().map(word).collect()
    }

    /// The values of a sort of pairs, and of a reduction by key, start as the indices.
    pub fn is_right(self, input: &[u32], outcome: &Outcome) -> bool {
        let ([first, second], offsets) = (outcome, self.offsets(input.len()));
        let segments = || offsets.par_windows(2).map(|pair| pair[0] as usize..pair[1] as usize);
        match self {
            Self::Copy | Self::Upload | Self::Download | Self::RleDecodeU32 => first == input,
            Self::RleTiledDecodeU32
            | Self::AnsDecode
            | Self::DecompressU16
            | Self::DecompressF32 => first == input,
            Self::RleTiledU32 => *outcome == tiled_runs_of(input),
            Self::AnsEncode | Self::CompressU16 | Self::CompressF32 => Device::cpu()
                .decompress(bytemuck::cast_slice(first))
                .is_ok_and(|back| back == bytemuck::cast_slice::<_, u8>(input)),
            Self::ReduceU32 => {
                *first == [input.iter().fold(0_u32, |sum, &word| sum.wrapping_add(word))]
            }
            Self::ScanU32 => {
                let adds_up = |(sums, &word): (&[u32], &u32)| sums[1] == sums[0].wrapping_add(word);
                first.len() == input.len()
                    && first[0] == input[0]
                    && first.par_windows(2).zip(&input[1..]).all(adds_up)
            }
            Self::ScanF32 => {
                let mut exact = 0.0;
                let is_near = |(&sum, &word): (&u32, &u32)| {
                    exact += f64::from(f32::from_bits(word));
                    (f64::from(f32::from_bits(sum)) - exact).abs() <= 1e-3 * exact
                };
                first.len() == input.len() && first.iter().zip(input).all(is_near)
            }
            Self::SelectU32 => {
                let odd =
                    |part: &[u32]| part.iter().copied().filter(|word| word % 2 == 1).collect();
                let parts: Vec<Vec<u32>> = input.par_chunks(1 << 16).map(odd).collect();
                parts.iter().flatten().eq(first)
            }
            Self::RleU32 => *outcome == runs_of(input),
            Self::HistogramU8 => {
                *first == tally(input, 256, |word| word.to_le_bytes().map(usize::from))
            }
            Self::HistogramRgba8 => {
                *first
                    == tally(input, 1024, |word| {
                        [0, 1, 2, 3].map(|c| c * 256 + (word >> (8 * c)) as usize % 256)
                    })
            }
            Self::HistogramF32 => {
                *first
                    == tally(input, FLOAT_BINS, |word| {
                        [(f32::from_bits(word) * FLOAT_BINS as f32) as usize]
                    })
            }
            Self::SortU32
            | Self::SegmentedSortU32
            | Self::SegmentedSortMediumU32
            | Self::SegmentedSortHugeU32 => {
                first.len() == input.len()
                    && segments().all(|part| {
                        is_sorted(&first[part.clone()], &input[part], |&key| key.into())
                    })
            }
            Self::SortU64 => is_sorted(first.as_chunks().0, input.as_chunks().0, |&[low, high]| {
                u64::from(high) << 32 | u64::from(low)
            }),
            Self::Top100U32 => {
                let last = second.last().map(|&index| (input[index as usize], index));
                let up_to_last = input
                    .par_iter()
                    .enumerate()
                    .filter(|&(index, &key)| Some((key, index as u32)) <= last)
                    .count();
                up_to_last == TOP.min(input.len())
                    && first.iter().zip(second).is_sorted_by(|a, b| a < b)
                    && first.iter().eq(second.iter().map(|&index| &input[index as usize]))
            }
            Self::SegmentedReduceU32 | Self::SegmentedReduceHugeU32 => {
                *first
                    == segments()
                        .map(|part| {
                            input[part].iter().fold(0_u32, |sum, &word| sum.wrapping_add(word))
                        })
                        .collect::<Vec<_>>()
            }
            Self::ReduceByKeyU32 => {
                let ([keys, lengths], mut indices) = (runs_of(input), 0..input.len() as u32);
                let sums = lengths.into_iter().map(|length| {
                    indices.by_ref().take(length as usize).fold(0, u32::wrapping_add)
                });
                *outcome == [keys, sums.collect()]
            }
            Self::SortPairsU32 => {
                is_stable_order(input, second)
                    && first.len() == input.len()
                    && first
                        .par_iter()
                        .zip(second)
                        .all(|(&key, &index)| key == input[index as usize])
            }
            Self::ArgsortU32 => is_stable_order(input, second),
        }
    }
}

/// Whether `found` rises, and has the checksum of `given`.
fn is_sorted<K: Sync>(found: &[K], given: &[K], value: impl Fn(&K) -> u64 + Sync) -> bool {
    let checksum = |keys: &[K]| {
        let mixed = keys
            .par_iter()
            .with_min_len(1 << 12)
            .map(&value)
            .map(|key| hash(key as u32 ^ hash((key >> 32) as u32)));
        mixed.map(u64::from).sum::<u64>()
    };
    found.par_windows(2).with_min_len(1 << 12).all(|pair| value(&pair[0]) <= value(&pair[1]))
        && checksum(found) == checksum(given)
}

fn tally<const N: usize>(
    input: &[u32],
    bins: usize,
    bins_of: impl Fn(u32) -> [usize; N] + Sync,
) -> Vec<u32> {
    let count = |part: &[u32]| {
        let mut counts = vec![0; bins];
        part.iter().flat_map(|&word| bins_of(word)).for_each(|bin| counts[bin] += 1);
        counts
    };
    let add = |a: Vec<u32>, b: Vec<u32>| a.iter().zip(b).map(|(a, b)| a + b).collect();
    input.par_chunks(1 << 20).map(count).reduce(|| vec![0; bins], add)
}

/// Pairs of key and index that strictly increase are all different, so no index is missing.
fn is_stable_order(input: &[u32], order: &[u32]) -> bool {
    let pair = |index: u32| input.get(index as usize).map(|&key| (key, index));
    let increases =
        |indices: &[u32]| pair(indices[0]).zip(pair(indices[1])).is_some_and(|(a, b)| a < b);
    order.len() == input.len() && order.par_windows(2).all(increases)
}
