//! Threads take blocks of a fixed size, whatever the segments are, so tiny and huge ones go equally fast.

use std::ops::Range;

use super::{Operator, Prefix};
use crate::runtime::cpu::{BLOCK, split_by};
use crate::runtime::memory::allocate;
use crate::runtime::threads::OnThreads;
use crate::types::custom::on_cpu;
use crate::{Item, Result, primitives::segments};

/// A result for each element, or without a `prefix` for each segment.
pub(super) fn scan<I: Item, V: Item>(
    input: &[I],
    offsets: &[usize],
    operator: &Operator<I, V>,
    prefix: Option<Prefix>,
) -> Result<Vec<V>> {
    let (closures, identity) = (on_cpu(operator.closures.as_ref())?, *operator.identity);
    let blocks: Vec<_> = (0..input.len())
        .step_by(BLOCK)
        .map(|start| start..input.len().min(start + BLOCK))
        .collect();
    let covering: Vec<_> = blocks.iter().map(|block| segments::covering(offsets, block)).collect();
    let part = |segment: usize, block: &Range<usize>| {
        offsets[segment].max(block.start)..offsets[segment + 1].min(block.end)
    };
    let run = |part: Range<usize>, start, output: Option<(&mut [V], Prefix)>| {
        (closures.run)(&input[part.clone()], part.start, start, output)
    };

    // What each block adds to the segment that goes on after it, and then what that segment has before each.
    let goes_on = |index: usize| offsets[covering[index].end] > blocks[index].end;
    let own = |index: usize| {
        goes_on(index).then(|| run(part(covering[index].end - 1, &blocks[index]), identity, None))
    };
    let (mut carries, mut carry) = (Vec::new(), identity);
    for (own, segments) in (0..blocks.len()).map_on_threads(own).into_iter().zip(&covering) {
        carries.push(carry);
        carry = own.map_or(identity, |mut own| {
            if segments.len() == 1 {
                (closures.prepend)(carry, std::slice::from_mut(&mut own));
            }
            own
        });
    }
    let start_of = |segment: usize, index: usize| {
        if segment == covering[index].start { carries[index] } else { identity }
    };

    if let Some(prefix) = prefix {
        let mut output = allocate(input.len())?;
        output.chunks_mut(BLOCK).enumerate().for_each_on_threads(|(index, mut output)| {
            for segment in covering[index].clone() {
                let part = part(segment, &blocks[index]);
                let results = output.split_off_mut(..part.len()).unwrap_or_default();
                let began_earlier = offsets[segment] < part.start;
                run(part, identity, Some((results, prefix)));
                // The carry comes last, so that a block's last result is the very carry of the next.
                if began_earlier {
                    (closures.prepend)(carries[index], results);
                }
            }
        });
        return Ok(output);
    }
    // A segment belongs to the block that it ends in.
    let mut output = allocate(offsets.len() - 1)?;
    output.fill(identity);
    let firsts: Vec<_> =
        covering.iter().map(|segments| segments.start).chain([output.len()]).collect();
    let parts = split_by(&mut output[firsts[0]..], firsts.windows(2).map(|pair| pair[1] - pair[0]));
    parts.into_iter().enumerate().for_each_on_threads(|(index, results)| {
        for (segment, result) in covering[index].clone().zip(results) {
            *result = run(part(segment, &blocks[index]), start_of(segment, index), None);
        }
    });
    Ok(output)
}
