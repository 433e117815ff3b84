use upsweep_gpu::plan::Length;

use super::kernels::MergeKernel;
use super::taken_from_left;
use crate::runtime::chunks::{Chunks, Host};
use crate::runtime::kernels::Keys;
use crate::types::order::Order;
use crate::types::words::words_of;
use crate::{Element, Gpu, Item, Result};

/// The host finds where each chunk of the output starts on both sides.
pub(super) async fn merge<K: Element, V: Item>(
    gpu: &Gpu,
    keys: [&[K]; 2],
    values: [&[V]; 2],
    (merged, moved): (&mut [K], &mut [V]),
    order: Order,
) -> Result<()> {
    let mut chunks = Chunks::new(gpu, merged.len(), words_of::<K>().max(words_of::<V>()));
    let kernel = MergeKernel::new(gpu, Keys::of::<K>(order), words_of::<V>())?;
    let (key_output, value_output, mut start) =
        (chunks.buffer::<K>()?, chunks.buffer::<V>()?, 0_usize);
    for part in chunks.ranges() {
        // Keys that are out of order must not turn a side back.
        let end = taken_from_left(keys, part.end, order).clamp(start, start + part.len());
        let sides = [start..end, part.start - start..part.end - end];
        let lengths = sides.clone().map(|side| Length::exactly(side.len()));
        let [left, right] = [0, 1].map(|side| Host::words(&keys[side][sides[side].clone()]));
        let [left_values, right_values] =
            [0, 1].map(|side| Host::words(&values[side][sides[side].clone()]));
        let run = chunks.run(
            [left, right, left_values, right_values],
            |steps, [left, right, left_values, right_values]| {
                let values = [left_values, right_values, value_output.span()];
                kernel.add(steps, [left, right, key_output.span()], Some(values), lengths);
            },
        );
        run.await?;
        key_output.get(&mut merged[part.clone()]).await?;
        value_output.get(&mut moved[part]).await?;
        start = end;
    }
    Ok(())
}
