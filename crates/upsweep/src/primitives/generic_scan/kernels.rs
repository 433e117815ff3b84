//! The one kernel of all reductions and scans that are not of plain words.

use upsweep_gpu::plan::{Length, MAX_BUFFERS, Player, Shape, Span, Steps, TileState};
use upsweep_gpu::shaders::block;
use upsweep_gpu::shaders::util::{input_words, output_words};

use super::Prefix;
use super::word_operator::WordOperator;
use crate::Result;
use crate::primitives::segments::kernels::{SegmentIndex, Segments};
use crate::runtime::kernels::{Keys, program, tile_count};
use crate::shaders::generic_scan::{by_key, scan};
use crate::types::element::Kind;

/// Where segments start.
#[derive(Clone, Copy, Debug)]
pub enum Heads {
    None,
    /// As `None`, for a scan that may be in place.
    NoneOrInPlace,
    Offsets,
    Keys(Keys),
}

/// How many elements there are, and where their segments start.
#[derive(Clone, Copy)]
pub enum Bounds<'a> {
    Whole(Length<'a>),
    Offsets(Segments<'a>),
    Keys(Length<'a>, Span<'a>),
}

/// What one recording reads and writes. What it does not use is left empty.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    pub bounds: Bounds<'a>,
    pub input: Span<'a>,
    pub output: Span<'a>,
    /// For the last segment's reduction, or in a reduction by key for the number of runs.
    pub total: Span<'a>,
    /// In a reduction by key, for the first key of each run.
    pub unique_keys: Span<'a>,
    /// The words of the first segment's value so far, if that began in an earlier chunk.
    pub carried: Option<&'a [u32]>,
    /// The index of the first element among those of all chunks.
    pub first_index: usize,
}

impl<'a> Arguments<'a> {
    pub fn of(bounds: Bounds<'a>) -> Self {
        let [input, output, total, unique_keys] = Default::default();
        Self { bounds, input, output, total, unique_keys, carried: None, first_index: 0 }
    }
}

#[derive(Debug)]
pub struct GenericScan {
    pub operator: WordOperator,
    /// Otherwise it reduces.
    pub scans: bool,
    tile: usize,
    tile_state: TileState,
    index: Option<SegmentIndex>,
    scan: scan::Kernel,
    /// The second dispatch of a scan in place.
    in_place: Option<scan::Kernel>,
}

impl GenericScan {
    /// Without a `prefix`, it reduces.
    pub fn new(
        gpu: &dyn Player,
        operator: WordOperator,
        heads: Heads,
        prefix: Option<Prefix>,
        capacity: usize,
    ) -> Result<Self> {
        let (by_offsets, by_key) =
            (matches!(heads, Heads::Offsets), matches!(heads, Heads::Keys(_)));
        let keys =
            if let Heads::Keys(keys) = heads { keys } else { Keys::plain(Kind::Unsigned, 1) };
        let (words, row) = (operator.constants.value_words, gpu.tuning().generic_scan);
        let widest = words.max(operator.constants.input_words).max(keys.words as u32);
        let shape = Shape { items: (row.items / widest / 4).max(1) * 4, ..row };
        let (words, tiles) = (words as usize, tile_count(capacity, shape.tile()));

        // The input, the keys and the output are also bound as vectors, in that order, for as long as bindings last.
        let bound = 4 + 2 * usize::from(by_offsets || by_key) + operator.code.storage_buffers();
        let mut spare = bound..if gpu.tuning().may_alias { MAX_BUFFERS } else { 0 };
        let [input_as_vectors, keys_as_vectors, output_as_vectors] =
            [true, by_key, true].map(|is_used| is_used && spare.next().is_some());
        let program = operator
            .add_to(program(gpu, shape))
            .with(keys.constants())
            .with(block::scan::Constants { struct_values: true })
            .with(input_words::Constants { input_as_vectors })
            .with(by_key::Constants { keys_as_vectors })
            .with(scan::Constants {
                by_offsets,
                by_key,
                scans: prefix.is_some(),
                exclusive: prefix == Some(Prefix::Exclusive),
                total_words: operator.total_words as u32,
            });
        let compile = |in_place| {
            program.clone().with(output_words::Constants { output_as_vectors, in_place }).compile()
        };

        let may_be_in_place = matches!(heads, Heads::NoneOrInPlace);
        let prefix_words = if may_be_in_place { tiles * words } else { 0 };
        Ok(Self {
            tile: shape.tile(),
            tile_state: TileState::of_words(
                gpu,
                TileState::look_back_words(tiles, words + 2) + prefix_words,
            )?,
            index: by_offsets
                .then(|| SegmentIndex::new(gpu, shape.tile(), capacity))
                .transpose()?,
            scan: compile(false)?,
            in_place: may_be_in_place.then(|| compile(true)).transpose()?,
            operator,
            scans: prefix.is_some(),
        })
    }

    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, arguments: Arguments<'a>) {
        let Arguments { bounds, input, output, total, unique_keys, carried, first_index } =
            arguments;
        let mut args = scan::Args {
            input,
            output,
            total,
            unique_keys,
            tile_state: self.tile_state.span(),
            arguments: self.operator.code.arguments().unwrap_or_default(),
            continues: carried.is_some().into(),
            first_index: first_index as u32,
            ..Default::default()
        };
        let initial = carried.unwrap_or(&self.operator.constants.identity);
        let mut vectors = [[0; 4]; 2];
        vectors.as_flattened_mut()[..initial.len()].copy_from_slice(initial);
        [args.initial, args.initial_rest] = vectors;
        let length = match bounds {
            Bounds::Whole(length) => length,
            Bounds::Keys(length, keys) => {
                args.keys = keys;
                length
            }
            Bounds::Offsets(segments) => {
                let index = self.index.as_ref().expect("it was built for offsets");
                (args.offsets, args.tile_segments) = (segments.offsets, index.span());
                index.add(steps, segments, input.len())
            }
        };
        let (known_length, tiles) = self.tile_state.start(steps, length, self.tile);
        args.known_length = known_length;
        if let Some(in_place) = self.in_place.as_ref().filter(|_| input.is_same(&output)) {
            steps.dispatch(
                &self.scan,
                tiles,
                scan::Args { output: Span::default(), prefixes_only: 1, ..args },
            );
            steps.dispatch(in_place, tiles, scan::Args { total: Span::default(), ..args });
        } else {
            steps.dispatch(&self.scan, tiles, args);
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.tile_state.bytes() + self.index.as_ref().map_or(0, SegmentIndex::scratch_bytes)
    }
}

/// A primitive's own kernels for elements of one word, or the generic scan for those of two.
#[derive(Debug)]
pub enum ByWidth<K> {
    Word(K),
    Wide(Box<GenericScan>),
}

impl<K> ByWidth<K> {
    pub fn wide(
        gpu: &dyn Player,
        operator: WordOperator,
        heads: Heads,
        prefix: Option<Prefix>,
        capacity: usize,
    ) -> Result<Self> {
        Ok(Self::Wide(Box::new(GenericScan::new(gpu, operator, heads, prefix, capacity)?)))
    }

    pub fn scratch_bytes_by(&self, of_own: impl FnOnce(&K) -> u64) -> u64 {
        match self {
            Self::Word(kernels) => of_own(kernels),
            Self::Wide(kernels) => kernels.scratch_bytes(),
        }
    }
}
