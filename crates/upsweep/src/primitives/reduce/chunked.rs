use upsweep_gpu::steps::{Length, Steps};

use super::gpu::{Goal, ReduceKernels};
use crate::runtime::chunks::{Chunk, chunk_len, spare_bits};
use crate::types::element::{Kind, Widened};
use crate::{Element, Gpu, Op, Result};

pub(super) async fn wide_sum<T: Element>(gpu: &Gpu, input: &[T]) -> Result<T::Sum> {
    let sums = reduce_chunks(gpu, input, Goal::WideSum).await?.into_iter().map(|(_, bits)| {
        T::Sum::from_gpu(match T::KIND {
            Kind::Signed if T::WIDTH < 64 => ((bits as i64) >> spare_bits::<T>()) as u128,
            _ => bits >> spare_bits::<T>(),
        })
    });
    Ok(sums.fold(T::Sum::default(), |total, sum| total + sum))
}

pub(super) async fn arg_extreme<T: Element>(
    gpu: &Gpu,
    input: &[T],
    op: Op,
) -> Result<Option<usize>> {
    let found = reduce_chunks(gpu, input, Goal::IndexOf(op)).await?;
    let indices = found.into_iter().map(|(start, index)| start + index as usize);
    Ok(indices.min_by_key(|&index| op.rank(input[index])))
}

/// Where each chunk starts, and the bits of its result.
async fn reduce_chunks<T: Element>(
    gpu: &Gpu,
    input: &[T],
    goal: Goal,
) -> Result<Vec<(usize, u128)>> {
    if T::WIDTH == 64 {
        let totals = crate::primitives::fold::chunked::reduce_chunks(
            gpu,
            input,
            goal.wide_recipe(gpu, T::KIND)?,
        )
        .await?;
        let joined = |words: Vec<u32>| {
            words.into_iter().rfold(0, |high, word| high << 32 | u128::from(word))
        };
        return Ok(totals.into_iter().map(|(start, words)| (start, joined(words))).collect());
    }
    let len = chunk_len(gpu, input.len());
    let kernels = ReduceKernels::new(gpu, T::KIND, goal)?;
    let (data, result) = (Chunk::new(gpu, len)?, Chunk::new(gpu, 2)?);
    let mut results = Vec::new();
    for (index, part) in input.chunks(len).enumerate() {
        let part = data.put(part).await?;
        let mut steps = Steps::default();
        kernels.add(&mut steps, part, result.span(), Length::exactly(part.len()), 0);
        steps.submit(gpu)?;
        let [low, high] = result.get_words().await?.map(u128::from);
        results.push((index * len, high << 32 | low));
    }
    Ok(results)
}
