use upsweep_gpu::plan::{Length, Player, Span};

use super::Pairs;
use super::kernels::{Arguments, SortKernels};
use super::merge::merge_chunks;
use crate::runtime::chunks::{Buffer, Chunks, Host};
use crate::runtime::cpu::copy;
use crate::runtime::kernels::Keys;
use crate::types::order::Order;
use crate::types::words::words_of;
use crate::wgpu::DeviceType;
use crate::{Error, Gpu, GpuError, Item, Result, SortKey, runtime::plan};

/// Below this, running out of memory is not the chunk's fault.
const SMALLEST_CHUNK: usize = 1 << 20;

/// The most words in a chunk on an integrated GPU. A sweep is one dispatch, and must end before a watchdog ends it.
const INTEGRATED_WORDS: usize = 1 << 26;

/// Sorts chunks as large as the card takes, and merges them on the host.
pub(super) async fn sort<K: SortKey, V: Item>(
    gpu: &Gpu,
    pairs: Pairs<'_, K, V>,
    order: Order,
) -> Result<()> {
    let allocate = |len| {
        let kernels = SortKernels::for_len(gpu, Keys::of::<K>(order), words_of::<V>(), len)?;
        let chunks = Chunks::of_len(gpu, len, len);
        Ok((kernels, [chunks.buffer::<K>()?, chunks.buffer::<V>()?], chunks))
    };
    let is_discrete = gpu.info().device_type == DeviceType::DiscreteGpu;
    let most_words = if is_discrete { plan::MAX_LEN } else { INTEGRATED_WORDS };
    let most_words = (gpu.profile().max_bytes / 4).min(most_words as u64) as usize;
    // wgpu does not say how much memory a card has, so find out by asking.
    let mut len = pairs.len().clamp(1, most_words / words_of::<K>().max(words_of::<V>()));
    let (kernels, buffers, mut chunks) = loop {
        match allocate(len) {
            Err(Error::Gpu(GpuError::OutOfMemory)) if len > SMALLEST_CHUNK => len = len.div_ceil(2),
            outcome => break outcome?,
        }
    };

    for (keys, values) in pairs.keys.chunks_mut(len).zip(pairs.values.chunks_mut(len)) {
        let part = Pairs { keys, values };
        let arguments =
            Arguments::in_place(upload(&part, &buffers).await?, Length::exactly(part.len()));
        chunks.run([], |steps, []| kernels.add(steps, arguments)).await?;
        download(part, &buffers).await?;
    }
    merge_chunks(pairs, len, order)
}

/// A sort works in place, so its chunks go up to the buffers that they come back from.
pub(super) async fn upload<'a, K: Item, V: Item>(
    pairs: &Pairs<'_, K, V>,
    [keys, values]: &'a [Buffer; 2],
) -> Result<[Span<'a>; 2]> {
    Ok([keys.put(Host::words(pairs.keys)).await?, values.put(Host::words(pairs.values)).await?])
}

/// Replaces `pairs` only once all have come, so that a GPU that fails on the way loses none. The order of equal
/// keys is kept too, so any other sort can take over.
pub(super) async fn download<K: Item, V: Item>(
    pairs: Pairs<'_, K, V>,
    [keys, values]: &[Buffer; 2],
) -> Result<()> {
    let (keys, values) = (keys.get_vec(pairs.len()).await?, values.get_vec(pairs.len()).await?);
    copy(&keys, pairs.keys);
    copy(&values, pairs.values);
    Ok(())
}
