//! Run lengths in tiles that decode on their own.

#[cfg(feature = "gpu")]
mod chunked;
mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "_planning")]
pub(crate) mod kernels;

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use crate::runtime::blocking::blocking;
#[cfg(feature = "gpu")]
use crate::runtime::cost::Job;
use crate::runtime::memory::allocate;
use crate::runtime::threads::OnThreads;
use crate::{Device, Error, Result, Sample};

const MAX_BLOCK_SIZE: usize = 1 << 20;

fn checked_block_size(block_size: usize) -> Result<usize> {
    if !(1..=MAX_BLOCK_SIZE).contains(&block_size) {
        return Err(Error::invalid(
            "block_size",
            format!("it must be 1 to {MAX_BLOCK_SIZE}, not {block_size}"),
        ));
    }
    Ok(block_size)
}

/// Runs of elements of type `T`, in tiles of `block_size` elements that are each coded alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TiledRuns<T> {
    block_size: usize,
    len: usize,
    offsets: Vec<usize>,
    pairs: Vec<u32>,
    element: PhantomData<T>,
}

impl<T: Sample> TiledRuns<T> {
    /// Checks and takes what [`TiledRuns::offsets`] and [`TiledRuns::pairs`] gave.
    pub fn from_parts(block_size: usize, offsets: Vec<usize>, pairs: Vec<u32>) -> Result<Self> {
        let block_size = checked_block_size(block_size)?;
        if offsets.first() != Some(&0)
            || offsets.last() != Some(&pairs.len())
            || !offsets.is_sorted()
        {
            return Err(Error::invalid(
                "offsets",
                format!("they must rise from 0 to the {} words of the pairs", pairs.len()),
            ));
        }
        let tile_len = |(tile, ends): (usize, &[usize])| {
            let (runs, odd) = pairs[ends[0]..ends[1]].as_chunks::<2>();
            let len: u64 = runs.iter().map(|&[_, length]| u64::from(length)).sum();
            let least = if tile + 2 == offsets.len() { 1 } else { block_size as u64 };
            let is_run =
                |&[value, length]: &[u32; 2]| length > 0 && u64::from(value) >> T::WIDTH == 0;
            if odd.is_empty()
                && runs.iter().all(is_run)
                && (least..=block_size as u64).contains(&len)
            {
                return Ok(len as usize);
            }
            Err(Error::invalid(
                "pairs",
                format!("those of tile {tile} are not runs of {block_size} {} elements", T::NAME),
            ))
        };
        const TILES_IN_TASK: usize = 256;
        let batches = (0..offsets.len().saturating_sub(1)).step_by(TILES_IN_TASK);
        let lens = batches.map_on_threads(|first| {
            (first..)
                .zip(offsets[first..].windows(2).take(TILES_IN_TASK))
                .map(tile_len)
                .sum::<Result<usize>>()
        });
        let len = lens.into_iter().sum::<Result<_>>()?;
        Ok(Self { block_size, len, offsets, pairs, element: PhantomData })
    }

    /// The elements in every tile but the last.
    pub fn block_size(&self) -> usize {
        self.block_size
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The words that each tile has: two for each run.
    pub fn sizes(&self) -> impl ExactSizeIterator<Item = usize> {
        self.offsets.windows(2).map(|ends| ends[1] - ends[0])
    }

    /// The word at which each tile's pairs start, and then the number of words.
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// The bits of each run's element, and its length, in turn.
    pub fn pairs(&self) -> &[u32] {
        &self.pairs
    }
}

/// # Tiled run lengths
///
/// ```
/// let device = upsweep::Device::auto();
/// let runs = device.tiled_rle_encode(&[7_u8, 7, 7, 7, 2], 3)?;
/// assert_eq!(runs.pairs(), [7, 3, 7, 1, 2, 1]);
/// assert_eq!(runs.offsets(), [0, 2, 6]);
/// assert_eq!(device.tiled_rle_decode(&runs, 1..)?, [7, 2]);
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// The runs in each tile of `block_size` elements, which is 1 to 2^20.
    #[blocking]
    pub async fn tiled_rle_encode_async<T: Sample>(
        &self,
        input: &[T],
        block_size: usize,
    ) -> Result<TiledRuns<T>> {
        let block_size = checked_block_size(block_size)?;
        let runs = |(offsets, pairs)| TiledRuns {
            block_size,
            len: input.len(),
            offsets,
            pairs,
            element: PhantomData,
        };
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(Job::STREAM, input.len()).await? {
            return chunked::encode(gpu, input, block_size).await.map(runs);
        }
        cpu::encode(self.cpu, input, block_size).map(runs)
    }

    /// The elements of a range of tiles. `..` is all of them.
    #[blocking]
    pub async fn tiled_rle_decode_async<T: Sample>(
        &self,
        runs: &TiledRuns<T>,
        tiles: impl RangeBounds<usize>,
    ) -> Result<Vec<T>> {
        let (bounds, count) =
            ((tiles.start_bound().cloned(), tiles.end_bound().cloned()), runs.offsets.len() - 1);
        let Some(wanted) = runs.offsets[1..].get(bounds).map(<[_]>::len) else {
            return Err(Error::invalid(
                "tiles",
                format!("the range is not within the {count} tiles"),
            ));
        };
        let first = count - runs.offsets[1..][(bounds.0, Bound::Unbounded)].len();
        let elements_before = |tile: usize| runs.len.min(tile * runs.block_size);
        let mut output = allocate(elements_before(first + wanted) - elements_before(first))?;
        let offsets = &runs.offsets[first..=first + wanted];
        #[cfg(feature = "gpu")]
        if let Some(gpu) = self.gpu_for(Job::STREAM, output.len()).await? {
            chunked::decode(gpu, runs.block_size, offsets, &runs.pairs, &mut output).await?;
            return Ok(output);
        }
        cpu::decode(runs.block_size, offsets, &runs.pairs, &mut output);
        Ok(output)
    }
}
