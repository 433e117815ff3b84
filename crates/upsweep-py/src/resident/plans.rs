//! Each operation as a plan that is built, recorded and submitted. No input is empty.

use upsweep::{
    Bins, Histogram, Keep, Len, Op, Predicate, Reduce, Result, Scan, Search, SegmentedReduce,
    SegmentedScan, SegmentedSort, Select, Sort, TopK, Unique, Word,
};
use upsweep_gpu::submission::submit;

use super::memory::Memory;
use crate::axis::Axis;
use crate::numbers::Number;

const FLAT: Axis = Axis(1, 1);

pub trait Stored: Number + Word {}

impl<T: Number + Word> Stored for T {}

fn reduce<T: Stored>(lines: &Memory, line: usize, op: Op) -> Result<Memory> {
    let (Memory { gpu, len, .. }, output) = (lines, lines.beside::<T>(lines.len / line)?);
    if line == *len {
        let plan = Reduce::<T>::builder().op(op).capacity(*len).build(gpu)?;
        submit(gpu, |encoder| plan.record(encoder, lines.slice(), output.slice(), Len::All))?;
    } else {
        let (plan, offsets) = (
            SegmentedReduce::<T>::builder(op).capacity(*len).build(gpu)?,
            lines.line_offsets(line)?,
        );
        submit(gpu, |encoder| {
            plan.record(encoder, lines.slice(), offsets.slice(), output.slice(), Len::All)
        })?;
    }
    Ok(output)
}

pub fn sum<T: Stored<Wide: Word>>(input: &Memory, axis: Axis) -> Result<Memory> {
    if axis.0 < input.len || T::DTYPE == T::Wide::DTYPE {
        return reduce::<T::Wide>(&input.lines_as::<T::Wide>(axis)?, axis.0, Op::Sum);
    }
    let plan = Reduce::<T>::builder().wide_sum().capacity(input.len).build(&input.gpu)?;
    let output = input.beside::<T::Wide>(1)?;
    submit(&input.gpu, |encoder| plan.record(encoder, input.slice(), output.slice(), Len::All))?;
    Ok(output)
}

pub fn extreme<T: Stored>(input: &Memory, axis: Axis, highest: bool) -> Result<Memory> {
    reduce::<T>(&input.lines_as::<T>(axis)?, axis.0, if highest { Op::Max } else { Op::Min })
}

pub fn place<T: Stored>(input: &Memory, axis: Axis, highest: bool) -> Result<Memory> {
    let lines = input.lines_as::<T>(axis)?;
    lines.first_places(axis.0, &extreme::<T>(&lines, Axis(axis.0, 1), highest)?)
}

/// The sums are of type `T`, to which the input is widened.
pub fn cumsum<T: Stored>(input: &Memory, axis: Axis) -> Result<Memory> {
    let (Memory { gpu, len, .. }, lines, sums) =
        (input, input.lines_as::<T>(axis)?, input.beside::<T>(input.len)?);
    if axis.0 == *len {
        let plan = Scan::<T>::builder().capacity(*len).build(gpu)?;
        submit(gpu, |encoder| plan.record(encoder, lines.slice(), sums.slice(), Len::All))?;
    } else {
        let (plan, offsets) = (
            SegmentedScan::<T>::builder(Op::Sum).capacity(*len).build(gpu)?,
            lines.line_offsets(axis.0)?,
        );
        submit(gpu, |encoder| {
            plan.record(encoder, lines.slice(), offsets.slice(), sums.slice(), Len::All)
        })?;
    }
    sums.lines_as::<T>(axis.across())
}

pub fn sort<T: Stored>(input: &Memory, axis: Axis) -> Result<Memory> {
    let (Memory { gpu, len, .. }, keys) = (input, input.copy_as::<T>(axis)?);
    if axis.0 == *len {
        let plan = Sort::<T>::builder().capacity(*len).build(gpu)?;
        submit(gpu, |encoder| plan.record(encoder, keys.slice(), Len::All))?;
    } else {
        let (plan, offsets) =
            (SegmentedSort::<T>::builder().capacity(*len).build(gpu)?, keys.line_offsets(axis.0)?);
        submit(gpu, |encoder| plan.record(encoder, keys.slice(), offsets.slice(), Len::All))?;
    }
    keys.lines_as::<T>(axis.across())
}

pub fn argsort<T: Stored>(input: &Memory, axis: Axis) -> Result<Memory> {
    let (Memory { gpu, len, .. }, keys, places) =
        (input, input.copy_as::<T>(axis)?, input.line_places(axis.0)?);
    if axis.0 == *len {
        let plan = Sort::<T>::builder().values::<u32>().capacity(*len).build(gpu)?;
        submit(gpu, |encoder| plan.record(encoder, keys.slice(), places.slice(), Len::All))?;
    } else {
        let plan = SegmentedSort::<T>::builder().values::<u32>().capacity(*len).build(gpu)?;
        let offsets = keys.line_offsets(axis.0)?;
        submit(gpu, |encoder| {
            plan.record(encoder, keys.slice(), places.slice(), offsets.slice(), Len::All)
        })?;
    }
    places.copy_as::<i64>(axis.across())
}

pub fn top_k<T: Stored>(
    input: &Memory,
    top: usize,
    largest: bool,
    row_len: usize,
) -> Result<(Memory, Memory)> {
    let builder = TopK::<T>::builder(top).capacity(input.len);
    let builder = if row_len < input.len { builder.rows(row_len) } else { builder };
    let len = input.len / row_len * top;
    let plan = if largest { builder.descending() } else { builder }.build(&input.gpu)?;
    let (values, indices) = (input.beside::<T>(len)?, input.beside::<u32>(len)?);
    submit(&input.gpu, |encoder| {
        plan.record(encoder, input.slice(), values.slice(), indices.slice(), Len::All)
    })?;
    Ok((values, indices.copy_as::<i64>(FLAT)?))
}

/// The places are `u32`.
pub fn search<T: Stored>(sorted: &Memory, queries: &Memory, right: bool) -> Result<Memory> {
    let plan = Search::<T>::builder().capacity(sorted.len.max(queries.len)).build(&sorted.gpu)?;
    let places = sorted.beside::<u32>(queries.len)?;
    let bound = if right { Search::record_upper_bound } else { Search::record_lower_bound };
    submit(&sorted.gpu, |encoder| {
        bound(&plan, encoder, sorted.slice(), queries.slice(), places.slice(), [Len::All; 2])
    })?;
    Ok(places)
}

pub fn flatnonzero<T: Stored>(input: &Memory) -> Result<Memory> {
    let plan = Select::<u32>::builder().capacity(input.len).build(&input.gpu)?;
    let (indices, count) = (input.beside::<u32>(input.len)?, input.beside::<u32>(1)?);
    let keep = Keep::when(input.slice(), Predicate::not_equal(T::zeroed()));
    submit(&input.gpu, |encoder| {
        plan.record_indices(encoder, keep, indices.slice(), count.slice(), Len::All)
    })?;
    indices.trimmed::<i64>(&count)
}

pub fn histogram<T: Stored>(input: &Memory, bins: Bins, count: usize) -> Result<Vec<u64>> {
    let plan = Histogram::<T>::builder().bins(bins).capacity(input.len).build(&input.gpu)?;
    let counts = input.beside::<u32>(count)?;
    submit(&input.gpu, |encoder| plan.record(encoder, input.slice(), counts.slice(), Len::All))?;
    Ok(counts.download::<u32>()?.into_iter().map(u64::from).collect())
}

pub fn unique<T: Stored>(input: &Memory) -> Result<(Memory, Memory)> {
    let (sorted, plan) = (
        sort::<T>(input, Axis(input.len, 1))?,
        Unique::<T>::builder().capacity(input.len).build(&input.gpu)?,
    );
    let (values, lengths, count) =
        (input.beside::<T>(input.len)?, input.beside::<u32>(input.len)?, input.beside::<u32>(1)?);
    submit(&input.gpu, |encoder| {
        plan.record(
            encoder,
            sorted.slice(),
            values.slice(),
            lengths.slice(),
            count.slice(),
            Len::All,
        )
    })?;
    Ok((values.trimmed::<T>(&count)?, lengths.trimmed::<i64>(&count)?))
}
