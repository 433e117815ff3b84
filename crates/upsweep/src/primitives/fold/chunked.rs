//! Host slices through a GPU. A segment that crosses into the next chunk carries its value along.

use upsweep_gpu::steps::{Length, Steps};

use super::kernels::{Arguments, Bounds, Carry, FoldKernels, Heads};
use super::recipe::Recipe;
use super::{Operator, Prefix};
use crate::primitives::segments::gpu::Segments;
use crate::runtime::chunks::{Chunk, as_words, chunk_len_of, ranges, words_of};
use crate::runtime::memory;
use crate::runtime::memory::allocate;
use crate::runtime::plan::keys::Keys;
use crate::{Element, Gpu, Item, Result, primitives::segments};

struct Folder<'a> {
    gpu: &'a Gpu,
    len: usize,
    kernels: FoldKernels,
    input: Chunk,
    output: Chunk,
    total: Chunk,
}

impl<'a> Folder<'a> {
    fn new(
        gpu: &'a Gpu,
        recipe: Recipe,
        heads: Heads,
        prefix: Option<Prefix>,
        total_len: usize,
    ) -> Result<Self> {
        // Two words at the least, which leaves room for wide keys, and for an offset more than elements.
        let (words, input_words) = (recipe.identity.len(), recipe.input_words);
        let len = chunk_len_of(gpu, total_len, words.max(input_words).max(2));
        Ok(Self {
            gpu,
            len,
            kernels: FoldKernels::new(gpu, recipe, heads, prefix, len)?,
            input: Chunk::new(gpu, len * input_words)?,
            output: Chunk::new(gpu, len * words)?,
            total: Chunk::new(gpu, words)?,
        })
    }

    async fn run<I: Item>(&self, input: &[I], bounds: Bounds<'_>, carry: &Carry) -> Result<()> {
        let (input, mut steps) = (Some(self.input.put(input).await?), Steps::default());
        self.kernels.add(
            &mut steps,
            Arguments {
                input,
                bounds,
                output: Some(self.output.span()),
                total: Some(self.total.span()),
            },
            carry,
        );
        Ok(steps.submit(self.gpu)?)
    }

    async fn total(&self) -> Result<Vec<u32>> {
        self.total.get_vec(self.kernels.recipe.identity.len()).await
    }
}

pub(crate) async fn by_offsets<I: Item, V: Item>(
    gpu: &Gpu,
    input: &[I],
    offsets: &[usize],
    operator: &Operator<I, V>,
    prefix: Option<Prefix>,
) -> Result<Vec<V>> {
    let is_whole = offsets.len() == 2;
    let folder = Folder::new(
        gpu,
        Recipe::of(gpu, operator)?,
        if is_whole { Heads::None } else { Heads::Offsets },
        prefix,
        input.len(),
    )?;
    let (starts, mut value) =
        (Chunk::new(gpu, if is_whole { 0 } else { folder.len + 1 })?, Vec::new());
    let mut output = allocate(if prefix.is_some() { input.len() } else { offsets.len() - 1 })?;
    output.fill(operator.identity);
    for part in ranges(input.len(), folder.len) {
        let (segments, local) = segments::clipped(offsets, &part)?;
        let bounds = if is_whole {
            Bounds::Whole(Length::exactly(part.len()))
        } else {
            Bounds::Offsets(Segments::all_of(starts.put(&local).await?))
        };
        let carry = Carry {
            value: (offsets[segments[0]] < part.start).then_some(value),
            first_index: part.start,
        };
        folder.run(&input[part.clone()], bounds, &carry).await?;
        value = folder.total().await?;
        match prefix {
            Some(_) => folder.output.get(&mut output[part]).await?,
            None if is_whole => folder.total.get(&mut output).await?,
            None => {
                let results = folder.output.get_vec(segments.len()).await?;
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
    let heads = Heads::Keys(Keys::plain(K::KIND, words_of::<K>()));
    let folder = Folder::new(gpu, Recipe::of(gpu, operator)?, heads, prefix, keys.len())?;
    let (given, found) = (Chunk::of::<K>(gpu, folder.len)?, Chunk::of::<K>(gpu, folder.len)?);
    let (mut firsts, mut output, mut value) = (Vec::new(), Vec::new(), Vec::new());
    for part in ranges(keys.len(), folder.len) {
        let continues =
            part.start > 0 && keys[part.start - 1].order_key() == keys[part.start].order_key();
        let bounds = Bounds::Keys(
            Length::exactly(part.len()),
            given.put(&keys[part.clone()]).await?,
            Some(found.span()),
        );
        folder
            .run(
                &input[part.clone()],
                bounds,
                &Carry { value: continues.then_some(value), first_index: part.start },
            )
            .await?;
        value = folder.total().await?;
        if prefix.is_some() {
            memory::append(&mut output, folder.output.get_vec(part.len()).await?)?;
            continue;
        }
        let runs = value[0] as usize;
        memory::extend(
            &mut firsts,
            found.get_vec::<K>(runs).await?.into_iter().skip(continues.into()),
        )?;
        output.truncate(output.len() - usize::from(continues));
        memory::append(&mut output, folder.output.get_vec(runs).await?)?;
        value = output.last().copied().map(as_words).unwrap_or_default();
    }
    Ok((firsts, output))
}

/// Where each chunk starts, and the words of its reduction.
pub(crate) async fn reduce_chunks<I: Item>(
    gpu: &Gpu,
    input: &[I],
    recipe: Recipe,
) -> Result<Vec<(usize, Vec<u32>)>> {
    let (folder, mut totals) =
        (Folder::new(gpu, recipe, Heads::None, None, input.len())?, Vec::new());
    for part in ranges(input.len(), folder.len) {
        folder
            .run(
                &input[part.clone()],
                Bounds::Whole(Length::exactly(part.len())),
                &Carry::default(),
            )
            .await?;
        totals.push((part.start, folder.total().await?));
    }
    Ok(totals)
}
