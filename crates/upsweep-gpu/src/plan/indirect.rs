//! Dispatches whose size follows a length that lies on the GPU.
//!
//! The host knows only a bound for such a length. Workgroups past the real one return at once, but starting them still
//! takes time, most of all on a small GPU. So where the bound needs many, one small dispatch first writes how many the
//! length needs, and the others are indirect. Where it needs few, that would cost more than it saves.

use super::{Length, Player, Program, Scratch, Shape, Span, Steps};
use crate::Result;
use crate::shaders::kernels::write_grids;

const MAX_GRIDS: usize = write_grids::MAX_GRIDS as usize;
const GRID_WORDS: usize = 4;

/// How many workgroups cover a length.
#[derive(Clone, Copy, Debug)]
pub struct Cover {
    items_per_element: usize,
    extra_items: usize,
    tile: usize,
    most: usize,
}

impl Cover {
    /// One for each tile of so many items, and at least one.
    pub const fn tiles(tile: usize) -> Self {
        Self { items_per_element: 1, extra_items: 0, tile, most: usize::MAX }
    }

    /// Each element makes so many items, such as its words.
    #[must_use]
    pub const fn times(self, items_per_element: usize) -> Self {
        Self { items_per_element, ..self }
    }

    /// There are so many items besides those of the elements.
    #[must_use]
    pub const fn plus(self, extra_items: usize) -> Self {
        Self { extra_items, ..self }
    }

    /// For a kernel whose workgroups stride over the tiles by `params.groups`.
    #[must_use]
    pub const fn at_most(self, most: usize) -> Self {
        Self { most, ..self }
    }

    /// The workgroups for `len` elements.
    pub fn groups(self, len: usize) -> usize {
        let items = len * self.items_per_element + self.extra_items;
        items.div_ceil(self.tile).min(self.most).max(1)
    }
}

/// The size of a dispatch.
#[derive(Clone, Copy, Debug)]
pub struct Groups<'a> {
    /// The workgroups of a direct dispatch, which no indirect one exceeds. The kernel gets it as `params.groups`.
    pub most: usize,
    /// The three words that say the grid, if the dispatch is indirect.
    pub indirect: Option<Span<'a>>,
}

impl From<usize> for Groups<'_> {
    fn from(groups: usize) -> Self {
        Self { most: groups.max(1), indirect: None }
    }
}

/// The arguments of a plan's indirect dispatches, and the kernel that writes them.
#[derive(Debug)]
pub struct Indirect {
    write_grids: write_grids::Kernel,
    grids: Scratch,
    /// The most workgroups that are dispatched directly.
    direct_groups: usize,
}

impl Indirect {
    /// Compiles the kernel, and allocates the arguments.
    pub fn new(gpu: &dyn Player) -> Result<Self> {
        let max_side = gpu.profile().max_groups_per_dimension;
        let program = Program::new(gpu, Shape::new(1, 1)).with(write_grids::Constants { max_side });
        let (name, words) = ("indirect arguments", MAX_GRIDS * GRID_WORDS);
        let (grids, direct_groups) = match gpu.allocate_indirect(name, 4 * words as u64) {
            Some(buffer) => (
                Scratch { name, buffer, bytes: 4 * words as u64 },
                gpu.tuning().direct_groups as usize,
            ),
            None => (Scratch::new(gpu, name, words)?, usize::MAX),
        };
        Ok(Self { write_grids: program.compile()?, grids, direct_groups })
    }

    /// The sizes of up to four dispatches over `length`. They hold until the next call.
    pub fn cover<'a, const N: usize>(
        &'a self,
        steps: &mut Steps<'a>,
        length: Length<'a>,
        covers: [Cover; N],
    ) -> [Groups<'a>; N] {
        self.cover_sum(steps, (length, Length::default()), covers)
    }

    /// The same over the sum of two lengths.
    pub fn cover_sum<'a, const N: usize>(
        &'a self,
        steps: &mut Steps<'a>,
        lengths: (Length<'a>, Length<'a>),
        covers: [Cover; N],
    ) -> [Groups<'a>; N] {
        let (groups, args) = self.prepare(lengths, covers);
        if groups.iter().any(|groups| groups.indirect.is_some()) {
            steps.dispatch(&self.write_grids, 1, args);
        }
        groups
    }

    /// [`Indirect::cover`], which also copies a length that is on the GPU into the `header` of a tile state. Such a length
    /// counts as 0 if it is at most `skipped_len`.
    pub fn cover_into<'a, const N: usize>(
        &'a self,
        steps: &mut Steps<'a>,
        header: Span<'a>,
        (length, skipped_len): (Length<'a>, usize),
        covers: [Cover; N],
    ) -> [Groups<'a>; N] {
        let (groups, args) = self.prepare((length, Length::default()), covers);
        if length.on_gpu.is_some() {
            let args = write_grids::Args { header, skipped_len: skipped_len as u32, ..args };
            steps.dispatch(&self.write_grids, 1, args);
        }
        groups
    }

    fn prepare<'a, const N: usize>(
        &'a self,
        lengths: (Length<'a>, Length<'a>),
        covers: [Cover; N],
    ) -> ([Groups<'a>; N], write_grids::Args<'a>) {
        const { assert!(N <= MAX_GRIDS) };
        let bound = lengths.0.bound + lengths.1.bound;
        let is_on_gpu = lengths.0.on_gpu.or(lengths.1.on_gpu).is_some();
        let mut words = [[1; GRID_WORDS]; MAX_GRIDS];
        let groups: [Groups; N] = std::array::from_fn(|index| {
            let Cover { items_per_element, extra_items, tile, .. } = covers[index];
            let most = covers[index].groups(bound);
            words[index] = [items_per_element, extra_items, tile, most].map(|word| word as u32);
            let grid = self.grids.span().skip(GRID_WORDS * index).take(3);
            Groups { most, indirect: (is_on_gpu && most > self.direct_groups).then_some(grid) }
        });
        let [first, second, third, fourth] = words;
        let args = write_grids::Args {
            grids: self.grids.span(),
            lengths,
            first,
            second,
            third,
            fourth,
            is_indirect: groups[0].indirect.is_some().into(),
            ..Default::default()
        };
        (groups, args)
    }

    /// The device memory that it holds.
    pub fn bytes(&self) -> u64 {
        self.grids.bytes()
    }
}
