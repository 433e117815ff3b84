//! Host slices through a GPU. Each chunk of the indexed side goes up once, and meets only the indices that fall in it.

use upsweep_gpu::plan::Length;

use super::kernels::{GatherKernel, ScatterKernel};
use crate::runtime::chunks::{Chunks, Host};
use crate::runtime::cpu::filled;
use crate::runtime::memory::allocate;
use crate::types::words::words_of;
use crate::{Gpu, Item, Result};

/// The indices at `positions`, as they count from `start`.
fn local(indices: &[usize], positions: &[usize], start: usize) -> Result<Vec<u32>> {
    filled(positions.len(), |at| (indices[positions[at]] - start) as u32)
}

pub(super) async fn gather<T: Item>(gpu: &Gpu, input: &[T], indices: &[usize]) -> Result<Vec<T>> {
    let [indexed, mut chunks] =
        [input.len(), indices.len()].map(|len| Chunks::new(gpu, len, words_of::<T>()));
    let (source, target) = (indexed.buffer::<T>()?, chunks.buffer::<T>()?);
    let (kernel, mut output) =
        (GatherKernel::new(gpu, words_of::<T>(), None)?, allocate(indices.len())?);
    let by_chunk = indexed.grouped(indices.len(), &|at| indices[at] / indexed.len)?;
    for (part, group) in by_chunk.groups() {
        let elements = source.put(Host::words(&input[part.clone()])).await?;
        for positions in group.chunks(chunks.len) {
            let (wanted, length) =
                (local(indices, positions, part.start)?, Length::exactly(positions.len()));
            let inputs = [Host::words(&wanted)];
            chunks
                .run(inputs, |steps, [wanted]| {
                    kernel.add(steps, [elements, wanted, target.span()], length)
                })
                .await?;
            let found = target.get_vec(positions.len()).await?;
            positions.iter().zip(found).for_each(|(&at, element)| output[at] = element);
        }
    }
    Ok(output)
}

pub(super) async fn scatter<T: Item>(
    gpu: &Gpu,
    input: &[T],
    indices: &[usize],
    output: &mut [T],
) -> Result<()> {
    let [mut chunks, indexed] =
        [input.len(), output.len()].map(|len| Chunks::new(gpu, len, words_of::<T>()));
    let (kernel, target) =
        (ScatterKernel::new(gpu, words_of::<T>(), None, indexed.len)?, indexed.buffer::<T>()?);
    let by_chunk = indexed.grouped(indices.len(), &|at| indices[at] / indexed.len)?;
    for (part, group) in by_chunk.groups() {
        let written = target.put(Host::words(&output[part.clone()])).await?;
        // A group keeps the input's order, so the last of equal indices still comes last.
        for positions in group.chunks(chunks.len) {
            let (elements, length) = (
                filled(positions.len(), |at| input[positions[at]])?,
                Length::exactly(positions.len()),
            );
            let wanted = local(indices, positions, part.start)?;
            let inputs = [Host::words(&elements), Host::words(&wanted)];
            chunks
                .run(inputs, |steps, [elements, wanted]| {
                    kernel.add(steps, [elements, wanted, written], length)
                })
                .await?;
        }
        target.get(&mut output[part]).await?;
    }
    Ok(())
}
