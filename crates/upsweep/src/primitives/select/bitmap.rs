//! Compaction on the CPU. Threads first mark the chosen elements, a bit each, which tells every
//! block where its output goes; then they pack the marked elements with vector shuffles.

use fearless_simd::{Simd, SimdBase, SimdMask, dispatch, u8x64};

use crate::Result;
use crate::runtime::cpu::{BLOCK, Cpu, split_by};
use crate::runtime::memory::allocate;
use crate::runtime::threads::OnThreads;
use crate::types::element::Scalar;

const WORD: usize = u64::BITS as usize;
/// Elements flagged at a time: enough for the compiler's vector loops to get going.
const BATCH: usize = 16 * WORD;

pub(crate) struct Bitmap {
    cpu: Cpu,
    words: Vec<u64>,
    /// Marked elements in each block.
    counts: Vec<usize>,
}

impl Bitmap {
    /// `flag(start, flags)` sets a byte to 1 or 0 for each element from `start` on. It must be inlined.
    pub fn new(cpu: Cpu, len: usize, flag: impl Fn(usize, &mut [u8]) + Sync) -> Result<Self> {
        let mut words = allocate(len.div_ceil(WORD))?;
        let blocks = words.chunks_mut(BLOCK / WORD).enumerate();
        let counts = blocks
            .map_on_threads(|(block, words)| dispatch!(cpu.level, simd => mark(simd, words, block * BLOCK, len, &flag)));
        Ok(Self { cpu, words, counts })
    }

    /// The other elements, of `len`.
    pub fn inverted(mut self, len: usize) -> Self {
        self.words.iter_mut().for_each(|word| *word = !*word);
        if let Some(last) = self.words.last_mut() {
            *last &= u64::MAX >> (len.wrapping_neg() % WORD);
        }
        self.counts
            .iter_mut()
            .enumerate()
            .for_each(|(block, count)| *count = BLOCK.min(len - block * BLOCK) - *count);
        self
    }

    /// The marked elements of `input`.
    pub fn values<T: Scalar>(&self, input: &[T]) -> Result<Vec<T>> {
        let input = bytemuck::cast_slice::<T, T::Bits>(input);
        self.gather(|start, words, output| {
            let output = bytemuck::cast_slice_mut(output);
            dispatch!(self.cpu.level, simd => pack(simd, &input[start..], words, output));
        })
    }

    /// The indices of the marked elements.
    pub fn indices(&self) -> Result<Vec<usize>> {
        self.gather(|start, words, output| {
            dispatch!(self.cpu.level, simd => list(simd, start, words, bytemuck::cast_slice_mut(output)));
        })
    }

    /// `fill(start, words, output)` writes the output of the block that begins at `start`.
    fn gather<T: bytemuck::Zeroable + Send>(
        &self,
        fill: impl Fn(usize, &[u64], &mut [T]) + Sync,
    ) -> Result<Vec<T>> {
        let mut output = allocate(self.counts.iter().sum())?;
        let parts = split_by(&mut output, self.counts.iter().copied());
        let blocks = self.words.chunks(BLOCK / WORD).zip(parts).enumerate();
        blocks.for_each_on_threads(|(block, (words, part))| fill(block * BLOCK, words, part));
        Ok(output)
    }
}

#[inline(always)]
fn mark<S: Simd>(
    simd: S,
    words: &mut [u64],
    start: usize,
    len: usize,
    flag: &impl Fn(usize, &mut [u8]),
) -> usize {
    let mut count = 0;
    let mut flags = [0; BATCH];
    for (words, start) in words.chunks_mut(BATCH / WORD).zip((start..).step_by(BATCH)) {
        let (used, past_the_end) = flags.split_at_mut(BATCH.min(len - start));
        flag(start, used);
        past_the_end.fill(0);
        for (word, flags) in words.iter_mut().zip(flags.as_chunks::<WORD>().0) {
            *word = u8x64::from_slice(simd, flags).simd_eq(1).to_bitmask();
            count += word.count_ones() as usize;
        }
    }
    count
}

#[inline(always)]
fn pack<S: Simd, T: Scalar>(simd: S, input: &[T], words: &[u64], output: &mut [T]) {
    let lanes = T::Vector::<S>::LEN;
    let mut filled = 0;
    for (&word, elements) in words.iter().zip(input.chunks(WORD)) {
        // Vectors are stored whole, so they need room beyond what is kept.
        if word == 0 || elements.len() < WORD || filled + WORD > output.len() {
            for bit in set_bits(word) {
                output[filled] = elements[bit];
                filled += 1;
            }
            continue;
        }
        for first in (0..WORD).step_by(lanes) {
            let bits = (word >> first) & (u64::MAX >> (WORD - lanes));
            let vector = T::Vector::from_slice(simd, &elements[first..first + lanes]);
            let packed = vector.compress(SimdMask::from_bitmask(simd, bits));
            packed.store_slice(&mut output[filled..filled + lanes]);
            filled += bits.count_ones() as usize;
        }
    }
}

/// The unsigned integer that is as wide as an index.
#[cfg(target_pointer_width = "64")]
type Index = u64;
#[cfg(not(target_pointer_width = "64"))]
type Index = u32;

#[inline(always)]
fn list<S: Simd>(simd: S, start: usize, words: &[u64], output: &mut [Index]) {
    let (lanes, mut filled) = (<Index as Scalar>::Vector::<S>::LEN, 0);
    let lane_numbers = <Index as Scalar>::Vector::<S>::from_fn(simd, |lane| lane as Index);
    for (&word, first) in words.iter().zip((start..).step_by(WORD)) {
        // One at a time is faster for fewer indices than the word has vectors.
        if word.count_ones() as usize <= WORD / lanes / 2
            || lanes < 4
            || filled + WORD > output.len()
        {
            for bit in set_bits(word) {
                output[filled] = (first + bit) as Index;
                filled += 1;
            }
            continue;
        }
        for lane in (0..WORD).step_by(lanes) {
            let bits = (word >> lane) & (u64::MAX >> (WORD - lanes));
            let packed = (lane_numbers + (first + lane) as Index)
                .compress(SimdMask::from_bitmask(simd, bits));
            packed.store_slice(&mut output[filled..filled + lanes]);
            filled += bits.count_ones() as usize;
        }
    }
}

#[inline(always)]
fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}
