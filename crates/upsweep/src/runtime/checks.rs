//! The checks of a plan's capacity and of its slices, whatever player it has.

use upsweep_gpu::plan::{Length, MAX_LEN, Player, Span, check_fits};

use crate::{Error, Result};

/// Checks the capacity given to a builder, in elements of so many bytes.
pub fn checked_capacity_of(
    gpu: &dyn Player,
    capacity: Option<usize>,
    bytes: usize,
) -> Result<usize> {
    if bytes == 0 {
        return Err(Error::invalid("element", "it has no bytes"));
    }
    let Some(capacity) = capacity else {
        return Err(Error::invalid("capacity", "none was set: call `capacity` before `build`"));
    };
    let most = MAX_LEN * 4 / bytes;
    if capacity > most {
        let reason = format!("{capacity} is above the {most} elements that a plan can take");
        return Err(Error::invalid("capacity", reason));
    }
    check_fits(gpu, "the capacity", capacity as u64 * bytes as u64)?;
    Ok(capacity)
}

/// The highest capacity that passes that check.
pub(crate) fn largest_capacity(gpu: &dyn Player, bytes: usize) -> usize {
    gpu.profile().max_bytes.min(4 * MAX_LEN as u64) as usize / bytes
}

/// How many elements a recording is asked to take. It is `Len`, for any player's buffers.
#[derive(Clone, Copy)]
pub enum Count<'a> {
    All,
    Exactly(usize),
    OnGpu(Span<'a>),
}

/// The length that `len` stands for, within the capacity that the plan calls `setting`. `inputs` belong together element
/// by element; each is checked against it, and cut to it.
pub fn resolve_spans<'a, const N: usize>(
    len: Count<'a>,
    (setting, capacity): (&'static str, usize),
    inputs: [Span<'a>; N],
) -> Result<(Length<'a>, [Span<'a>; N])> {
    let first = inputs[0];
    let length = match len {
        Count::Exactly(len) => Length::exactly(len),
        Count::OnGpu(word) => {
            Length { bound: first.len().min(capacity), on_gpu: Some(cut(word, 1)?) }
        }
        Count::All => {
            for other in inputs {
                Error::check_same_len((first.name(), first.len()), (other.name(), other.len()))?;
            }
            Length::exactly(first.len())
        }
    };
    if length.bound > capacity {
        return Err(Error::PastCapacity {
            slice: first.name(),
            setting,
            len: length.bound,
            capacity,
        });
    }
    for input in inputs {
        cut(input, length.bound)?;
    }
    Ok((length, inputs.map(|input| input.take(length.bound))))
}

/// The first `needed` elements of a slice, which must have that many.
pub fn cut(span: Span, needed: usize) -> Result<Span> {
    if span.len() < needed {
        return Err(Error::TooShort { slice: span.name(), len: span.len(), needed });
    }
    Ok(span.take(needed))
}

/// Checks that nothing `written` overlaps anything else, the length's word included.
pub fn check_disjoint<'a>(
    written: &[Span<'a>],
    read: &[Span<'a>],
    length: Length<'a>,
) -> Result<()> {
    Ok(upsweep_gpu::plan::check_disjoint(written, read.iter().copied().chain(length.on_gpu))?)
}
