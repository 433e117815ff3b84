//! The checks that every plan makes of its capacity and of its arguments.

mod handle;
mod staging;
pub(crate) mod texture;
pub(crate) mod types;

pub(crate) use upsweep_gpu::plan::MAX_LEN;
use upsweep_gpu::plan::{Length, Player, Span, check_fits};
pub use upsweep_macros::labelled;

pub use self::handle::labelled;
pub(crate) use self::handle::{Common, Handle, record, record_staged};
pub(crate) use self::staging::{Access, Stage, Staging};
use crate::types::halves::Half;
use crate::{Error, Len, Result, Slice};

/// Checks the capacity given to a builder, in elements of type `T`.
pub(crate) fn checked_capacity<T>(gpu: &dyn Player, capacity: Option<usize>) -> Result<usize> {
    checked_capacity_of(gpu, capacity, size_of::<T>())
}

pub(crate) fn check_whole_words<T>() -> Result<()> {
    let fault = || {
        format!(
            "`{}` has {} bytes, not a multiple of 4",
            std::any::type_name::<T>(),
            size_of::<T>()
        )
    };
    size_of::<T>().is_multiple_of(4).then_some(()).ok_or_else(|| Error::invalid("element", fault()))
}

/// Checks that a plan can move elements of type `T`. Any of 16 bits moves as a `bf16` does, whose widening only shifts it.
pub(crate) fn moved_as<T>() -> Result<Option<Half>> {
    if size_of::<T>() == 2 { Ok(Some(Half::Bf16)) } else { check_whole_words::<T>().map(|()| None) }
}

/// [`checked_capacity`] for elements of so many bytes.
pub(crate) fn checked_capacity_of(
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
fn largest_capacity(gpu: &dyn Player, bytes: usize) -> usize {
    gpu.profile().max_bytes.min(4 * MAX_LEN as u64) as usize / bytes
}

/// The length that `len` stands for. `inputs` belong together element by element; each is checked
/// against it, and cut to it.
pub(crate) fn resolve<'a, const N: usize>(
    len: Len<'a>,
    capacity: usize,
    inputs: [Span<'a>; N],
) -> Result<(Length<'a>, [Span<'a>; N])> {
    resolve_within(len, ("capacity", capacity), inputs)
}

/// [`resolve`], where the capacity is a setting of another name.
pub(crate) fn resolve_within<'a, const N: usize>(
    len: Len<'a>,
    (setting, capacity): (&'static str, usize),
    inputs: [Span<'a>; N],
) -> Result<(Length<'a>, [Span<'a>; N])> {
    let first = inputs[0];
    let length = match len {
        Len::Exactly(len) => Length::exactly(len),
        Len::OnGpu(word) => {
            Length { bound: first.len().min(capacity), on_gpu: Some(sized("len", word, 1)?) }
        }
        _ => {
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

/// The first `needed` elements of an argument, which must have that many.
pub fn sized<'a, T>(
    name: &'static str,
    slice: impl Into<Slice<'a, T>>,
    needed: usize,
) -> Result<Span<'a>> {
    cut(Span::new(name, slice)?, needed)
}

fn cut(span: Span, needed: usize) -> Result<Span> {
    if span.len() < needed {
        return Err(Error::TooShort { slice: span.name(), len: span.len(), needed });
    }
    Ok(span.take(needed))
}

/// Checks that nothing `written` overlaps anything else, the length's word included.
pub(crate) fn check_disjoint<'a>(
    written: &[Span<'a>],
    read: &[Span<'a>],
    length: Length<'a>,
) -> Result<()> {
    Ok(upsweep_gpu::plan::check_disjoint(written, read.iter().copied().chain(length.on_gpu))?)
}
