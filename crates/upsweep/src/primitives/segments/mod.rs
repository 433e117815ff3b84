//! Segments of an array, given by the offset of each and of the end.

#[cfg(feature = "_planning")]
pub(crate) mod kernels;

use std::ops::Range;

use crate::{Error, Result};

/// Checks that `offsets` rise from 0 to `len`.
pub(crate) fn check(offsets: &[usize], len: usize) -> Result<()> {
    let reason = match (offsets, offsets.windows(2).position(|pair| pair[0] > pair[1])) {
        ([], _) => "there are none: n segments have n + 1, from 0 to the length".to_owned(),
        (_, Some(at)) => {
            format!("they fall from {} to {} after entry {at}", offsets[at], offsets[at + 1])
        }
        ([first, ..], _) if *first > 0 => format!("the first is {first}, not 0"),
        ([.., last], _) if *last != len => {
            format!("the last is {last}, but there are {len} elements")
        }
        _ => return Ok(()),
    };
    Err(Error::invalid("offsets", reason))
}

/// The segments from the one that holds the first of `elements` to the one that holds the last.
pub(crate) fn covering(offsets: &[usize], elements: &Range<usize>) -> Range<usize> {
    let [first, last] = [elements.start, elements.end - 1]
        .map(|at| offsets.partition_point(|&offset| offset <= at) - 1);
    first..last + 1
}

/// Those of them that are not empty, and their offsets within `elements`.
#[cfg(feature = "gpu")]
pub(crate) fn clipped(
    offsets: &[usize],
    elements: &Range<usize>,
) -> Result<(Vec<usize>, Vec<u32>)> {
    use crate::runtime::memory::collect;

    let segments = collect(
        covering(offsets, elements).filter(|&segment| offsets[segment] < offsets[segment + 1]),
    )?;
    let starts = segments.iter().map(|&segment| offsets[segment].saturating_sub(elements.start));
    let local = collect(starts.chain([elements.len()]).map(|offset| offset as u32))?;
    Ok((segments, local))
}
