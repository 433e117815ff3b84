//! The elements at some ranks of each line of an array on a GPU, by radix select.

use upsweep::Result;
use upsweep::shaders::arrays::{count_digits, pick_digit, select_short};
use upsweep_gpu::plan::{Program, Shape, Steps};

use super::memory::{Memory, SHAPE};
use super::{elements, plans};
use crate::axis::Axis;

/// Up to this length, one thread reads a whole line for each digit.
const LONGEST_ALONE: usize = 2048;
/// Each rank reads the line again, so for more of them a sort is faster.
const MOST_RANKS: usize = 8;
/// The most elements that a dispatch reads for each digit, which keeps it short of any watchdog.
const READS_PER_DISPATCH: usize = 1 << 27;
/// It has a thread for each value of a byte.
const COUNTING: Shape = Shape::new(256, 32);

/// For each line in turn, the elements at `count` ranks, which are the same for all lines or so many for each.
pub fn ranked<T: plans::Stored>(
    input: &Memory,
    axis @ Axis(len, inner): Axis,
    ranks: &[usize],
    count: usize,
) -> Result<Memory> {
    let results = input.len / len * count;
    if count > MOST_RANKS {
        let place = |result: usize| (result / count * len + ranks[result % ranks.len()]) as u32;
        let places = Memory::upload(&input.gpu, &upsweep::runtime::cpu::filled(results, place)?)?;
        let sorted = plans::sort::<T>(&input.lines_as::<T>(axis)?, Axis(len, 1))?;
        return elements::view::<T>(&sorted, 0, &[(results, 1)], Some((&places, input.len)));
    }
    let ranks = Memory::upload(
        &input.gpu,
        &upsweep::runtime::cpu::filled(ranks.len(), |at| ranks[at] as u32)?,
    )?;
    let (output, kind, words) = (input.beside::<T>(results)?, input.kind(), input.words as u32);
    let (rank_count, count) = (ranks.len as u32, count as u32);
    if len <= LONGEST_ALONE {
        let (kernel, mut steps) = (input.kernel::<select_short::Interface>()?, Steps::default());
        for first in (0..results).step_by(READS_PER_DISPATCH / len) {
            let end = results.min(first + READS_PER_DISPATCH / len);
            let args = select_short::Args {
                input: input.span()?,
                ranks: ranks.span()?,
                output: output.span()?,
                kind,
                words,
                len: len as u32,
                inner: inner as u32,
                count,
                rank_count,
                first: first as u32,
                end: end as u32,
            };
            steps.dispatch(&kernel, (end - first).div_ceil(SHAPE.tile()), args).is_heavy = true;
        }
        steps.submit(&input.gpu)?;
        return Ok(output);
    }

    let lines = input.lines_as::<T>(axis)?;
    let (found, counts) = (input.beside::<u32>(4 * results)?, input.beside::<u32>(256 * results)?);
    let counter: count_digits::Kernel = Program::new(&input.gpu, COUNTING).compile()?;
    let (picker, mut steps) = (input.kernel::<pick_digit::Interface>()?, Steps::default());
    let (found, counts) = (found.span()?, counts.span()?);
    for bits in (0..32 * words).step_by(8) {
        let args = count_digits::Args {
            input: lines.span()?,
            found,
            counts,
            kind,
            words,
            len: len as u32,
            count,
            bits,
        };
        steps.dispatch(&counter, results * len.div_ceil(COUNTING.tile()), args);
        let args = pick_digit::Args {
            ranks: ranks.span()?,
            found,
            counts,
            output: output.span()?,
            kind,
            words,
            rank_count,
            bits,
        };
        steps.dispatch(&picker, results, args);
    }
    steps.submit(&input.gpu)?;
    Ok(output)
}
