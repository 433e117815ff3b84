//! The checks that every plan makes of its capacity and of its arguments.

mod handle;
mod staging;
pub(crate) mod texture;
pub(crate) mod types;

pub(crate) use upsweep_gpu::plan::MAX_LEN;
use upsweep_gpu::plan::{Length, Player, Span};
pub use upsweep_macros::labelled;

pub use self::handle::labelled;
pub(crate) use self::handle::{Common, Handle, record, record_staged};
pub(crate) use self::staging::{Access, Stage, Staging};
use crate::runtime::checks::{Count, cut, largest_capacity, resolve_spans};
pub(crate) use crate::runtime::checks::{check_disjoint, checked_capacity_of};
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
    limit: (&'static str, usize),
    inputs: [Span<'a>; N],
) -> Result<(Length<'a>, [Span<'a>; N])> {
    resolve_spans(len.try_into()?, limit, inputs)
}

impl<'a> TryFrom<Len<'a>> for Count<'a> {
    type Error = Error;

    fn try_from(len: Len<'a>) -> Result<Self> {
        Ok(match len {
            Len::Exactly(len) => Self::Exactly(len),
            Len::OnGpu(word) => Self::OnGpu(Span::new("len", word)?),
            _ => Self::All,
        })
    }
}

/// The first `needed` elements of an argument, which must have that many.
pub fn sized<'a, T>(
    name: &'static str,
    slice: impl Into<Slice<'a, T>>,
    needed: usize,
) -> Result<Span<'a>> {
    cut(Span::new(name, slice)?, needed)
}
