use super::Runs;
use crate::primitives::select::bitmap::Bitmap;
use crate::runtime::cpu::{BLOCK, Cpu, split_by};
use crate::runtime::threads::OnThreads;
use crate::{Element, Result};

/// Selects the last element of each run. The gaps between their indices are the lengths.
pub(super) fn encode<T: Element>(cpu: Cpu, input: &[T]) -> Result<Runs<T>> {
    let tails = Bitmap::new(
        cpu,
        input.len(),
        #[inline(always)]
        |start, flags| {
            if let Some(last) = flags.last_mut() {
                *last = 1;
            }
            let pairs = input[start..].iter().zip(&input[start + 1..]);
            for (flag, (element, next)) in flags.iter_mut().zip(pairs) {
                *flag = (element.raw() != next.raw()).into();
            }
        },
    )?;
    let mut lengths = tails.indices()?;
    let starts: Vec<_> = lengths.chunks(BLOCK).map(|block| block[block.len() - 1] + 1).collect();
    lengths.chunks_mut(BLOCK).enumerate().for_each_on_threads(|(index, block)| {
        let mut start = index.checked_sub(1).map_or(0, |previous| starts[previous]);
        for tail in block {
            (*tail, start) = (*tail + 1 - start, *tail + 1);
        }
    });
    Ok(Runs { values: tails.values(input)?, lengths })
}

pub(super) fn decode<T: Element>(values: &[T], lengths: &[usize], output: &mut [T]) {
    let totals: Vec<usize> = lengths.chunks(BLOCK).map_on_threads(|block| block.iter().sum());
    let blocks = values.chunks(BLOCK).zip(lengths.chunks(BLOCK));
    blocks
        .zip(split_by(output, totals))
        .for_each_on_threads(|((values, lengths), part)| fill(values, lengths, part));
}

/// Halves the work until it is small, by runs while there are several and then within the run.
fn fill<T: Element>(values: &[T], lengths: &[usize], output: &mut [T]) {
    if output.len() <= 4 * BLOCK {
        let mut start = 0;
        for (&value, &length) in values.iter().zip(lengths) {
            output[start..start + length].fill(value);
            start += length;
        }
    } else if let [value] = *values {
        output.chunks_mut(BLOCK).for_each_on_threads(|block| block.fill(value));
    } else {
        let half = values.len() / 2;
        let (left, right) = output.split_at_mut(lengths[..half].iter().sum());
        let halves = [(0..half, left), (half..values.len(), right)].into_iter();
        halves
            .for_each_on_threads(|(runs, part)| fill(&values[runs.clone()], &lengths[runs], part));
    }
}
