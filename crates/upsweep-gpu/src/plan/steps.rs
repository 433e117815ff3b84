//! The dispatches of one recording.

use super::interface::{Interface, PARAM_WORDS, Writer};
use super::span::ALIGNMENT;
use super::{Buffer, Compiled, Groups, Kernel, Player, Span, check_fits};
use crate::shaders::util::length;
use crate::{GpuError, Result};

/// The storage buffers that default limits allow a kernel.
pub const MAX_BUFFERS: usize = 8;

/// How many elements a dispatch works on: `bound`, or fewer if the word `on_gpu` says so.
#[derive(Clone, Copy, Debug, Default)]
pub struct Length<'a> {
    /// The most that it can be.
    pub bound: usize,
    /// The word that holds it, if it is on the GPU.
    pub on_gpu: Option<Span<'a>>,
}

impl Length<'_> {
    /// A length that the host knows.
    pub fn exactly(bound: usize) -> Self {
        Self { bound, on_gpu: None }
    }

    pub(super) fn params(&self) -> length::Length {
        let offset = self.on_gpu.map_or(0, |word| (word.start % ALIGNMENT / 4) as u32);
        length::Length { bound: self.bound as u32, is_on_gpu: self.on_gpu.is_some().into(), offset }
    }
}

/// Dispatches that run in order, each seeing what the earlier ones wrote.
#[derive(Default)]
pub struct Steps<'a> {
    /// In order.
    pub dispatches: Vec<Dispatch<'a>>,
    /// The lengths on the GPU that are clamped to a capacity. Their words hold what they really are.
    pub clamped: Vec<Length<'a>>,
}

impl<'a> Steps<'a> {
    /// Adds a dispatch of `groups` workgroups, or of one if `groups` is 0.
    pub fn dispatch<I: Interface>(
        &mut self,
        kernel: &'a Kernel<I>,
        groups: impl Into<Groups<'a>>,
        args: I::Args<'a>,
    ) -> &mut Dispatch<'a> {
        let Groups { most, indirect } = groups.into();
        let (index, args) = (self.dispatches.len(), Writer::new(most, &args));
        self.dispatches.push(Dispatch { kernel: &kernel.0, is_heavy: false, indirect, args });
        &mut self.dispatches[index]
    }
}

/// One dispatch.
pub struct Dispatch<'a> {
    /// What it runs.
    pub kernel: &'a Compiled,
    /// Whether it reads its buffers many times over, so that their size says little about how long it takes.
    pub is_heavy: bool,
    indirect: Option<Span<'a>>,
    args: Writer<'a>,
}

/// Where a dispatch takes its numbers of workgroups from.
#[derive(Clone, Copy)]
pub enum Grid<'a> {
    /// These are its width and its height.
    Direct([u32; 2]),
    /// They lie in this buffer, at this byte.
    Indirect(&'a dyn Buffer, u64),
}

/// A range of a buffer, as WebGPU can bind it.
#[derive(Clone, Copy)]
pub struct Binding<'a> {
    /// The number in the kernel's `@binding`.
    pub number: u32,
    /// `None` for an empty or unused slice, which cannot be bound. The player binds some memory of its own instead,
    /// which the kernel may write to.
    pub buffer: Option<&'a dyn Buffer>,
    /// A multiple of [`ALIGNMENT`], in bytes.
    pub offset: u64,
    /// A multiple of 4.
    pub size: u64,
}

impl<'a> Dispatch<'a> {
    /// The words of the kernel's `Params`, padded with zeros.
    pub fn params(&self) -> &[u32; PARAM_WORDS] {
        &self.args.params
    }

    /// The size of all the slices that it uses.
    pub fn bound_bytes(&self) -> u64 {
        let numbers = self.kernel.storage_bindings.iter().map(|&number| number as usize);
        let spans = numbers
            .filter(|&number| !self.args.is_vectors[number])
            .map(|number| self.args.spans[number]);
        spans.map(|span| span.end - span.start).sum()
    }

    /// A grid with enough workgroups, in one row if they fit.
    pub fn grid(&self, gpu: &dyn Player) -> Result<Grid<'a>> {
        let (groups, profile) = (self.args.groups, gpu.profile());
        GpuError::check_limit(
            "a dispatch",
            groups as u64,
            profile.max_groups() as u64,
            "workgroups",
        )?;
        let (groups, width) = (groups as u32, profile.grid_width());
        Ok(match self.indirect {
            Some(Span { buffer: Some(buffer), start, .. }) => Grid::Indirect(buffer, start),
            _ if groups <= profile.max_groups_per_dimension => Grid::Direct([groups, 1]),
            _ => Grid::Direct([width, groups.div_ceil(width)]),
        })
    }

    /// Each slice that the kernel uses, bound from the aligned offset before it.
    pub fn bindings(&self, gpu: &dyn Player) -> Result<Vec<Binding<'a>>> {
        let mut bindings = Vec::<Binding>::with_capacity(MAX_BUFFERS);
        for &number in &self.kernel.storage_bindings {
            let span = self.args.spans[number as usize];
            let offset = span.start - span.start % ALIGNMENT;
            let size = span.end.next_multiple_of(4) - offset;
            let is_bound =
                !span.is_empty() && (size >= 16 || !self.args.is_vectors[number as usize]);
            if is_bound {
                check_fits(gpu, span.name(), size)?;
            }
            let mut earlier =
                bindings.iter().map(|binding| self.args.spans[binding.number as usize]);
            if !gpu.tuning().may_alias
                && let Some(other) = earlier
                    .find(|other| is_bound && !other.is_empty() && other.shares_a_block(&span))
            {
                return Err(GpuError::SharedBlock { slice: other.name(), other: span.name() });
            }
            bindings.push(Binding {
                number,
                buffer: span.buffer.filter(|_| is_bound),
                offset,
                size,
            });
        }
        Ok(bindings)
    }
}
