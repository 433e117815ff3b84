use upsweep_gpu::plan::Length;

use super::kernels::{DecodeKernel, EncodeKernels};
use crate::runtime::chunks::{Buffer, Chunks, Host, max_chunk_words};
use crate::runtime::memory;
use crate::{Element, Gpu, Result};

/// Whole tiles, whose pairs fit a chunk however many runs there are.
fn chunks_of(gpu: &Gpu, len: usize, block_size: usize) -> Chunks<'_> {
    Chunks::of_len(gpu, len, (max_chunk_words(gpu) / 2 / block_size).max(1) * block_size)
}

pub(super) async fn encode<T: Element>(
    gpu: &Gpu,
    input: &[T],
    block_size: usize,
) -> Result<(Vec<usize>, Vec<u32>)> {
    let mut chunks = chunks_of(gpu, input.len(), block_size);
    let (kernels, tiles) = (
        EncodeKernels::new(gpu, size_of::<T>(), block_size, chunks.len)?,
        chunks.len.div_ceil(block_size),
    );
    let (sizes, offsets, pairs) =
        (Buffer::new(gpu, tiles)?, Buffer::new(gpu, tiles + 1)?, chunks.buffer::<[u32; 2]>()?);
    let (mut all_offsets, mut all_pairs) = (vec![0], Vec::new());
    for part in input.chunks(chunks.len) {
        let (outputs, length) =
            ([&sizes, &offsets, &pairs].map(Buffer::span), Length::exactly(part.len()));
        chunks
            .run([Host::packed(part)], |steps, [input]| kernels.add(steps, input, outputs, length))
            .await?;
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
    let mut chunks = chunks_of(gpu, output.len(), block_size);
    let (kernel, target) =
        (DecodeKernel::new(gpu, size_of::<T>(), block_size)?, chunks.buffer::<T>()?);
    for (part, first) in
        output.chunks_mut(chunks.len).zip((0..).step_by(chunks.len.div_ceil(block_size)))
    {
        let offsets = &offsets[first..=first + part.len().div_ceil(block_size)];
        let relative = memory::collect(offsets.iter().map(|&offset| (offset - offsets[0]) as u32))?;
        let inputs =
            [Host::words(&relative), Host::words(&pairs[offsets[0]..offsets[offsets.len() - 1]])];
        let (output, length) =
            (target.span().reinterpret(size_of::<T>()), Length::exactly(part.len()));
        chunks.run(inputs, |steps, inputs| kernel.add(steps, inputs, output, length)).await?;
        target.get_packed(part).await?;
    }
    Ok(())
}
