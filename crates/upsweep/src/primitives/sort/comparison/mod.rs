//! Sorting and selection by comparison on the CPU, in vectors.
//!
//! Keys become unsigned integers in the same order, so that one quicksort of each width serves every type. That is not
//! stable, but only zeros and NaNs can tell, and those are put back in their order afterwards.

#![cfg_attr(
    not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")),
    allow(unused, reason = "other CPUs take the plain loops")
)]

mod counting;
mod indices;
mod network;
mod partition;
mod quicksort;

use bytemuck::{cast_slice, cast_slice_mut};

use self::network::MOST_BYTES;
use crate::runtime::cpu::{BLOCK, Cpu};
use crate::runtime::memory::{allocate, collect};
use crate::runtime::threads::OnThreads;
use crate::types::element::{Bits, Kind, Ordered, Scalar};
use crate::{Result, SortKey};

/// The bytes of short rows that are turned into integers at a time.
const BATCH_BYTES: usize = 8 << 10;

/// Calls a generic method with the integer that keys are sorted as. There are no networks for bytes.
macro_rules! widened {
    ($self:ident.$method:ident::<$K:ident>($($argument:expr),*)) => {
        if const { $K::WIDTH == 8 } {
            $self.$method::<$K, u16>($($argument),*)
        } else {
            $self.$method::<$K, $K::Bits>($($argument),*)
        }
    };
}

/// How many NaNs have the sign bit. Taking it off a float's unsigned key wraps those round to the top.
#[inline(always)]
fn negative_nans<K: Ordered>() -> K::Bits {
    K::Bits::from_low_bits(if K::KIND == Kind::Float { (!K::LOWEST.raw()).into() } else { 0 })
}

/// Like [`Ordered::order_key`], but no two keys give the same integer: −0 is under +0, and NaNs keep their bits.
#[inline(always)]
fn to_unsigned<K: Ordered>(key: K) -> K::Bits {
    let (bits, sign) = (key.raw(), K::Bits::from_low_bits(1 << (K::WIDTH - 1)));
    match K::KIND {
        Kind::Float => if bits >= sign { !bits } else { bits | sign }.minus(negative_nans::<K>()),
        _ => key.order_key(),
    }
}

#[inline(always)]
fn from_unsigned<K: Ordered>(integer: K::Bits) -> K {
    let (bits, sign) =
        (integer.plus(negative_nans::<K>()), K::Bits::from_low_bits(1 << (K::WIDTH - 1)));
    match K::KIND {
        Kind::Float => bytemuck::cast(if bits >= sign { bits ^ sign } else { !bits }),
        Kind::Signed => bytemuck::cast(bits ^ sign),
        Kind::Unsigned => bytemuck::cast(bits),
    }
}

/// Whether a float is −0, or a NaN other than the usual one. Without those, equal keys have equal bits.
#[inline(always)]
fn is_unusual<K: Ordered>(key: K) -> bool {
    let usual_nan = K::HIGHEST.raw() | K::Bits::from_low_bits(K::HIGHEST.raw().into() >> 1);
    let is_negative_zero = key.raw() == K::Bits::from_low_bits(1 << (K::WIDTH - 1));
    K::KIND == Kind::Float
        && is_negative_zero
            | (to_unsigned(key) > to_unsigned(K::HIGHEST)) & (key.raw() != usual_nan)
}

/// The zeros and the NaNs of a row, in their order.
struct Ties<K>([Vec<K>; 2]);

impl<K: Ordered> Ties<K> {
    fn of(row: impl Iterator<Item = K> + Clone) -> Result<Self> {
        let equals = |tie: K::Bits| collect(row.clone().filter(|key| key.order_key() == tie));
        Ok(Self([equals(K::zeroed().order_key())?, equals(K::Bits::HIGHEST)?]))
    }

    fn restore(self, sorted: &mut [K], flip: K::Bits) {
        for ties in self.0.iter().filter(|ties| !ties.is_empty()) {
            let start =
                sorted.partition_point(|key| key.order_key() ^ flip < ties[0].order_key() ^ flip);
            sorted[start..][..ties.len()].copy_from_slice(ties);
        }
    }
}

/// Sorts rows of one length, or selects in them. It keeps the scratch of one thread, and shares a long row among all.
pub struct RowSorter {
    cpu: Cpu,
    /// All ones to descend.
    flip: u64,
    scratch: Vec<u64>,
}

impl RowSorter {
    /// In ascending order.
    pub fn new(cpu: Cpu) -> Self {
        Self::flipped(cpu, 0)
    }

    pub(super) fn flipped(cpu: Cpu, flip: u64) -> Self {
        Self { cpu, flip, scratch: Vec::new() }
    }

    /// Sorts each row of `input` into `keys`, or with no `input` those in `keys`. Given `ranks`, which rise, it only goes
    /// so far that each of those has its key, with none higher before it and none lower after it.
    pub fn sort<K: SortKey>(
        &mut self,
        input: Option<&[K]>,
        keys: &mut [K],
        len: usize,
        ranks: Option<&[usize]>,
    ) -> Result<()> {
        if len > quicksort::leaf_len(self.cpu, size_of::<K>().max(2), ranks) {
            let mut rows = keys.chunks_mut(len).enumerate();
            return rows.try_for_each(|(at, row)| {
                self.sort_long(input.map(|input| &input[at * len..][..len]), row, ranks)
            });
        }
        widened!(self.sort_short::<K>(input, keys, len.max(1)))
    }

    /// The keys of each row that a sort would put at `ranks`, in any order. Those are either `count` for all rows, or so
    /// many for each.
    pub fn select<K: SortKey>(
        &mut self,
        input: &[K],
        len: usize,
        (ranks, count): (&[usize], usize),
        output: &mut [K],
    ) -> Result<()> {
        let mut ranks = ranks.chunks(count).cycle();
        let (mut keys, mut rising) =
            (allocate::<K::Bits>(input.len().min(len.max(BATCH_BYTES / len * len)))?, Vec::new());
        for (input, output) in
            input.chunks(keys.len()).zip(output.chunks_mut(keys.len() / len * count))
        {
            let keys = &mut keys[..input.len()];
            self.encode(Some(input), keys);
            let is_short = len <= quicksort::short_len(self.cpu, size_of::<K>().max(2));
            if is_short {
                self.sort(None, keys, len, None)?;
            }
            for ((row, output), ranks) in
                keys.chunks_mut(len).zip(output.chunks_mut(count)).zip(&mut ranks)
            {
                if !is_short {
                    ranks.clone_into(&mut rising);
                    rising.sort_unstable();
                    self.sort_unsigned(row, Some(&rising));
                }
                output
                    .iter_mut()
                    .zip(ranks)
                    .for_each(|(key, &rank)| *key = from_unsigned(row[rank]));
            }
        }
        Ok(())
    }

    /// Rows go through the network from one part of the scratch to another. Each overwrites the surplus of the one before.
    fn sort_short<K: Ordered, W: Bits>(
        &mut self,
        input: Option<&[K]>,
        keys: &mut [K],
        len: usize,
    ) -> Result<()> {
        let batch = (BATCH_BYTES / size_of::<W>() / len * len).min(keys.len());
        let half = (batch * size_of::<W>() + MOST_BYTES).div_ceil(64) * 8;
        self.scratch.resize(self.scratch.len().max(2 * half + 8), 0);
        let (cpu, flip) = (self.cpu, K::Bits::from_low_bits(self.flip));
        let aligned = self.scratch.as_ptr().align_offset(64).min(8);
        let (scratch, half) =
            (cast_slice_mut::<u64, W>(&mut self.scratch[aligned..]), half * 8 / size_of::<W>());
        let decoded =
            move |integer: W| from_unsigned::<K>(K::Bits::from_low_bits(integer.into()) ^ flip);
        for (keys, first) in keys.chunks_mut(batch.max(1)).zip((0..).step_by(batch.max(1))) {
            let (own, integers) =
                (input.map_or(&*keys, |input| &input[first..][..keys.len()]), &mut *scratch);
            let has_unusual = cpu.vectorized(
                #[inline(always)]
                move || {
                    let mut has_unusual = false;
                    for (integer, &key) in integers.iter_mut().zip(own) {
                        *integer = W::from_low_bits((to_unsigned(key) ^ flip).into());
                        has_unusual |= is_unusual(key);
                    }
                    has_unusual
                },
            );
            for start in (0..keys.len()).step_by(len) {
                quicksort::sort_short(cpu, scratch, [start, half + start], len);
            }
            let (before, sorted) = scratch.split_at(half);
            cpu.vectorized(
                #[inline(always)]
                || {
                    keys.iter_mut()
                        .zip(sorted)
                        .for_each(move |(key, &integer)| *key = decoded(integer))
                },
            );
            if has_unusual {
                for (row, before) in keys.chunks_mut(len).zip(before.chunks(len)) {
                    let before = before.iter().map(|&integer| decoded(integer));
                    if before.clone().any(is_unusual) {
                        Ties::of(before)?.restore(row, flip);
                    }
                }
            }
        }
        Ok(())
    }

    fn sort_long<K: Ordered>(
        &self,
        input: Option<&[K]>,
        keys: &mut [K],
        ranks: Option<&[usize]>,
    ) -> Result<()> {
        let (integers, flip) =
            (cast_slice_mut::<K, K::Bits>(keys), K::Bits::from_low_bits(self.flip));
        let ties = (self.encode(input, integers) && ranks.is_none())
            .then(|| Ties::of(integers.iter().map(|&integer| from_unsigned::<K>(integer ^ flip))))
            .transpose()?;
        self.sort_unsigned(integers, ranks);
        if K::KIND != Kind::Unsigned || self.flip != 0 {
            integers.chunks_mut(BLOCK).for_each_on_threads(|block| {
                self.cpu.vectorized(
                    #[inline(always)]
                    move || {
                        block.iter_mut().for_each(|integer| {
                            *integer = from_unsigned::<K>(*integer ^ flip).raw()
                        })
                    },
                )
            });
        }
        if let Some(ties) = ties {
            ties.restore(keys, flip);
        }
        Ok(())
    }

    /// Applies [`to_unsigned`] to `input`, or else to the keys whose bits `output` holds. It says whether any is unusual.
    fn encode<K: Ordered>(&self, input: Option<&[K]>, output: &mut [K::Bits]) -> bool {
        let flip = K::Bits::from_low_bits(self.flip);
        let encode_block = |(at, block): (usize, &mut [K::Bits])| {
            let input = input.map(|input| cast_slice::<K, K::Bits>(&input[at * BLOCK..]));
            self.cpu.vectorized(
                #[inline(always)]
                move || {
                    let mut has_unusual = false;
                    let mut encoded = |bits| {
                        has_unusual |= is_unusual::<K>(bytemuck::cast(bits));
                        to_unsigned::<K>(bytemuck::cast(bits)) ^ flip
                    };
                    match input {
                        Some(input) => block
                            .iter_mut()
                            .zip(input)
                            .for_each(|(integer, &bits)| *integer = encoded(bits)),
                        None => block.iter_mut().for_each(|integer| *integer = encoded(*integer)),
                    }
                    has_unusual
                },
            )
        };
        output.chunks_mut(BLOCK).enumerate().map_on_threads(encode_block).contains(&true)
    }

    fn sort_unsigned<B: Bits>(&self, integers: &mut [B], ranks: Option<&[usize]>) {
        let are_many = ranks.is_none() && integers.len() >= counting::LEAST_SHORTS;
        if const { B::WIDTH == 8 } || const { B::WIDTH == 16 } && are_many {
            counting::sort(integers);
        } else {
            quicksort::sort(self.cpu, integers, ranks);
        }
    }
}
