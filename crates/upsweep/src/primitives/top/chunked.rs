use upsweep_gpu::plan::Length;

use super::kernels::TopKernels;
use crate::runtime::chunks::{Buffer, Chunks, Host};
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
    let kernels = TopKernels::new(gpu, Keys::of::<K>(order), top, chunks.len)?;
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
