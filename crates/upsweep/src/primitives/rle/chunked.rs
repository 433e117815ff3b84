use upsweep_gpu::steps::{Length, Steps};

use super::Runs;
use super::decode::DecodeKernels;
use super::encode::EncodeKernels;
use crate::runtime::chunks::{Chunk, chunk_len_of, words_of};
use crate::runtime::memory;
use crate::{Element, Gpu, Result};

pub(super) async fn encode<T: Element>(gpu: &Gpu, input: &[T]) -> Result<Runs<T>> {
    let len = chunk_len_of(gpu, input.len(), words_of::<T>());
    let kernels = EncodeKernels::new(gpu, words_of::<T>(), len)?;
    let (source, count) = (Chunk::of::<T>(gpu, len)?, Chunk::new(gpu, 1)?);
    let (values, lengths) = (Chunk::of::<T>(gpu, len)?, Chunk::new(gpu, len)?);
    let mut runs = Runs::<T> { values: Vec::new(), lengths: Vec::new() };
    for part in input.chunks(len) {
        let words = source.put(part).await?;
        let mut steps = Steps::default();
        let outputs = [values.span(), lengths.span(), count.span()];
        kernels.add(&mut steps, words, outputs, Length::exactly(part.len()));
        steps.submit(gpu)?;

        let [found] = count.get_words().await?;
        let values = values.get_vec::<T>(found as usize).await?;
        let lengths = lengths.get_vec::<u32>(found as usize).await?;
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
    let [len, most_runs] =
        [output.len(), values.len()].map(|len| chunk_len_of(gpu, len, words_of::<T>()));
    let kernels = DecodeKernels::new(gpu, words_of::<T>(), len, most_runs)?;
    let (run_values, run_lengths) = (Chunk::of::<T>(gpu, most_runs)?, Chunk::new(gpu, most_runs)?);
    let (target, count) = (Chunk::of::<T>(gpu, len)?, Chunk::new(gpu, 1)?);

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
        let inputs = [
            run_values.put(&values[first..][..taken.len()]).await?,
            run_lengths.put(&taken).await?,
        ];
        let mut steps = Steps::default();
        let outputs = [target.span().reinterpret(4 * words_of::<T>()).take(filled), count.span()];
        kernels.add(&mut steps, inputs, outputs, Length::exactly(taken.len()));
        steps.submit(gpu)?;
        target.get(&mut output[written..][..filled]).await?;
        written += filled;
    }
    Ok(())
}
