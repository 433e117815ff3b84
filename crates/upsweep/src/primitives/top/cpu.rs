use super::block_len;
use crate::runtime::cpu::{BLOCK, Cpu, filled};
use crate::runtime::memory;
use crate::runtime::threads::OnThreads;
use crate::types::order::Order;
use crate::{Result, SortKey};

fn best_of<K: SortKey>(cpu: Cpu, block: &[K], order: Order) -> u64 {
    cpu.vectorized(
        #[inline(always)]
        || block.iter().map(|&key| order.rank(key)).fold(u64::MAX, u64::min),
    )
}

/// Keeps the `top` lowest pairs of a rank and an index, in any order.
fn keep_lowest(pairs: &mut Vec<(u64, usize)>, top: usize) {
    if top < pairs.len() {
        pairs.select_nth_unstable(top);
        pairs.truncate(top);
    }
}

/// The indices of the keys in the best blocks, in order.
pub(super) fn candidates<K: SortKey>(
    cpu: Cpu,
    keys: &[K],
    top: usize,
    order: Order,
) -> Result<Vec<usize>> {
    let len = block_len(keys.len(), top);
    let tasks = keys.chunks(len.max(BLOCK));
    let mut blocks = memory::collect((0..keys.len().div_ceil(len)).map(|block| (0, block)))?;
    tasks.zip(blocks.chunks_mut(len.max(BLOCK) / len)).for_each_on_threads(|(task, blocks)| {
        task.chunks(len).zip(blocks).for_each(|(keys, block)| block.0 = best_of(cpu, keys, order));
    });
    keep_lowest(&mut blocks, top);
    blocks.sort_unstable_by_key(|&(_, block)| block);
    // Only the input's last block can be short, and the blocks are in order.
    let short = blocks.last().map_or(0, |last| ((last.1 + 1) * len).saturating_sub(keys.len()));
    filled(blocks.len() * len - short, |at| blocks[at / len].1 * len + at % len)
}

/// The places in their rows of each row's first `top` keys, where `top` is from 1 to `row_len`. A row has one thread.
pub(super) fn of_rows<K: SortKey>(
    cpu: Cpu,
    keys: &[K],
    row_len: usize,
    top: usize,
    order: Order,
) -> Result<Vec<usize>> {
    let (len, rows_per_task) = (block_len(row_len, top), BLOCK.div_ceil(row_len));
    let mut indices = memory::allocate(keys.len() / row_len * top)?;
    let tasks = keys.chunks(rows_per_task * row_len).zip(indices.chunks_mut(rows_per_task * top));
    let outcomes = tasks.map_on_threads(|(rows, indices)| {
        let (mut blocks, mut best) = (Vec::new(), Vec::new());
        for (row, indices) in rows.chunks(row_len).zip(indices.chunks_mut(top)) {
            memory::extend(
                &mut blocks,
                row.chunks(len).enumerate().map(|(at, keys)| (best_of(cpu, keys, order), at * len)),
            )?;
            keep_lowest(&mut blocks, top);
            for (_, start) in blocks.drain(..) {
                memory::extend(
                    &mut best,
                    (start..row_len.min(start + len)).map(|at| (order.rank(row[at]), at)),
                )?;
            }
            keep_lowest(&mut best, top);
            best.sort_unstable();
            indices.iter_mut().zip(best.drain(..)).for_each(|(index, (_, at))| *index = at);
        }
        Ok(())
    });
    outcomes.into_iter().collect::<Result<()>>()?;
    Ok(indices)
}
