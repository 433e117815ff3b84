use upsweep_gpu::steps::{Length, Steps};

use super::ScanOptions;
use super::kernels::{Operator, ScanKernels};
use crate::runtime::chunks::{Chunk, chunk_len, from_word};
use crate::{Element, Gpu, Result};

/// Without an `input`, scans what `output` holds. Each chunk starts from the total so far.
pub(super) async fn scan<T: Element>(
    gpu: &Gpu,
    input: Option<&[T]>,
    output: &mut [T],
    options: ScanOptions,
) -> Result<T> {
    if T::WIDTH == 64 {
        let (input, op) = (input.unwrap_or(output), options.op);
        let scanned = crate::primitives::fold::chunked::by_offsets(
            gpu,
            input,
            &[0, input.len()],
            &op.into(),
            Some(options.prefix()),
        )
        .await?;
        let last = scanned.last().zip(input.last());
        let total = last.map_or(op.identity(), |(&result, &own)| {
            if options.exclusive { op.combine(result, own) } else { result }
        });
        output.copy_from_slice(&scanned);
        return Ok(total);
    }
    let len = chunk_len(gpu, output.len());
    let operator = Operator::new(T::KIND, options.op);
    let mut kernels = ScanKernels::new(gpu, operator, options.exclusive, len)?;
    let (source, target, total) =
        (Chunk::new(gpu, len)?, Chunk::new(gpu, len)?, Chunk::new(gpu, 1)?);
    for (index, part) in output.chunks_mut(len).enumerate() {
        let elements = input.map_or(&*part, |input| &input[index * len..][..part.len()]);
        let elements = source.put(elements).await?;
        let mut steps = Steps::default();
        let length = Length::exactly(part.len());
        kernels.add(&mut steps, elements, target.span(), Some(total.span()), length);
        steps.submit(gpu)?;
        target.get(part).await?;
        [kernels.initial] = total.get_words().await?;
    }
    Ok(from_word(kernels.initial))
}
