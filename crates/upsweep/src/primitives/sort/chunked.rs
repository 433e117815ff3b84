use upsweep_gpu::scratch::max_bytes;
use upsweep_gpu::steps::{Length, Steps};

use super::Pairs;
use super::kernels::SortKernels;
use super::merge::merge_chunks;
use crate::runtime::chunks::{Chunk, words_of};
use crate::runtime::cpu::copy;
use crate::runtime::plan::keys::Keys;
use crate::types::order::Order;
use crate::wgpu::DeviceType;
use crate::{Element, Error, Gpu, GpuError, Item, Result, runtime::plan};

/// Below this, running out of memory is not the chunk's fault.
const SMALLEST_CHUNK: usize = 1 << 20;

/// The most words in a chunk on an integrated GPU. A sweep is one dispatch, and must end before a watchdog ends it.
const INTEGRATED_WORDS: usize = 1 << 26;

/// Sorts chunks as large as the card takes, and merges them on the host.
pub(super) async fn sort<K: Element, V: Item>(
    gpu: &Gpu,
    pairs: Pairs<'_, K, V>,
    order: Order,
) -> Result<()> {
    let allocate = |len| {
        let kernels = SortKernels::new(gpu, Keys::of::<K>(order), words_of::<V>(), len)?;
        Ok((kernels, Chunk::of::<K>(gpu, len)?, Chunk::of::<V>(gpu, len)?))
    };
    let is_discrete = gpu.info().device_type == DeviceType::DiscreteGpu;
    let most_words = if is_discrete { plan::MAX_LEN } else { INTEGRATED_WORDS };
    let most_words = (max_bytes(gpu) / 4).min(most_words as u64) as usize;
    // wgpu does not say how much memory a card has, so find out by asking.
    let mut len = pairs.len().clamp(1, most_words / words_of::<K>().max(words_of::<V>()));
    let (kernels, key_chunk, value_chunk) = loop {
        match allocate(len) {
            Err(Error::Gpu(GpuError::OutOfMemory)) if len > SMALLEST_CHUNK => len = len.div_ceil(2),
            outcome => break outcome?,
        }
    };

    for (keys, values) in pairs.keys.chunks_mut(len).zip(pairs.values.chunks_mut(len)) {
        let (key_words, value_words) = (key_chunk.put(keys).await?, value_chunk.put(values).await?);
        let (with_values, mut steps) = (size_of::<V>() > 0, Steps::default());
        kernels.add(
            &mut steps,
            key_words,
            with_values.then_some(value_words),
            false,
            Length::exactly(keys.len()),
        );
        steps.submit(gpu)?;
        fetch(Pairs { keys, values }, [&key_chunk, &value_chunk]).await?;
    }
    merge_chunks(pairs, len, order)
}

/// Replaces `pairs` only once all have come, so that a GPU that fails on the way loses none. The order of equal
/// keys is kept too, so any other sort can take over.
pub(super) async fn fetch<K: Item, V: Item>(
    pairs: Pairs<'_, K, V>,
    [keys, values]: [&Chunk; 2],
) -> Result<()> {
    let (keys, values) = (keys.get_vec(pairs.len()).await?, values.get_vec(pairs.len()).await?);
    copy(&keys, pairs.keys);
    copy(&values, pairs.values);
    Ok(())
}
