use upsweep_gpu::steps::{Length, Steps};

use super::kernels::{DecodeKernel, EncodeKernels};
use crate::runtime::chunks::{Chunk, chunk_len};
use crate::runtime::memory;
use crate::{Element, Gpu, Result};

/// Whole tiles, whose pairs fit a chunk however many runs there are.
fn values_per_chunk(gpu: &Gpu, len: usize, block_size: usize) -> usize {
    let most = chunk_len(gpu, usize::MAX) / 2;
    ((most / block_size).max(1) * block_size).min(len).max(1)
}

pub(super) async fn encode<T: Element>(
    gpu: &Gpu,
    input: &[T],
    block_size: usize,
) -> Result<(Vec<usize>, Vec<u32>)> {
    let len = values_per_chunk(gpu, input.len(), block_size);
    let (kernels, tiles) =
        (EncodeKernels::new(gpu, size_of::<T>(), block_size, len)?, len.div_ceil(block_size));
    let (source, pairs) = (Chunk::new(gpu, len)?, Chunk::new(gpu, 2 * len)?);
    let (sizes, offsets) = (Chunk::new(gpu, tiles)?, Chunk::new(gpu, tiles + 1)?);
    let (mut all_offsets, mut all_pairs) = (vec![0], Vec::new());
    for part in input.chunks(len) {
        let mut steps = Steps::default();
        let outputs = [&sizes, &offsets, &pairs].map(Chunk::span);
        kernels.add(
            &mut steps,
            source.put_packed(part).await?,
            outputs,
            Length::exactly(part.len()),
        );
        steps.submit(gpu)?;
        let ends = offsets.get_vec::<u32>(part.len().div_ceil(block_size) + 1).await?;
        memory::extend(
            &mut all_offsets,
            ends[1..].iter().map(|&end| all_pairs.len() + end as usize),
        )?;
        memory::extend(&mut all_pairs, pairs.get_vec::<u32>(ends[ends.len() - 1] as usize).await?)?;
    }
    Ok((all_offsets, all_pairs))
}

/// `offsets` are those of the tiles that fill `output`.
pub(super) async fn decode<T: Element>(
    gpu: &Gpu,
    block_size: usize,
    offsets: &[usize],
    pairs: &[u32],
    output: &mut [T],
) -> Result<()> {
    let len = values_per_chunk(gpu, output.len(), block_size);
    let (kernel, tiles) =
        (DecodeKernel::new(gpu, size_of::<T>(), block_size)?, len.div_ceil(block_size));
    let (starts, runs) = (Chunk::new(gpu, tiles + 1)?, Chunk::new(gpu, pairs.len().min(2 * len))?);
    let target = Chunk::new(gpu, len)?;
    for (part, first) in output.chunks_mut(len).zip((0..).step_by(tiles)) {
        let offsets = &offsets[first..=first + part.len().div_ceil(block_size)];
        let relative = memory::collect(offsets.iter().map(|&offset| (offset - offsets[0]) as u32))?;
        let inputs = [
            starts.put(&relative).await?,
            runs.put(&pairs[offsets[0]..offsets[offsets.len() - 1]]).await?,
        ];
        let mut steps = Steps::default();
        kernel.add(
            &mut steps,
            inputs,
            target.span().reinterpret(size_of::<T>()),
            Length::exactly(part.len()),
        );
        steps.submit(gpu)?;
        target.get_packed(part).await?;
    }
    Ok(())
}
