//! Host slices through a GPU. A segment that crosses into the next chunk carries its value along.

use upsweep_gpu::plan::Length;

use super::kernels::{Arguments, Bounds, GenericScan, Heads};
use super::operator::OnGpu;
use super::word_operator::WordOperator;
use super::{Operator, Prefix};
use crate::primitives::segments::{self, kernels::Segments};
use crate::runtime::chunks::{Buffer, Chunks, Host};
use crate::runtime::kernels::Keys;
use crate::runtime::memory::{self, allocate};
use crate::runtime::plan::check_whole_words;
use crate::types::words::{as_words, words_of};
use crate::{Element, Gpu, Item, Result};

/// At least two words for each element leave space for wide keys, and for one offset more than there are elements.
fn chunks_of<I, V>(gpu: &Gpu, len: usize) -> Chunks<'_> {
    Chunks::new(gpu, len, words_of::<I>().max(words_of::<V>()).max(2))
}

fn word_operator<I: Item, V: Item>(gpu: &Gpu, operator: &Operator<I, V>) -> Result<WordOperator> {
    if let OnGpu::Snippet(_) = operator.on_gpu {
        check_whole_words::<I>().and(check_whole_words::<V>())?;
    }
    WordOperator::of(gpu, operator)
}

pub(crate) async fn by_offsets<I: Item, V: Item>(
    gpu: &Gpu,
    input: &[I],
    offsets: &[usize],
    operator: &Operator<I, V>,
    prefix: Option<Prefix>,
) -> Result<Vec<V>> {
    let (mut chunks, is_whole) = (chunks_of::<I, V>(gpu, input.len()), offsets.len() == 2);
    let heads = if is_whole { Heads::None } else { Heads::Offsets };
    let kernels = GenericScan::new(gpu, word_operator(gpu, operator)?, heads, prefix, chunks.len)?;
    let (results, total) = (chunks.buffer::<V>()?, Buffer::new(gpu, words_of::<V>())?);
    let mut output = allocate(if prefix.is_some() { input.len() } else { offsets.len() - 1 })?;
    output.fill(*operator.identity);
    let mut value = Vec::new();
    for part in chunks.ranges() {
        let (segments, local) = segments::clipped(offsets, &part)?;
        let carried = (offsets[segments[0]] < part.start).then_some(&value[..]);
        let inputs = [Host::words(&input[part.clone()]), Host::words(&local)];
        let run = chunks.run(inputs, |steps, [input, offsets]| {
            let whole = Bounds::Whole(Length::exactly(part.len()));
            let bounds = if is_whole { whole } else { Bounds::Offsets(Segments::all_of(offsets)) };
            let (output, total, first_index) = (results.span(), total.span(), part.start);
            kernels.add(
                steps,
                Arguments { input, output, total, carried, first_index, ..Arguments::of(bounds) },
            );
        });
        run.await?;
        value = total.get_vec(words_of::<V>()).await?;
        match prefix {
            Some(_) => results.get(&mut output[part]).await?,
            None if is_whole => total.get(&mut output).await?,
            None => {
                let results = results.get_vec(segments.len()).await?;
                segments
                    .into_iter()
                    .zip(results)
                    .for_each(|(segment, result)| output[segment] = result);
            }
        }
    }
    Ok(output)
}

pub(super) async fn by_key<K: Element, I: Item, V: Item>(
    gpu: &Gpu,
    keys: &[K],
    input: &[I],
    operator: &Operator<I, V>,
    prefix: Option<Prefix>,
) -> Result<(Vec<K>, Vec<V>)> {
    let mut chunks = chunks_of::<I, V>(gpu, keys.len());
    let heads = Heads::Keys(Keys::plain(K::KIND, words_of::<K>()));
    let kernels = GenericScan::new(gpu, word_operator(gpu, operator)?, heads, prefix, chunks.len)?;
    let (found, results, total) =
        (chunks.buffer::<K>()?, chunks.buffer::<V>()?, Buffer::new(gpu, words_of::<V>())?);
    let (mut firsts, mut output, mut value) = (Vec::new(), Vec::new(), Vec::new());
    for part in chunks.ranges() {
        let continues =
            part.start > 0 && keys[part.start - 1].order_key() == keys[part.start].order_key();
        let inputs = [Host::words(&input[part.clone()]), Host::words(&keys[part.clone()])];
        let run = chunks.run(inputs, |steps, [input, keys]| {
            let arguments = Arguments {
                bounds: Bounds::Keys(Length::exactly(part.len()), keys),
                input,
                output: results.span(),
                total: total.span(),
                unique_keys: found.span(),
                carried: continues.then_some(&value[..]),
                first_index: part.start,
            };
            kernels.add(steps, arguments);
        });
        run.await?;
        if prefix.is_some() {
            value = total.get_vec(words_of::<V>()).await?;
            memory::append(&mut output, results.get_vec(part.len()).await?)?;
            continue;
        }
        let runs = total.get_count().await?;
        memory::extend(
            &mut firsts,
            found.get_vec::<K>(runs).await?.into_iter().skip(continues.into()),
        )?;
        output.truncate(output.len() - usize::from(continues));
        memory::append(&mut output, results.get_vec(runs).await?)?;
        value = output.last().copied().map(as_words).unwrap_or_default();
    }
    Ok((firsts, output))
}
