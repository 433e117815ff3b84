//! Host slices through a GPU. Each chunk of the indexed side goes up once, and meets only the indices that fall in it.

use upsweep_gpu::steps::{Length, Steps};

use super::gpu::Mover;
use crate::runtime::chunks::{ByChunk, Chunk, chunk_len_of, range_of, words_of};
use crate::runtime::cpu::filled;
use crate::runtime::memory::allocate;
use crate::{Gpu, Item, Result};

fn grouped(indices: &[usize], indexed_len: usize, chunk_len: usize) -> Result<ByChunk> {
    ByChunk::new(indices.len(), indexed_len.div_ceil(chunk_len), |at| indices[at] / chunk_len)
}

/// The indices at `positions`, as they count from `start`.
fn local(indices: &[usize], positions: &[usize], start: usize) -> Result<Vec<u32>> {
    filled(positions.len(), |at| (indices[positions[at]] - start) as u32)
}

pub(super) async fn gather<T: Item>(gpu: &Gpu, input: &[T], indices: &[usize]) -> Result<Vec<T>> {
    let [input_len, len] =
        [input.len(), indices.len()].map(|len| chunk_len_of(gpu, len, words_of::<T>()));
    let (source, places, target) =
        (Chunk::of::<T>(gpu, input_len)?, Chunk::new(gpu, len)?, Chunk::of::<T>(gpu, len)?);
    let (mover, mut output) = (Mover::gather(gpu, words_of::<T>())?, allocate(indices.len())?);
    for (chunk, group) in grouped(indices, input.len(), input_len)?.groups() {
        let part = range_of(chunk, input.len(), input_len);
        let elements = source.put(&input[part.clone()]).await?;
        for positions in group.chunks(len) {
            let wanted = places.put(&local(indices, positions, part.start)?).await?;
            let mut steps = Steps::default();
            mover.add(
                &mut steps,
                [elements, wanted, target.span()],
                Length::exactly(positions.len()),
            );
            steps.submit(gpu)?;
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
    let [len, output_len] =
        [input.len(), output.len()].map(|len| chunk_len_of(gpu, len, words_of::<T>()));
    let (source, places, target) =
        (Chunk::of::<T>(gpu, len)?, Chunk::new(gpu, len)?, Chunk::of::<T>(gpu, output_len)?);
    let mover = Mover::scatter(gpu, words_of::<T>(), output_len)?;
    for (chunk, group) in grouped(indices, output.len(), output_len)?.groups() {
        let part = range_of(chunk, output.len(), output_len);
        let written = target.put(&output[part.clone()]).await?;
        // A group keeps the input's order, so the last of equal indices still comes last.
        for positions in group.chunks(len) {
            let elements = source.put(&filled(positions.len(), |at| input[positions[at]])?).await?;
            let wanted = places.put(&local(indices, positions, part.start)?).await?;
            let mut steps = Steps::default();
            mover.add(&mut steps, [elements, wanted, written], Length::exactly(positions.len()));
            steps.submit(gpu)?;
        }
        target.get(&mut output[part]).await?;
    }
    Ok(())
}
