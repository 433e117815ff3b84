use super::kernels::RecordKernels;
use crate::primitives::segments::{self, kernels::Segments};
use crate::primitives::select::predicate::Test;
use crate::runtime::chunks::{Buffer, Chunks, Host};
use crate::runtime::memory;
use crate::types::words::words_of;
use crate::{Gpu, Item, Predicate, Result};

/// A record that crosses into the next chunk counts as two.
pub(super) async fn select<T: Item>(
    gpu: &Gpu,
    data: &[T],
    offsets: &[usize],
    mask: &[bool],
    mut output: &mut [T],
) -> Result<()> {
    let mut chunks = Chunks::new(gpu, data.len(), words_of::<T>().max(2));
    let kernels = RecordKernels::new(gpu, words_of::<T>(), chunks.len, chunks.len)?;
    let outputs = [chunks.buffer::<T>()?, Buffer::new(gpu, chunks.len + 1)?, Buffer::new(gpu, 1)?];
    for part in chunks.ranges() {
        let (records, local) = segments::clipped(offsets, &part)?;
        let kept = memory::collect(records.iter().map(|&record| u8::from(mask[record])))?;
        let inputs = [Host::words(&data[part]), Host::words(&local), Host::packed(&kept)];
        let run = chunks.run(inputs, |steps, [data, starts, flags]| {
            let test = (flags, Test::new(Predicate::not_equal(0_u8), true));
            kernels.add(
                steps,
                data,
                Segments::all_of(starts),
                test,
                outputs.each_ref().map(Buffer::span),
            );
        });
        run.await?;
        let sizes = local
            .windows(2)
            .zip(kept)
            .map(|(pair, kept)| (pair[1] - pair[0]) as usize * usize::from(kept));
        outputs[0].get(output.split_off_mut(..sizes.sum()).unwrap_or_default()).await?;
    }
    Ok(())
}
