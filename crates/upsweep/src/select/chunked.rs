use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};

use super::Predicate;
use super::gpu::{SelectKernels, Test};
use crate::chunks::{Chunk, chunk_len};
use crate::{Element, Gpu, Result};

/// The elements of `input`, or else of `tested` itself, where `tested` passes `predicate`.
pub(super) async fn values<T: Element, K: Element>(
    gpu: &Gpu,
    input: Option<&[T]>,
    tested: &[K],
    predicate: Predicate<K>,
) -> Result<Vec<T>> {
    let selector = Selector::new(gpu, tested.len())?;
    let source = Chunk::new(gpu, if input.is_some() { selector.len } else { 1 })?;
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
        kept.append(&mut selector.select(Some(values), part, test).await?);
    }
    Ok(kept)
}

pub(super) async fn indices<K: Element>(
    gpu: &Gpu,
    tested: &[K],
    predicate: Predicate<K>,
) -> Result<Vec<usize>> {
    let selector = Selector::new(gpu, tested.len())?;
    let mut kept = Vec::new();
    for (index, part) in tested.chunks(selector.len).enumerate() {
        let part = selector.tested.put_packed(part).await?;
        let found = selector.select::<u32>(None, part, Test::new(predicate, true)).await?;
        kept.extend(found.into_iter().map(|within| index * selector.len + within as usize));
    }
    Ok(kept)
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
    fn new(gpu: &'a Gpu, total_len: usize) -> Result<Self> {
        let len = chunk_len(gpu, total_len);
        let (tested, output, count) =
            (Chunk::new(gpu, len)?, Chunk::new(gpu, len)?, Chunk::new(gpu, 1)?);
        Ok(Self { gpu, len, kernels: SelectKernels::new(gpu, len)?, tested, output, count })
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
