use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};

use super::gpu::SelectKernels;
use super::predicate::Test;
use super::sifter::{Outputs, Sifter};
use super::{Condition, Predicate};
use crate::runtime::chunks::{Chunk, chunk_len_of, ranges, words_of};
use crate::runtime::memory;
use crate::{Element, Gpu, Item, Result};

/// The elements of `input`, or else of `tested` itself, where `tested` passes `predicate`.
pub(super) async fn values<T: Element, K: Element>(
    gpu: &Gpu,
    input: Option<&[T]>,
    tested: &[K],
    predicate: Predicate<K>,
) -> Result<Vec<T>> {
    let selector = Selector::new(gpu, tested.len(), words_of::<T>())?;
    let source = Chunk::of::<T>(gpu, if input.is_some() { selector.len } else { 1 })?;
    let mut kept = Vec::new();
    for (index, part) in tested.chunks(selector.len).enumerate() {
        let (values, part) = match input {
            Some(input) => (
                source.put(&input[index * selector.len..][..part.len()]).await?,
                selector.tested.put_packed(part).await?,
            ),
            None => selector.tested.put(part).await.map(|part| (part, part))?,
        };
        let test = Test::new(predicate, input.is_some());
        memory::append(&mut kept, selector.select(Some(values), part, test).await?)?;
    }
    Ok(kept)
}

pub(super) async fn indices<K: Element>(
    gpu: &Gpu,
    tested: &[K],
    predicate: Predicate<K>,
) -> Result<Vec<usize>> {
    let selector = Selector::new(gpu, tested.len(), words_of::<K>())?;
    let mut kept = Vec::new();
    for (index, part) in tested.chunks(selector.len).enumerate() {
        let part = selector.tested.put_packed(part).await?;
        let found = selector.select::<u32>(None, part, Test::new(predicate, true)).await?;
        memory::extend(
            &mut kept,
            found.into_iter().map(|within| index * selector.len + within as usize),
        )?;
    }
    Ok(kept)
}

/// The elements that pass, and if it is wanted the rest.
pub(super) async fn sift<T: Item>(
    gpu: &Gpu,
    input: &[T],
    condition: &Condition<T>,
    wants_rest: bool,
) -> Result<(Vec<T>, Vec<T>)> {
    let len = chunk_len_of(gpu, input.len(), words_of::<T>());
    let (sifter, source, count) =
        (Sifter::of(gpu, condition, len)?, Chunk::of::<T>(gpu, len)?, Chunk::new(gpu, 1)?);
    let (passed, failed) =
        (Chunk::of::<T>(gpu, len)?, Chunk::of::<T>(gpu, if wants_rest { len } else { 0 })?);
    let outputs = if wants_rest {
        Outputs::Both(passed.span(), failed.span())
    } else {
        Outputs::Kept(passed.span())
    };
    let (mut kept, mut rest) = (Vec::new(), Vec::new());
    for part in ranges(input.len(), len) {
        let (elements, mut steps) = (source.put(&input[part.clone()]).await?, Steps::default());
        sifter
            .add(
                &mut steps,
                Some(elements),
                None,
                (outputs, count.span()),
                Length::exactly(part.len()),
            )
            .set("first_index", part.start as u32);
        steps.submit(gpu)?;
        let [found] = count.get_words().await?.map(|count| count as usize);
        memory::append(&mut kept, passed.get_vec(found).await?)?;
        memory::append(
            &mut rest,
            failed.get_vec(if wants_rest { part.len() - found } else { 0 }).await?,
        )?;
    }
    Ok((kept, rest))
}

struct Selector<'a> {
    gpu: &'a Gpu,
    len: usize,
    kernels: SelectKernels,
    tested: Chunk,
    output: Chunk,
    count: Chunk,
}

impl<'a> Selector<'a> {
    fn new(gpu: &'a Gpu, total_len: usize, words: usize) -> Result<Self> {
        let len = chunk_len_of(gpu, total_len, words);
        let (tested, output, count) =
            (Chunk::new(gpu, len * words)?, Chunk::new(gpu, len * words)?, Chunk::new(gpu, 1)?);
        Ok(Self { gpu, len, kernels: SelectKernels::new(gpu, words, len)?, tested, output, count })
    }

    async fn select<T: Element>(
        &self,
        input: Option<Span<'_>>,
        tested: Span<'_>,
        test: Test,
    ) -> Result<Vec<T>> {
        let mut steps = Steps::default();
        let (outputs, length) =
            ([self.output.span(), self.count.span()], Length::exactly(tested.len()));
        self.kernels.add(&mut steps, input, (tested, test), outputs, length);
        steps.submit(self.gpu)?;
        let [count] = self.count.get_words().await?;
        self.output.get_vec(count as usize).await
    }
}
