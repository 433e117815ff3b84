use upsweep_gpu::plan::Length;

use super::kernels::{MAX_SELECTED, TopKernels};
use crate::runtime::chunks::{Buffer, Chunks, Host, max_chunk_words};
use crate::runtime::kernels::Keys;
use crate::runtime::memory;
use crate::types::order::Order;
use crate::types::words::words_of;
use crate::{Gpu, Result, SortKey};

/// The indices of the first keys of each chunk.
pub(super) async fn candidates<K: SortKey>(
    gpu: &Gpu,
    keys: &[K],
    top: usize,
    order: Order,
) -> Result<Vec<usize>> {
    find(gpu, keys, Chunks::new(gpu, keys.len(), words_of::<K>()), None, top, order).await
}

/// The places in their rows of each row's first `top` keys, where `top` is from 1 to `row_len`.
pub(super) async fn of_rows<K: SortKey>(
    gpu: &Gpu,
    keys: &[K],
    row_len: usize,
    top: usize,
    order: Order,
) -> Result<Vec<usize>> {
    let rows_per_chunk = max_chunk_words(gpu) / words_of::<K>() / row_len;
    if rows_per_chunk > 0 && top <= MAX_SELECTED {
        let chunks = Chunks::of_len(gpu, keys.len(), rows_per_chunk * row_len);
        return find(gpu, keys, chunks, Some(row_len), top, order).await;
    }
    let mut places = Vec::new();
    for row in keys.chunks(row_len) {
        let mut found = candidates(gpu, row, top, order).await?;
        found.sort_unstable_by_key(|&at| (order.rank(row[at]), at));
        memory::extend(&mut places, found.into_iter().take(top))?;
    }
    Ok(places)
}

/// The indices that each chunk gives. They count from the start of their row, or without rows from the start of `keys`.
async fn find<K: SortKey>(
    gpu: &Gpu,
    keys: &[K],
    mut chunks: Chunks<'_>,
    row_len: Option<usize>,
    top: usize,
    order: Order,
) -> Result<Vec<usize>> {
    let kernels =
        TopKernels::new(gpu, Keys::of::<K>(order), top.min(chunks.len), row_len, chunks.len)?;
    let (most, mut places) = (kernels.output_len(chunks.len), Vec::new());
    let (found, indices) = (Buffer::new(gpu, most * words_of::<K>())?, Buffer::new(gpu, most)?);
    for part in chunks.ranges() {
        let (inputs, length) = ([Host::words(&keys[part.clone()])], Length::exactly(part.len()));
        let outputs = [found.span(), indices.span()];
        chunks.run(inputs, |steps, [keys]| kernels.add(steps, keys, outputs, length)).await?;
        let found = indices.get_vec::<u32>(kernels.output_len(part.len())).await?;
        let first = if row_len.is_some() { 0 } else { part.start };
        memory::extend(&mut places, found.into_iter().map(|index| first + index as usize))?;
    }
    Ok(places)
}
