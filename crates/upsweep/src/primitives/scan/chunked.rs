use upsweep_gpu::plan::Length;

use super::ScanOptions;
use super::kernels::ScanKernels;
use crate::runtime::chunks::{Buffer, Chunks, Host};
use crate::types::words::from_word;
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
        let scanned = crate::primitives::generic_scan::chunked::by_offsets(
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
    let mut chunks = Chunks::new(gpu, output.len(), 1);
    let mut kernels = ScanKernels::new(gpu, T::KIND, options.op, options.prefix(), chunks.len)?;
    let (results, total) = (chunks.buffer::<T>()?, Buffer::new(gpu, 1)?);
    for part in chunks.ranges() {
        let (inputs, length) =
            ([Host::words(&input.unwrap_or(output)[part.clone()])], Length::exactly(part.len()));
        chunks
            .run(inputs, |steps, [input]| {
                kernels.add(steps, input, results.span(), Some(total.span()), length)
            })
            .await?;
        results.get(&mut output[part]).await?;
        kernels.initial = total.get_vec(1).await?[0];
    }
    Ok(from_word(kernels.initial))
}
