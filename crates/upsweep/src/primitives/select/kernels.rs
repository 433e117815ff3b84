use upsweep_gpu::plan::{Length, Player, Shape, Span, Steps, TileState};

use super::predicate::Test;
use crate::Result;
use crate::runtime::checks::check_disjoint;
use crate::runtime::kernels::{program, tile_count};
use crate::shaders::select::predicate::Predicate;
use crate::shaders::select::{stable_partition, words};
use crate::types::custom::Code;

impl From<Test> for Predicate {
    fn from(Test { kind, mask, low, span, inverted, is_wide, packing }: Test) -> Self {
        let [mask, low, span] = [mask, low, span].map(|bits| [bits as u32, (bits >> 32) as u32]);
        Self {
            mask,
            low,
            span,
            kind: kind as u32,
            is_inverted: inverted.into(),
            is_wide: is_wide.into(),
            packing,
        }
    }
}

/// What one recording reads and writes.
#[derive(Clone, Copy, Default)]
pub struct Arguments<'a> {
    /// Without one, the indices of the kept elements are written.
    pub input: Option<Span<'a>>,
    /// The elements that are tested, and their predicate. A [`Partition`] may have a test of its own instead.
    pub test: Option<(Span<'a>, Test)>,
    pub output: Span<'a>,
    /// With this, the elements that are not kept are written too.
    pub rest: Option<Span<'a>>,
    pub count: Span<'a>,
    pub length: Length<'a>,
    /// Whether to write indices although there is an input, which the partition's own test then needs.
    pub writes_indices: bool,
    /// The index of the first element among those of all chunks.
    pub first_index: usize,
}

impl<'a> Arguments<'a> {
    /// Checks that nothing written overlaps the input, or what else is read.
    pub fn check_disjoint(&self, also_read: Option<Span<'a>>) -> Result<()> {
        let written = [self.output, self.rest.unwrap_or_default(), self.count];
        check_disjoint(
            &written,
            &[self.input, also_read].map(Option::unwrap_or_default),
            self.length,
        )
    }
}

/// Selects by a predicate, with the fastest kernel that can.
#[derive(Debug)]
pub struct SelectKernels {
    tile: usize,
    tile_state: TileState,
    of_words: words::Kernel,
    words: usize,
    partition: Partition,
}

impl SelectKernels {
    pub fn new(gpu: &dyn Player, words: usize, capacity: usize) -> Result<Self> {
        let shape = gpu.tuning().single_pass(|row| row.select, capacity);
        Ok(Self {
            tile: shape.tile(),
            of_words: program(gpu, shape).compile()?,
            tile_state: TileState::new(gpu, tile_count(capacity, shape.tile()))?,
            words,
            partition: Partition::new(gpu, words, Code::default(), capacity)?,
        })
    }

    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, arguments: Arguments<'a>) {
        let Arguments { input, test, output, rest, count, length, .. } = arguments;
        let moves_words = rest.is_none() && (input.is_none() || self.words == 1);
        let Some((tested, test)) = test.filter(|(_, test)| moves_words && !test.is_wide) else {
            return self.partition.add(steps, arguments);
        };
        // Whole words are tested as they are loaded, unless other words are what is kept.
        let is_apart = test.packing > 0 || input.is_some_and(|input| !input.is_same(&tested));
        let (known_length, tiles) = self.tile_state.start(steps, length, self.tile);
        let args = words::Args {
            input: if is_apart { input.unwrap_or_default() } else { tested },
            tested: if is_apart { tested } else { Span::default() },
            output,
            count,
            tile_state: self.tile_state.span(),
            predicate: test.into(),
            known_length,
            writes_indices: input.is_none().into(),
            tests_apart: is_apart.into(),
        };
        steps.dispatch(&self.of_words, tiles, args);
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.tile_state.bytes() + self.partition.scratch_bytes()
    }
}

/// Selects or partitions elements of any size.
#[derive(Debug)]
pub struct Partition {
    tile_state: TileState,
    kernel: stable_partition::Kernel,
    pub code: Code,
    /// A predicate on the elements themselves.
    pub own_test: Option<Test>,
}

impl Partition {
    const SHAPE: Shape = Shape::new(256, 8);

    /// Where `code` is empty, it takes a predicate.
    pub fn new(gpu: &dyn Player, words: usize, code: Code, capacity: usize) -> Result<Self> {
        Self::with_keys(gpu, [words, 0], code, capacity)
    }

    /// If a key has any words, those of the kept elements go to `rest`.
    pub fn with_keys(
        gpu: &dyn Player,
        [words, key_words]: [usize; 2],
        code: Code,
        capacity: usize,
    ) -> Result<Self> {
        let program = code.add_to(program(gpu, Self::SHAPE));
        Ok(Self {
            tile_state: TileState::new(gpu, tile_count(capacity, Self::SHAPE.tile()))?,
            kernel: program
                .with(stable_partition::Constants {
                    words: words as u32,
                    writes_keys: key_words > 0,
                    own_key_words: key_words as u32,
                })
                .compile()?,
            code,
            own_test: None,
        })
    }

    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, arguments: Arguments<'a>) {
        let Arguments { input, test, output, rest, count, length, writes_indices, first_index } =
            arguments;
        let (tested, test) = test.or(input.zip(self.own_test)).unzip();
        let copies_tested = input.zip(tested).is_some_and(|(input, tested)| input.is_same(&tested));
        let (known_length, tiles) = self.tile_state.start(steps, length, Self::SHAPE.tile());
        let args = stable_partition::Args {
            input: input.filter(|_| !copies_tested).unwrap_or_default(),
            tested: tested.unwrap_or_default(),
            arguments: self.code.arguments().unwrap_or_default(),
            output,
            rest: rest.unwrap_or_default(),
            count,
            tile_state: self.tile_state.span(),
            predicate: test.map(Into::into).unwrap_or_default(),
            known_length,
            writes_indices: (writes_indices || input.is_none()).into(),
            partitions: rest.is_some().into(),
            copies_tested: copies_tested.into(),
            first_index: first_index as u32,
        };
        steps.dispatch(&self.kernel, tiles, args);
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.tile_state.bytes()
    }
}
