use upsweep_gpu::plan::Length;

use super::kernels::{Goal, ReduceKernels};
use crate::runtime::chunks::{Buffer, Chunks, Host};
use crate::types::element::{Kind, Widened};
use crate::types::words::words_of;
use crate::{Element, Gpu, Op, Result};

pub(super) async fn wide_sum<T: Element>(gpu: &Gpu, input: &[T]) -> Result<T::Sum> {
    let sums = reduce_chunks(gpu, input, Goal::WideSum).await?.into_iter().map(|(_, bits)| {
        T::Sum::from_gpu(match T::KIND {
            Kind::Signed if T::WIDTH < 64 => ((bits as i64) >> T::SPARE_BITS) as u128,
            _ => bits >> T::SPARE_BITS,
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
    let mut chunks = Chunks::new(gpu, input.len(), words_of::<T>());
    let kernels = ReduceKernels::new(gpu, T::KIND, words_of::<T>(), goal, chunks.len)?;
    let (result, mut results) = (Buffer::new(gpu, 4)?, Vec::new());
    for part in chunks.ranges() {
        let length = Length::exactly(part.len());
        let inputs = [Host::words(&input[part.clone()])];
        chunks
            .run(inputs, |steps, [input]| kernels.add(steps, input, result.span(), length))
            .await?;
        results.push((part.start, result.get_vec(1).await?[0]));
    }
    Ok(results)
}
