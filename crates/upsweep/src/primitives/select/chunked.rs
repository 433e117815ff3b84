use upsweep_gpu::plan::Length;

use super::condition::OnGpu;
use super::kernels::{Arguments, Partition, SelectKernels};
use super::predicate::Test;
use super::{Condition, Predicate};
use crate::runtime::chunks::{Buffer, Chunks, Host};
use crate::runtime::memory;
use crate::runtime::plan::check_whole_words;
use crate::types::words::words_of;
use crate::{Element, Gpu, Item, Result};

/// The elements of `input`, or else of `tested` itself, where `tested` passes `predicate`.
pub(super) async fn values<T: Element, K: Element>(
    gpu: &Gpu,
    input: Option<&[T]>,
    tested: &[K],
    predicate: Predicate<K>,
) -> Result<Vec<T>> {
    let mut chunks = Chunks::new(gpu, tested.len(), words_of::<T>());
    let kernels = SelectKernels::new(gpu, words_of::<T>(), chunks.len)?;
    let (output, count, mut kept) = (chunks.buffer::<T>()?, Buffer::new(gpu, 1)?, Vec::new());
    let (test, is_apart) = (Test::new(predicate, input.is_some()), input.is_some());
    for part in chunks.ranges() {
        let inputs = match input {
            Some(input) => [Host::words(&input[part.clone()]), Host::packed(&tested[part.clone()])],
            None => [Host::words(&tested[part.clone()]), Host::words::<()>(&[])],
        };
        let run = chunks.run(inputs, |steps, [input, apart]| {
            let (test, length) =
                (Some((if is_apart { apart } else { input }, test)), Length::exactly(part.len()));
            let (input, output, count) = (Some(input), output.span(), count.span());
            kernels
                .add(steps, Arguments { input, test, output, count, length, ..Default::default() });
        });
        run.await?;
        memory::append(&mut kept, output.get_vec(count.get_count().await?).await?)?;
    }
    Ok(kept)
}

pub(super) async fn indices<K: Element>(
    gpu: &Gpu,
    tested: &[K],
    predicate: Predicate<K>,
) -> Result<Vec<usize>> {
    let mut chunks = Chunks::new(gpu, tested.len(), words_of::<K>());
    let kernels = SelectKernels::new(gpu, words_of::<K>(), chunks.len)?;
    let (output, count, mut kept) = (chunks.buffer::<u32>()?, Buffer::new(gpu, 1)?, Vec::new());
    for part in chunks.ranges() {
        let (test, length) = (Test::new(predicate, true), Length::exactly(part.len()));
        let run = chunks.run([Host::packed(&tested[part.clone()])], |steps, [tested]| {
            let (test, output, count) = (Some((tested, test)), output.span(), count.span());
            kernels.add(steps, Arguments { test, output, count, length, ..Default::default() });
        });
        run.await?;
        let found = output.get_vec::<u32>(count.get_count().await?).await?;
        memory::extend(&mut kept, found.into_iter().map(|within| part.start + within as usize))?;
    }
    Ok(kept)
}

/// The elements that pass, and if it is wanted the rest.
pub(super) async fn partition<T: Item>(
    gpu: &Gpu,
    input: &[T],
    condition: &Condition<T>,
    wants_rest: bool,
) -> Result<(Vec<T>, Vec<T>)> {
    if let OnGpu::Snippet(_) = condition.on_gpu {
        check_whole_words::<T>()?;
    }
    let mut chunks = Chunks::new(gpu, input.len(), words_of::<T>());
    let kernels = Partition::of(gpu, condition, chunks.len)?;
    let (passed, count) = (chunks.buffer::<T>()?, Buffer::new(gpu, 1)?);
    let failed = wants_rest.then(|| chunks.buffer::<T>()).transpose()?;
    let (mut kept, mut rest) = (Vec::new(), Vec::new());
    for part in chunks.ranges() {
        let arguments = Arguments {
            output: passed.span(),
            rest: failed.as_ref().map(Buffer::span),
            count: count.span(),
            length: Length::exactly(part.len()),
            first_index: part.start,
            ..Default::default()
        };
        let inputs = [Host::words(&input[part.clone()])];
        chunks
            .run(inputs, |steps, [input]| {
                kernels.add(steps, Arguments { input: Some(input), ..arguments })
            })
            .await?;
        let found = count.get_count().await?;
        memory::append(&mut kept, passed.get_vec(found).await?)?;
        if let Some(failed) = &failed {
            memory::append(&mut rest, failed.get_vec(part.len() - found).await?)?;
        }
    }
    Ok((kept, rest))
}
