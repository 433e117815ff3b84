use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};

use super::kernels::{Clear, Samples, Visitor};
use super::layout::Layout;
use super::{Bins, Counts, table};
use crate::runtime::chunks::{Chunk, chunk_len};
use crate::{Element, Gpu, Result};

pub(super) async fn histogram<T: Element>(
    gpu: &Gpu,
    input: &[T],
    bins: &Bins,
    layout: Layout,
) -> Result<Counts> {
    let bin_count = bins.check::<T>()?;
    let samples = Samples::of::<T>(layout);
    let words = chunk_len(gpu, size_of_val(input).div_ceil(4).max(2));
    let pieces = layout.pieces(input, words * 4 / size_of::<T>());
    let search = !bins.is_per_value();
    let data = Chunk::new(gpu, words)?;
    let thresholds = Chunk::new(gpu, if search { table::words::<T>(bin_count) } else { 0 })?;

    // The last piece to go up for the range is the first to be counted, and need not go up again.
    let (mut range, mut resident) = (None, None);
    if bins.spans_data() {
        let finder = Visitor::range_finder(gpu, samples)?;
        for piece in pieces.iter().rev() {
            let piece = *resident.insert(data.put_packed(piece).await?);
            let mut steps = Steps::default();
            finder.add(&mut steps, piece, whole(piece)).bind("table", thresholds.span());
            steps.submit(gpu)?;
        }
        let [_, _, inverted_low, high] = thresholds.get_words().await?;
        let keys = [!inverted_low, high];
        range = (keys[0] <= high).then(|| keys.map(|key| T::from_order_key(key.into())));
    }
    let edges = bins.edges_for(range);
    if search {
        thresholds.put(&table::from_edges::<T>(&edges)).await?;
    }

    let (counter, clear) = (Visitor::counter(gpu, samples, bin_count, search)?, Clear::new(gpu)?);
    let mut counts = vec![0; bin_count * layout.channels];
    let partial = Chunk::new(gpu, counts.len())?;
    for piece in pieces {
        let piece = match resident.take() {
            Some(piece) => piece,
            None => data.put_packed(piece).await?,
        };
        let mut steps = Steps::default();
        clear.add(&mut steps, partial.span());
        let count = counter.add(&mut steps, piece, whole(piece));
        count.bind("table", thresholds.span()).bind("counts", partial.span());
        steps.submit(gpu)?;
        let found = partial.get_vec::<u32>(counts.len()).await?;
        counts.iter_mut().zip(found).for_each(|(sum, count)| *sum += u64::from(count));
    }
    Ok(Counts { counts, edges })
}

fn whole(piece: Span) -> Length {
    Length::exactly(piece.len())
}
