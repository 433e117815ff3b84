use upsweep_gpu::plan::Length;

use super::kernels::{MAX_SELECTED, TopKernels};
use crate::runtime::chunks::{Buffer, Chunks, Host, max_chunk_words};
use crate::runtime::kernels::Keys;
use crate::runtime::memory;
use crate::types::order::Order;
use crate::types::words::words_of;
use crate::{Element, Gpu, Result};

/// The indices of the first keys of each chunk.
pub(super) async fn candidates<K: Element>(
    gpu: &Gpu,
    keys: &[K],
    top: usize,
    order: Order,
) -> Result<Vec<usize>> {
    let mut chunks = Chunks::new(gpu, keys.len(), words_of::<K>());
    let (top, mut candidates) = (top.min(chunks.len), Vec::new());
    let kernels = TopKernels::new(gpu, Keys::of::<K>(order), top, None, chunks.len)?;
    let (found, indices) = (Buffer::new(gpu, top * words_of::<K>())?, Buffer::new(gpu, top)?);
    for part in chunks.ranges() {
        let (inputs, length) = ([Host::words(&keys[part.clone()])], Length::exactly(part.len()));
        chunks
            .run(inputs, |steps, [keys]| {
                kernels.add(steps, keys, [found.span(), indices.span()], length)
            })
            .await?;
        let found = indices.get_vec::<u32>(top.min(part.len())).await?;
        memory::extend(
            &mut candidates,
            found.into_iter().map(|index| part.start + index as usize),
        )?;
    }
    Ok(candidates)
}

/// The places in their rows of each row's first `top` keys, where `top` is from 1 to `row_len`.
pub(super) async fn of_rows<K: Element>(
    gpu: &Gpu,
    keys: &[K],
    row_len: usize,
    top: usize,
    order: Order,
) -> Result<Vec<usize>> {
    let (rows_per_chunk, mut places) =
        (max_chunk_words(gpu) / words_of::<K>() / row_len, Vec::new());
    if rows_per_chunk == 0 || top > MAX_SELECTED {
        for row in keys.chunks(row_len) {
            let mut found = candidates(gpu, row, top, order).await?;
            found.sort_unstable_by_key(|&at| (order.rank(row[at]), at));
            memory::extend(&mut places, found.into_iter().take(top))?;
        }
        return Ok(places);
    }
    let mut chunks = Chunks::of_len(gpu, keys.len(), rows_per_chunk * row_len);
    let kernels = TopKernels::new(gpu, Keys::of::<K>(order), top, Some(row_len), chunks.len)?;
    let most = chunks.len / row_len * top;
    let (found, indices) = (Buffer::new(gpu, most * words_of::<K>())?, Buffer::new(gpu, most)?);
    for part in chunks.ranges() {
        let (inputs, length) = ([Host::words(&keys[part.clone()])], Length::exactly(part.len()));
        let outputs = [found.span(), indices.span()];
        chunks.run(inputs, |steps, [keys]| kernels.add(steps, keys, outputs, length)).await?;
        let found = indices.get_vec::<u32>(part.len() / row_len * top).await?;
        memory::extend(&mut places, found.into_iter().map(|index| index as usize))?;
    }
    Ok(places)
}
