use upsweep_gpu::plan::Span;

use super::kernels::SegmentedSortKernels;
use crate::primitives::segments::{self, kernels::Segments};
use crate::primitives::sort::{Pairs, chunked};
use crate::runtime::chunks::{Chunks, Host};
use crate::runtime::kernels::Keys;
use crate::types::order::Order;
use crate::types::words::words_of;
use crate::{Gpu, Item, Result, SortKey};

/// Chunks end where segments do. A segment above a chunk has a sort of its own.
pub(super) async fn sort<K: SortKey, V: Item>(
    gpu: &Gpu,
    mut pairs: Pairs<'_, K, V>,
    offsets: &[usize],
    order: Order,
) -> Result<()> {
    let (mut chunks, mut start) = (Chunks::new(gpu, pairs.len(), 2), 0);
    let kernels =
        SegmentedSortKernels::new(gpu, Keys::of::<K>(order), words_of::<V>(), chunks.len)?;
    let buffers = [chunks.buffer::<K>()?, chunks.buffer::<V>()?];
    while pairs.len() > 0 {
        let beyond = offsets.partition_point(|&offset| offset <= start + chunks.len);
        let end = offsets[if offsets[beyond - 1] > start { beyond - 1 } else { beyond }];
        let part = pairs.split_off(end - start);
        if part.len() > chunks.len {
            chunked::sort(gpu, part, order).await?;
        } else {
            let (_, local) = segments::clipped(offsets, &(start..end))?;
            let spans: [Span; 2] = chunked::upload(&part, &buffers).await?;
            chunks
                .run([Host::words(&local)], |steps, [local]| {
                    kernels.add(steps, spans, Segments::all_of(local))
                })
                .await?;
            chunked::download(part, &buffers).await?;
        }
        start = end;
    }
    Ok(())
}
