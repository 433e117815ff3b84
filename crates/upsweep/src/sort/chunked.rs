use upsweep_gpu::scratch::max_bytes;
use upsweep_gpu::steps::{Length, Steps};

use super::Pairs;
use super::kernels::SortKernels;
use super::merge::merge_chunks;
use super::order::Order;
use crate::chunks::{Chunk, spare_bits};
use crate::element::Scalar;
use crate::{Element, Error, Gpu, GpuError, Result, plan};

/// Below this, running out of memory is not the chunk's fault.
const SMALLEST_CHUNK: usize = 1 << 20;

/// Sorts chunks as large as the card takes, and merges them on the host.
pub(super) async fn sort<K: Element, V: Scalar>(
    gpu: &Gpu,
    keys: &mut [K],
    mut values: Option<&mut [V]>,
    order: Order,
) -> Result<()> {
    let of_words = Order { first_bit: order.first_bit + spare_bits::<K>(), ..order };
    let with_values = values.is_some();
    let allocate = |len| {
        let kernels = SortKernels::new(gpu, K::KIND, of_words, with_values, len)?;
        Ok((kernels, Chunk::new(gpu, len)?, Chunk::new(gpu, if with_values { len } else { 1 })?))
    };
    // wgpu does not say how much memory a card has, so find out by asking.
    let mut len = keys.len().clamp(1, (max_bytes(gpu) / 4).min(plan::MAX_LEN as u64) as usize);
    let (kernels, key_chunk, value_chunk) = loop {
        match allocate(len) {
            Err(Error::Gpu(GpuError::OutOfMemory)) if len > SMALLEST_CHUNK => len = len.div_ceil(2),
            outcome => break outcome?,
        }
    };

    for (index, keys) in keys.chunks_mut(len).enumerate() {
        let values = values.as_mut().map(|values| &mut values[index * len..][..keys.len()]);
        let key_words = key_chunk.put(keys).await?;
        let value_words = match &values {
            Some(values) => Some(value_chunk.put(values).await?),
            None => None,
        };
        let mut steps = Steps::default();
        kernels.add(&mut steps, key_words, value_words, false, Length::exactly(keys.len()));
        steps.submit(gpu)?;
        key_chunk.get(keys).await?;
        if let Some(values) = values {
            value_chunk.get(values).await?;
        }
    }
    match values {
        Some(values) => merge_chunks(Pairs { keys, values }, len, order),
        None => merge_chunks(Pairs { values: &mut vec![(); keys.len()], keys }, len, order),
    }
}
