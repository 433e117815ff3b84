use upsweep_gpu::plan::{Length, Steps};

use super::kernels::{Counter, RangeFinder, Samples};
use super::layout::Layout;
use super::{Bins, Counts, table};
use crate::runtime::chunks::{Buffer, Chunks, Host};
use crate::shaders::histogram::bins::{HIGH, INVERTED_LOW};
use crate::{Element, Gpu, Result};

pub(super) async fn histogram<T: Element>(
    gpu: &Gpu,
    input: &[T],
    bins: &Bins,
    layout: Layout,
) -> Result<Counts> {
    let (bin_count, samples) = (bins.check::<T>()?, Samples::of::<T>(gpu, layout));
    // Chunks end where rows do, so the layout cuts them, and all go through one buffer.
    let words = Chunks::new(gpu, size_of_val(input).div_ceil(4).max(2), 1);
    let (pieces, data) =
        (layout.pieces(input, words.len * 4 / size_of::<T>()), words.buffer::<u32>()?);
    let searches = !bins.is_per_value();
    let thresholds = Buffer::new(gpu, if searches { table::words::<T>(bin_count) } else { 0 })?;

    // The last piece to go up for the range is the first to be counted, and need not go up again.
    let (mut range, mut resident) = (None, None);
    if bins.spans_data() {
        let finder = RangeFinder::new(gpu, samples)?;
        for piece in pieces.iter().rev() {
            let (piece, mut steps) =
                (*resident.insert(data.put(Host::packed(piece)).await?), Steps::default());
            finder.add(&mut steps, piece, thresholds.span(), Length::exactly(piece.len()));
            steps.submit(gpu)?;
        }
        let header = thresholds.get_vec::<u32>(table::HEADER).await?;
        let keys = [!header[INVERTED_LOW as usize], header[HIGH as usize]];
        range = (keys[0] <= keys[1]).then(|| keys.map(|key| T::from_order_key(key.into())));
    }
    let edges = bins.edges_for(range);
    if searches {
        thresholds.put(Host::words(&table::from_edges::<T>(&edges))).await?;
    }

    let (counter, mut counts) = (
        Counter::new(gpu, samples, bin_count, searches, &Default::default())?,
        vec![0; bin_count * layout.channels],
    );
    let partial = Buffer::new(gpu, counts.len())?;
    for piece in pieces {
        let piece = match resident.take() {
            Some(piece) => piece,
            None => data.put(Host::packed(piece)).await?,
        };
        let mut steps = Steps::default();
        counter.add(
            &mut steps,
            [piece, thresholds.span(), partial.span()],
            Length::exactly(piece.len()),
        );
        steps.submit(gpu)?;
        let found = partial.get_vec::<u32>(counts.len()).await?;
        counts.iter_mut().zip(found).for_each(|(sum, count)| *sum += u64::from(count));
    }
    Ok(Counts { counts, edges })
}
