use upsweep_gpu::plan::Length;

use super::Runs;
use super::kernels::{DecodeKernels, EncodeKernels};
use crate::runtime::chunks::{Buffer, Chunks, Host};
use crate::runtime::memory;
use crate::types::words::words_of;
use crate::{Element, Gpu, Result};

pub(super) async fn encode<T: Element>(gpu: &Gpu, input: &[T]) -> Result<Runs<T>> {
    let mut chunks = Chunks::new(gpu, input.len(), words_of::<T>());
    let kernels = EncodeKernels::new(gpu, words_of::<T>(), chunks.len)?;
    let (values, lengths, count) =
        (chunks.buffer::<T>()?, chunks.buffer::<u32>()?, Buffer::new(gpu, 1)?);
    let mut runs = Runs::<T> { values: Vec::new(), lengths: Vec::new() };
    for part in input.chunks(chunks.len) {
        let (outputs, length) =
            ([&values, &lengths, &count].map(Buffer::span), Length::exactly(part.len()));
        chunks
            .run([Host::words(part)], |steps, [input]| kernels.add(steps, input, outputs, length))
            .await?;
        let found = count.get_count().await?;
        let (values, lengths) =
            (values.get_vec::<T>(found).await?, lengths.get_vec::<u32>(found).await?);
        // A run may go on from the chunk before.
        let continues = runs.values.last().is_some_and(|last| last.raw() == part[0].raw());
        if let (true, Some(last)) = (continues, runs.lengths.last_mut()) {
            *last += lengths[0] as usize;
        }
        memory::extend(&mut runs.values, values[continues.into()..].iter().copied())?;
        memory::extend(
            &mut runs.lengths,
            lengths[continues.into()..].iter().map(|&length| length as usize),
        )?;
    }
    Ok(runs)
}

/// `output` is as long as all the runs together.
pub(super) async fn decode<T: Element>(
    gpu: &Gpu,
    values: &[T],
    lengths: &[usize],
    output: &mut [T],
) -> Result<()> {
    let [written, mut chunks] =
        [output.len(), values.len()].map(|len| Chunks::new(gpu, len, words_of::<T>()));
    let (len, most_runs) = (written.len, chunks.len);
    let kernels = DecodeKernels::new(gpu, words_of::<T>(), len, most_runs)?;
    let (target, count) = (written.buffer::<T>()?, Buffer::new(gpu, 1)?);

    // The next run, how much of it is already written, and how much of the output.
    let (mut run, mut used, mut written) = (0, 0, 0);
    while written < output.len() {
        let (first, mut taken, mut filled) = (run, Vec::new(), 0);
        memory::reserve(&mut taken, most_runs.min(lengths.len() - run))?;
        while run < lengths.len() && taken.len() < most_runs && filled < len {
            let length = (lengths[run] - used).min(len - filled);
            taken.push(length as u32);
            (filled, used) = (filled + length, used + length);
            if used == lengths[run] {
                (run, used) = (run + 1, 0);
            }
        }
        let inputs = [Host::words(&values[first..][..taken.len()]), Host::words(&taken)];
        let outputs = [target.span().reinterpret(4 * words_of::<T>()).take(filled), count.span()];
        chunks
            .run(inputs, |steps, inputs| {
                kernels.add(steps, inputs, outputs, Length::exactly(taken.len()))
            })
            .await?;
        target.get(&mut output[written..][..filled]).await?;
        written += filled;
    }
    Ok(())
}
