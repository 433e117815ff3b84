use crate::runtime::cpu::{BLOCK, Cpu, split_by};
use crate::runtime::memory::allocate;
use crate::runtime::threads::OnThreads;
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
    let tasks =
        offsets[1..].chunks_mut(tiles_per_task).zip(input.chunks(tiles_per_task * block_size));
    let shares: Vec<usize> = tasks.map_on_threads(|(sizes, tiles)| {
        sizes
            .iter_mut()
            .zip(tiles.chunks(block_size))
            .for_each(|(size, tile)| *size = words_in(tile));
        sizes.iter().sum()
    });
    let mut words = 0;
    for offset in &mut offsets {
        words += *offset;
        *offset = words;
    }

    let mut pairs = allocate(words)?;
    input
        .chunks(tiles_per_task * block_size)
        .zip(split_by(&mut pairs, shares))
        .for_each_on_threads(|(tiles, pairs)| {
            let runs =
                tiles.chunks(block_size).flat_map(|tile| tile.chunk_by(|a, b| a.raw() == b.raw()));
            let mut pairs = pairs.as_chunks_mut().0.iter_mut();
            runs.zip(&mut pairs)
                .for_each(|(run, pair)| *pair = [run[0].raw().into() as u32, run.len() as u32]);
        });
    Ok((offsets, pairs))
}

/// `offsets` are those of the tiles that fill `output`.
pub(super) fn decode<T: Element>(
    block_size: usize,
    offsets: &[usize],
    pairs: &[u32],
    output: &mut [T],
) {
    let tiles_per_task = BLOCK.div_ceil(block_size);
    let tasks = output.chunks_mut(tiles_per_task * block_size).zip((0..).step_by(tiles_per_task));
    tasks.for_each_on_threads(|(tiles, first)| {
        let end = offsets[first + tiles.len().div_ceil(block_size)];
        let mut start = 0;
        for &[value, length] in pairs[offsets[first]..end].as_chunks().0 {
            tiles[start..][..length as usize].fill(T::from_raw(value.into()));
            start += length as usize;
        }
    });
}
