use upsweep_gpu::plan::Length;

use super::kernels::SearchKernel;
use crate::runtime::chunks::{Chunks, Host};
use crate::runtime::cpu::filled;
use crate::runtime::kernels::Keys;
use crate::runtime::memory::allocate;
use crate::types::order::Order;
use crate::types::words::words_of;
use crate::{Element, Gpu, Result};

/// The most queries in a chunk. Each makes up to 25 loads that miss the cache, so more could meet a watchdog.
const MOST_QUERIES: usize = 1 << 22;

/// The host finds the chunk of keys that each query falls in, from the chunks' last keys, and the GPU its place there.
pub(super) async fn search<K: Element>(
    gpu: &Gpu,
    sorted: &[K],
    queries: &[K],
    order: Order,
    counts_equals: bool,
) -> Result<Vec<usize>> {
    let [searched, mut chunks] = [sorted.len(), queries.len().min(MOST_QUERIES)]
        .map(|len| Chunks::new(gpu, len, words_of::<K>()));
    let (keys, found) = (searched.buffer::<K>()?, chunks.buffer::<u32>()?);
    let (kernel, mut places) =
        (SearchKernel::new(gpu, Keys::of::<K>(order))?, allocate::<usize>(queries.len())?);
    // The last chunk takes whatever lies past the others, so its last key is left out.
    let last_ranks =
        Vec::from_iter(searched.ranges().skip(1).map(|next| order.rank(sorted[next.start - 1])));
    let by_chunk = searched.grouped(queries.len(), &|at| {
        let rank = order.rank(queries[at]);
        last_ranks.partition_point(|&last| last < rank || counts_equals && last == rank)
    })?;
    for (part, group) in by_chunk.groups() {
        let keys = keys.put(Host::words(&sorted[part.clone()])).await?;
        for positions in group.chunks(chunks.len) {
            let asked = filled(positions.len(), |at| queries[positions[at]])?;
            let lengths = [part.len(), positions.len()].map(Length::exactly);
            let run = chunks.run([Host::words(&asked)], |steps, [asked]| {
                kernel.add(steps, [keys, asked, found.span()], lengths, counts_equals);
            });
            run.await?;
            let found = found.get_vec::<u32>(positions.len()).await?;
            positions
                .iter()
                .zip(found)
                .for_each(|(&at, place)| places[at] = part.start + place as usize);
        }
    }
    Ok(places)
}
