//! Work on each element of an array on a GPU by itself: changes of type, comparisons and strided copies.

use upsweep::Result;
use upsweep::shaders::arrays::{combine, convert, strided};

use super::memory::Memory;
use crate::numbers::Number;

/// The result holds numbers of so many `bits`, as `T`.
pub fn converted<T: Number>(input: &Memory, bits: u32) -> Result<Memory> {
    let output = input.beside::<T>(input.len)?;
    let args = convert::Args {
        input: input.span()?,
        output: output.span()?,
        elements: input.len as u32,
        input_kind: input.kind(),
        input_words: input.words as u32,
        output_kind: output.kind(),
        output_bits: bits,
    };
    input.for_each(&input.kernel::<convert::Interface>()?, args)?;
    Ok(output)
}

/// `right` has as many elements, or one. The kernel says what the operations are.
pub fn combined(left: &Memory, right: &Memory, operation: u32, operand: u32) -> Result<Memory> {
    let output = left.beside::<i32>(left.len)?;
    let args = combine::Args {
        left: left.span()?,
        right: right.span()?,
        output: output.span()?,
        elements: left.len as u32,
        left_kind: left.kind(),
        left_words: left.words as u32,
        right_kind: right.kind(),
        right_words: right.words as u32,
        right_last: right.len as u32 - 1,
        operation,
        operand,
    };
    left.for_each(&left.kernel::<combine::Interface>()?, args)?;
    Ok(output)
}

/// The view that starts at `first`, and has these lengths and strides. `indices` pick among so many places of its first axis.
pub fn view<T: Number>(
    input: &Memory,
    first: usize,
    axes: &[(usize, isize)],
    indices: Option<(&Memory, usize)>,
) -> Result<Memory> {
    let output =
        input.beside::<T>(axes.iter().fold(1, |len: usize, axis| len.saturating_mul(axis.0)))?;
    let layout =
        Vec::from_iter(axes.iter().rev().flat_map(|&(len, stride)| [len as u32, stride as u32]));
    let layout = Memory::upload(&input.gpu, &layout)?;
    let words = indices.map(|(indices, _)| indices.flat_as::<i32>()).transpose()?;
    let args = strided::Args {
        input: input.span()?,
        axes: layout.span()?,
        indices: words.as_ref().map(Memory::span).transpose()?.unwrap_or_default(),
        output: output.span()?,
        elements: output.len as u32,
        words: input.words as u32,
        first: first as u32,
        axis_count: axes.len() as u32,
        indexed_len: indices.map_or(0, |(_, len)| len as u32),
    };
    output.for_each(&input.kernel::<strided::Interface>()?, args)?;
    Ok(output)
}
