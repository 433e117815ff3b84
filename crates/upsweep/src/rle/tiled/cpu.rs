use rayon::prelude::*;

use crate::cpu::{BLOCK, Cpu, allocate, split_by};
use crate::{Element, Result};

/// Counts each tile's runs, scans the counts, and then writes the runs. Gives offsets and pairs.
pub(super) fn encode<T: Element>(
    cpu: Cpu,
    input: &[T],
    block_size: usize,
) -> Result<(Vec<usize>, Vec<u32>)> {
    let words_in = |tile: &[T]| {
        cpu.vectorized(
            #[inline(always)]
            || {
                2 + 2 * tile
                    .iter()
                    .zip(&tile[1..])
                    .map(|(a, b)| u32::from(a.raw() != b.raw()))
                    .sum::<u32>() as usize
            },
        )
    };
    let tiles_per_task = BLOCK.div_ceil(block_size);
    let mut offsets = allocate(input.len().div_ceil(block_size) + 1)?;
    let sized =
        offsets[1..].par_iter_mut().zip(input.par_chunks(block_size)).with_min_len(tiles_per_task);
    sized.for_each(|(size, tile)| *size = words_in(tile));
    let shares: Vec<usize> =
        offsets[1..].chunks(tiles_per_task).map(|sizes| sizes.iter().sum()).collect();
    let mut words = 0;
    for offset in &mut offsets {
        words += *offset;
        *offset = words;
    }

    let mut pairs = allocate(words)?;
    input.par_chunks(tiles_per_task * block_size).zip(split_by(&mut pairs, shares)).for_each(
        |(tiles, pairs)| {
            let runs =
                tiles.chunks(block_size).flat_map(|tile| tile.chunk_by(|a, b| a.raw() == b.raw()));
            let mut pairs = pairs.as_chunks_mut().0.iter_mut();
            runs.zip(&mut pairs)
                .for_each(|(run, pair)| *pair = [run[0].raw().into() as u32, run.len() as u32]);
        },
    );
    Ok((offsets, pairs))
}

/// `offsets` are those of the tiles that fill `output`.
pub(super) fn decode<T: Element>(
    block_size: usize,
    offsets: &[usize],
    pairs: &[u32],
    output: &mut [T],
) {
    let tiles = output.par_chunks_mut(block_size).zip(offsets.par_windows(2));
    tiles.with_min_len(BLOCK.div_ceil(block_size)).for_each(|(tile, ends)| {
        let mut start = 0;
        for &[value, length] in pairs[ends[0]..ends[1]].as_chunks().0 {
            tile[start..][..length as usize].fill(T::from_raw(value.into()));
            start += length as usize;
        }
    });
}
