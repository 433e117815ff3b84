//! Slices of 16-bit floats, in plans whose kernels take whole words.
//!
//! Such a plan widens each input into scratch, runs the kernels of `f32` there, and rounds each output once. That costs
//! a pass over each slice, and saves a packed variant of every kernel. Reductions, histograms, predicates, gathers,
//! scatters and the keys of sorts read packed elements themselves.

use upsweep_gpu::plan::{Cover, Indirect, Length, Player, Scratch, Span, Steps};

use super::{check_whole_words, moved_as};
use crate::runtime::kernels::{halves, program};
use crate::shaders::staging::{narrow, widen};
use crate::types::halves::Half;
use crate::{Error, Result};

/// What one of a plan's slices needs. It is nothing unless its elements have 16 bits.
#[derive(Clone, Copy)]
pub(crate) struct Stage {
    half: Option<Half>,
    capacity: usize,
}

impl Stage {
    /// For up to `capacity` elements of type `T`, which kernels see as `f32` if they are 16-bit floats.
    pub fn of<T: 'static>(capacity: usize) -> Result<Self> {
        let half = Half::of::<T>();
        if half.is_none() {
            check_whole_words::<T>()?;
        }
        Ok(Self { half, capacity })
    }

    /// For elements that are only moved or compared. Any of 16 bits will do, and lies in the top of a word.
    pub fn of_bits<T>(capacity: usize) -> Result<Self> {
        Ok(Self { half: moved_as::<T>()?, capacity })
    }
}

/// How a recording uses a slice.
#[derive(Clone, Copy, Default)]
pub(crate) struct Access<'a> {
    span: Span<'a>,
    read: Option<Length<'a>>,
    /// As many elements are written as these two have together.
    written: Option<(Length<'a>, Length<'a>)>,
}

impl<'a> Access<'a> {
    pub fn read(span: Span<'a>, length: Length<'a>) -> Self {
        Self { span, read: Some(length), written: None }
    }

    /// Every one of the first `length` elements is written.
    pub fn write(span: Span<'a>, length: Length<'a>) -> Self {
        Self::write_sum(span, [length, Length::default()])
    }

    /// The recording leaves the number of elements that it wrote in `count`.
    pub fn write_counted(span: Span<'a>, count: Span<'a>) -> Self {
        Self::write(span, Length { bound: span.len(), on_gpu: Some(count) })
    }

    pub fn write_sum(span: Span<'a>, lengths: [Length<'a>; 2]) -> Self {
        Self { span, read: None, written: Some(lengths.into()) }
    }

    /// Any of the first `length` elements may be written, and the others must stay as they were.
    pub fn update(span: Span<'a>, length: Length<'a>) -> Self {
        Self { read: Some(length), ..Self::write(span, length) }
    }
}

/// The scratch and the kernels of one slice.
#[derive(Debug)]
struct Staged {
    floats: Scratch,
    widen: widen::Kernel,
    narrow: narrow::Kernel,
    tile: usize,
    indirect: Indirect,
}

impl Staged {
    fn new(gpu: &dyn Player, half: Half, capacity: usize) -> Result<Self> {
        let shape = gpu.tuning().utility;
        let program = program(gpu, shape).with(halves(Some(half)));
        Ok(Self {
            floats: Scratch::temporary(gpu, "16-bit floats as f32", capacity)?,
            widen: program.compile()?,
            narrow: program.compile()?,
            tile: shape.tile(),
            indirect: Indirect::new(gpu)?,
        })
    }

    fn add_widening<'a>(&'a self, steps: &mut Steps<'a>, input: Span<'a>, length: Length<'a>) {
        let [groups] = self.indirect.cover(steps, length, [Cover::tiles(self.tile)]);
        steps.dispatch(
            &self.widen,
            groups,
            widen::Args { input, output: self.floats.span(), length },
        );
    }

    fn add_narrowing<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        output: Span<'a>,
        lengths: (Length<'a>, Length<'a>),
    ) {
        // A tile is of words, and the first word may begin one element before the slice.
        let cover = Cover::tiles(2 * self.tile).plus(1);
        let [groups] = self.indirect.cover_sum(steps, lengths, [cover]);
        steps.dispatch(
            &self.narrow,
            groups,
            narrow::Args { input: self.floats.span(), output, lengths },
        );
    }
}

/// An entry for each [`Stage`] of a plan. A recording lists its slices in the same order.
#[derive(Debug, Default)]
pub(crate) struct Staging(Vec<Option<Staged>>);

impl Staging {
    pub fn new(gpu: &dyn Player, stages: impl IntoIterator<Item = Result<Stage>>) -> Result<Self> {
        let staged = stages.into_iter().map(|stage| {
            let Stage { half, capacity } = stage?;
            half.map(|half| Staged::new(gpu, half, capacity)).transpose()
        });
        staged.collect::<Result<_>>().map(Self)
    }

    /// Adds the dispatches that `add` makes between the conversions. It is given the slices that its kernels take.
    pub fn add<'a, const N: usize>(
        &'a self,
        steps: &mut Steps<'a>,
        accesses: [Access<'a>; N],
        add: impl FnOnce(&mut Steps<'a>, [Span<'a>; N]),
    ) -> Result<()> {
        let staged = || {
            let all = self.0.iter().zip(accesses).enumerate();
            all.filter(|(_, (_, access))| !access.span.is_empty())
                .filter_map(|(index, (staged, access))| Some((index, staged.as_ref()?, access)))
        };
        let mut spans = accesses.map(|access| access.span);
        for (index, staged, Access { span, read, .. }) in staged() {
            let (slice, len, capacity) = (span.name(), span.len(), staged.floats.span().len());
            if len > capacity {
                return Err(Error::PastCapacity { slice, setting: "capacity", len, capacity });
            }
            spans[index] = staged.floats.span().take(len);
            if let Some(length) = read {
                staged.add_widening(steps, span, length);
            }
        }
        add(steps, spans);
        for (_, staged, Access { span, written, .. }) in staged() {
            if let Some(lengths) = written {
                staged.add_narrowing(steps, span, lengths);
            }
        }
        Ok(())
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.0.iter().flatten().map(|staged| staged.floats.bytes() + staged.indirect.bytes()).sum()
    }
}
