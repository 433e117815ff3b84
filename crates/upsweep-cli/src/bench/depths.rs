//! The sorts that a frame has: of depths with their indices, at the sizes that a renderer meets.

use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;
use rayon::prelude::*;
use upsweep::wgpu::CommandEncoder;
use upsweep::{Device, Gpu, Len, SegmentedSort, Slice, Sort, SortOptions, TopK, TopKBuilder, Word};

use super::Timed;
use super::cases::hash;
use super::on_cpu::repeat;
use super::on_gpu::{Ballast, WARM_UP, time_warm};

const LARGEST: usize = 1 << 24;
/// The tiles of 16×16 pixels in a 1080p frame.
const TILES: u32 = 8160;
/// A tile's number and a depth.
const TILE_KEY_BITS: u32 = 13 + 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum DepthCase {
    SortDepths,
    #[value(name = "sort-depths-in-2^24")]
    SortDepthsInLargePlan,
    SortTiles,
    #[value(name = "sort-rows-of-256")]
    SortRowsOf256,
    #[value(name = "sort-rows-of-4096")]
    SortRowsOf4096,
    #[value(name = "sort-rows-of-131072")]
    SortRowsOf131072,
    #[value(name = "top-50")]
    Top50,
    #[value(name = "top-1000")]
    Top1000,
    #[value(name = "top-50-rows")]
    Top50Rows,
}

/// The times, the keys and the indices that came out, and the scratch of a plan.
type Run<K> = (Vec<Duration>, (Vec<K>, Vec<u32>), Option<u64>);

/// Uniform in [0.1, 100). `bench/cub.cu` has the same.
fn depth(index: u32) -> f32 {
    (0.1 + 99.9 * f64::from(hash(index) >> 8) / f64::from(1 << 24)) as f32
}

fn tile_key(index: u32) -> u64 {
    u64::from(hash(!index) % TILES) << 32 | u64::from(depth(index).to_bits())
}

impl DepthCase {
    /// The numbers of keys that it runs with, each cut to `most`.
    pub fn sizes(self, most: usize) -> Vec<usize> {
        let sizes: &[usize] = match self {
            Self::SortDepths => &[1 << 10, 1 << 12, 1 << 16, 1 << 20, 6_000_000, LARGEST],
            Self::SortDepthsInLargePlan => &[1 << 10, 1 << 16, 1 << 20],
            Self::Top50 => &[1 << 17],
            _ => &[LARGEST],
        };
        let mut sizes = Vec::from_iter(sizes.iter().map(|&size| size.min(most)));
        sizes.dedup();
        sizes
    }

    fn row_len(self, n: usize) -> Option<usize> {
        match self {
            Self::SortRowsOf256 => Some(256),
            Self::SortRowsOf4096 => Some(4096),
            Self::SortRowsOf131072 => Some(131_072),
            Self::Top50Rows => Some(n.div_ceil(128)),
            _ => None,
        }
    }

    fn top(self) -> Option<usize> {
        match self {
            Self::Top50 | Self::Top50Rows => Some(50),
            Self::Top1000 => Some(1000),
            _ => None,
        }
    }

    /// Times it on `n` keys, and checks the result.
    pub(super) fn measure(self, gpu: Option<&Gpu>, n: usize) -> Result<Timed> {
        let indices = (0..n as u32).into_par_iter();
        match self {
            Self::SortTiles => {
                self.measure_keys(gpu, &indices.map(tile_key).collect::<Vec<_>>(), TILE_KEY_BITS)
            }
            _ => self.measure_keys(gpu, &indices.map(depth).collect::<Vec<_>>(), 32),
        }
    }

    fn measure_keys<K: Word>(self, gpu: Option<&Gpu>, keys: &[K], bits: u32) -> Result<Timed> {
        let (n, row_len) = (keys.len(), self.row_len(keys.len()).unwrap_or(keys.len()));
        let offsets = Vec::from_iter((0..n).step_by(row_len).chain([n]));
        let (times, (sorted, indices), scratch_bytes) = match gpu {
            Some(gpu) => self.on_gpu(gpu, keys, &offsets, bits)?,
            None => self.on_cpu(keys, &offsets, bits)?,
        };

        // Pairs that strictly rise are all different. So if as many lie up to the last as came out, none is missing.
        let kept = self.top().unwrap_or(n).min(row_len).min(n);
        let rows =
            keys.par_chunks(row_len).zip(sorted.par_chunks(kept)).zip(indices.par_chunks(kept));
        let is_right = [sorted.len(), indices.len()] == [kept * (offsets.len() - 1); 2]
            && rows.zip(&offsets).all(|(((row, sorted), indices), &start)| {
                // A sort's values count from the first row, and the indices of top K from their own.
                let first = if self.top().is_some() { 0 } else { start };
                let pair = |&index: &u32| (row.get((index as usize).wrapping_sub(first)), index);
                let (last, all) =
                    (indices.last().map(pair), first as u32..(first + row.len()) as u32);
                all.filter(|index| Some(pair(index)) <= last).count() == kept
                    && indices.iter().map(pair).is_sorted_by(|a, b| a < b)
                    && sorted.iter().map(Some).eq(indices.iter().map(|index| pair(index).0))
            });
        ensure!(is_right, "the result is wrong");
        let value_bytes = if self.top().is_some() { 0 } else { 4 * n };
        Ok(Timed { n, times, input_bytes: size_of_val(keys) + value_bytes, scratch_bytes })
    }

    fn on_cpu<K: Word>(self, keys: &[K], offsets: &[usize], bits: u32) -> Result<Run<K>> {
        let (device, options) = (Device::cpu(), SortOptions::new().bits(0..bits));
        if let Some(top) = self.top() {
            let (times, (best, indices)) = repeat(
                || (),
                |()| match self.row_len(keys.len()) {
                    Some(row_len) => device.top_k_rows(keys, row_len, top, options),
                    None => device.top_k(keys, top, options),
                },
            )?;
            return Ok((times, (best, indices.into_iter().map(|at| at as u32).collect()), None));
        }
        let unsorted = || (keys.to_vec(), Vec::from_iter(0..keys.len() as u32));
        let (times, pairs) = repeat(unsorted, |(mut keys, mut values)| {
            match self.row_len(keys.len()) {
                Some(_) => device.segmented_sort_pairs(&mut keys, &mut values, offsets, options)?,
                None => device.sort_pairs_with(&mut keys, &mut values, options)?,
            }
            Ok((keys, values))
        })?;
        Ok((times, pairs, None))
    }

    fn on_gpu<K: Word>(
        self,
        gpu: &Gpu,
        keys: &[K],
        offsets: &[usize],
        bits: u32,
    ) -> Result<Run<K>> {
        let (n, is_in_large_plan) = (keys.len(), self == Self::SortDepthsInLargePlan);
        let capacity = if is_in_large_plan { LARGEST } else { n };
        let given = [gpu.upload(keys)?, gpu.upload(&Vec::from_iter(0..n as u32))?];
        let [sorted, indices] =
            &[gpu.upload(&vec![K::zeroed(); capacity])?, gpu.upload(&vec![0_u32; capacity])?];
        let unsort = |encoder: &mut CommandEncoder| {
            for (from, to) in given.iter().zip([sorted, indices]).filter(|_| self.top().is_none()) {
                encoder.copy_buffer_to_buffer(from, 0, to, 0, from.size());
            }
        };
        let ballast = Ballast::new(gpu)?;
        let time = |work: &dyn Fn(&mut CommandEncoder) -> upsweep::Result<()>| {
            time_warm(gpu, ballast.as_ref(), WARM_UP, unsort, work)
        };

        let (times, scratch_bytes) = if let Some(top) = self.top() {
            let builder = TopK::<K>::builder(top).capacity(n);
            let plan = self.row_len(n).into_iter().fold(builder, TopKBuilder::rows).build(gpu)?;
            (
                time(&|encoder| plan.record(encoder, &given[0], sorted, indices, Len::All))?,
                plan.scratch_bytes(),
            )
        } else if self.row_len(n).is_some() {
            let plan = SegmentedSort::<K>::builder().values::<u32>().capacity(n).build(gpu)?;
            let offsets = gpu.upload(&Vec::from_iter(offsets.iter().map(|&at| at as u32)))?;
            (
                time(&|encoder| plan.record(encoder, sorted, indices, &offsets, Len::All))?,
                plan.scratch_bytes(),
            )
        } else {
            let plan =
                Sort::<K>::builder().values::<u32>().bits(0..bits).capacity(capacity).build(gpu)?;
            let word = gpu.upload(&[n as u32])?;
            let len = if is_in_large_plan { Len::OnGpu(Slice::new(&word)) } else { Len::All };
            (time(&|encoder| plan.record(encoder, sorted, indices, len))?, plan.scratch_bytes())
        };
        let len = self.top().map_or(n, |top| top.min(offsets[1]) * (offsets.len() - 1));
        let found = (
            gpu.download(Slice::new(sorted).range(..len))?,
            gpu.download(Slice::new(indices).range(..len))?,
        );
        Ok((times, found, Some(scratch_bytes)))
    }
}
