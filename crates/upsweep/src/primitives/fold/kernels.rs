//! The one kernel of all reductions and scans that are not of plain words.

use upsweep_gpu::chain::Chain;
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::program::Program;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Length, Steps};
use upsweep_gpu::tuning::{Shape, Tuning};

use super::Prefix;
use super::recipe::{MOST_WORDS, Recipe};
use crate::primitives::segments::gpu::{Index, Segments};
use crate::runtime::plan::keys::Keys;
use crate::types::element::Kind;
use crate::{Gpu, Result, runtime::plan};

/// Adds `scan_threads()` and `nested()`, to a program with the flag `NESTED`.
pub(crate) const NESTED: &str = include_str!("nested.wgsl");

const INITIAL: [&str; MOST_WORDS] = [
    "initial0", "initial1", "initial2", "initial3", "initial4", "initial5", "initial6", "initial7",
];

/// Where segments start.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Heads {
    None,
    /// As `None`, for a scan that may be in place.
    NoneOrInPlace,
    Offsets,
    Keys(Keys),
}

/// What a fold is given, besides its elements.
#[derive(Clone, Copy)]
pub(crate) enum Bounds<'a> {
    Whole(Length<'a>),
    Offsets(Segments<'a>),
    /// The keys; and for a reduction, where the first of each run goes.
    Keys(Length<'a>, Span<'a>, Option<Span<'a>>),
}

#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a> {
    pub input: Option<Span<'a>>,
    pub bounds: Bounds<'a>,
    pub output: Option<Span<'a>>,
    /// For the last segment's reduction; in a reduction by key, for the number of runs.
    pub total: Option<Span<'a>>,
}

/// What a chunk takes from those before it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Carry {
    /// The words of its first segment's value, if that has begun.
    pub value: Option<Vec<u32>>,
    pub first_index: usize,
}

#[derive(Debug)]
pub(crate) struct FoldKernels {
    pub recipe: Recipe,
    tile: usize,
    chain: Chain,
    index: Option<Index>,
    fold: Kernel,
    /// The second pass of a scan in place.
    rescan: Option<Kernel>,
}

fn with_stretch<'a>(program: Program<'a>, buffer: &str, width: &str) -> Program<'a> {
    program.include(&include_str!("stretch.wgsl").replace("BUFFER", buffer).replace("WIDTH", width))
}

impl FoldKernels {
    /// Without a `prefix`, it reduces.
    pub fn new(
        gpu: &Gpu,
        recipe: Recipe,
        heads: Heads,
        prefix: Option<Prefix>,
        capacity: usize,
    ) -> Result<Self> {
        let (words, row) = (recipe.identity.len(), Tuning::of(gpu).fold);
        let keys =
            if let Heads::Keys(keys) = heads { keys } else { Keys::plain(Kind::Unsigned, 1) };
        let widest = words.max(recipe.input_words).max(keys.words) as u32;
        let shape = Shape { items: (row.items / widest / 4).max(1) * 4, ..row };
        let (tile_words, tiles) =
            ((words + 2).next_multiple_of(8), plan::tile_count(capacity, shape.tile()));
        let listed =
            |each: &dyn Fn(usize) -> String| (0..words).map(each).collect::<Vec<_>>().join(", ");
        let values = format!(
            "const IDENTITY = array({});\nfn initial() -> array<u32, VALUE_WORDS> {{ return array({}); }}\n",
            listed(&|word| format!("{}u", recipe.identity[word])),
            listed(&|word| format!("params.{}", INITIAL[word]))
        );

        let compile = |name, source| {
            let program = recipe
                .code
                .add_to(keys.program(gpu, name, shape, &[]))
                .constant("VALUE_WORDS", words as u32)
                .constant("INPUT_WORDS", recipe.input_words.max(1) as u32)
                .constant("TOTAL_WORDS", recipe.total_words as u32)
                .flag("READS", recipe.input_words > 0)
                .flag("EXACT", recipe.is_exact)
                .with_f64(recipe.uses_f64)
                .flag("SEGMENTED", matches!(heads, Heads::Offsets | Heads::Keys(_)))
                .flag("SCANS", prefix.is_some())
                .flag("EXCLUSIVE", prefix == Some(Prefix::Exclusive))
                .flag("COUNTS", matches!((heads, prefix), (Heads::Keys(_), None)))
                .flag("IN_PLACE", source == "output")
                .buffers(&["total"])
                .params(&["continues", "first_index", "prefixes_only"])
                .params(&INITIAL[..words])
                .with_look_back_of_structs(tile_words, include_str!("shuffle.wgsl"))
                .with_fixed_rounding()
                .flag("NESTED", prefix.is_some() && !recipe.is_exact)
                .include(NESTED)
                .include(&values)
                .include(include_str!("value.wgsl"))
                .include(&include_str!("fold.wgsl").replace("SOURCE", source));
            let (program, streams): (_, &[_]) = match heads {
                Heads::Offsets => (
                    Index::declare(program).include(include_str!("heads_at_offsets.wgsl")),
                    &["input", "output"],
                ),
                Heads::Keys(_) => {
                    let program =
                        with_stretch(program.buffers(&["first_keys"]), "keys", "KEY_WORDS");
                    (
                        program.include(include_str!("heads_of_keys.wgsl")),
                        &["input", "keys", "output"],
                    )
                }
                _ => (program.include(include_str!("heads_none.wgsl")), &["input", "output"]),
            };
            with_stretch(program.quads_while_they_fit(streams), source, "INPUT_WORDS").compile()
        };
        let is_in_place = matches!(heads, Heads::NoneOrInPlace);
        let prefix_words = if is_in_place { tiles * words } else { 0 };
        Ok(Self {
            tile: shape.tile(),
            chain: Chain::of_words(gpu, Chain::look_back_words(tiles, tile_words) + prefix_words)?,
            index: matches!(heads, Heads::Offsets)
                .then(|| Index::new(gpu, shape.tile(), capacity))
                .transpose()?,
            fold: compile("fold", "input")?,
            rescan: is_in_place.then(|| compile("fold in place", "output")).transpose()?,
            recipe,
        })
    }

    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        Arguments { input, bounds, output, total }: Arguments<'a>,
        carry: &Carry,
    ) {
        let (length, more) = match bounds {
            Bounds::Whole(length) => (length, Vec::new()),
            Bounds::Keys(length, keys, firsts) => (
                length,
                [("keys", keys)]
                    .into_iter()
                    .chain(firsts.map(|span| ("first_keys", span)))
                    .collect(),
            ),
            Bounds::Offsets(segments) => {
                let index = self.index.as_ref().expect("it was built for offsets");
                let (length, buffers) =
                    index.add(steps, segments, input.map_or(0, |input| input.len()));
                (length, buffers.to_vec())
            }
        };
        let tiles = plan::tile_count(length.bound, self.tile);
        let rescan = self
            .rescan
            .as_ref()
            .filter(|_| input.zip(output).is_some_and(|(input, output)| input.is_same(&output)));

        let call = self
            .chain
            .call(steps, &self.fold, tiles, length)
            .bind("input", input)
            .bind("total", total);
        for (name, span) in
            more.into_iter().chain(self.recipe.code.arguments().map(|span| ("arguments", span)))
        {
            call.bind(name, span);
        }
        call.set_all(
            INITIAL
                .into_iter()
                .zip(carry.value.as_ref().unwrap_or(&self.recipe.identity).iter().copied()),
        )
        .set_all([
            ("continues", carry.value.is_some().into()),
            ("first_index", carry.first_index as u32),
        ]);
        match rescan {
            None => call.bind("output", output),
            // A look-back may have to read any earlier tile, so none is overwritten until all are done.
            Some(rescan) => {
                call.set("prefixes_only", 1);
                self.chain.call(steps, rescan, tiles, length).bind("output", output)
            }
        };
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.chain.bytes() + self.index.as_ref().map_or(0, Index::scratch_bytes)
    }
}

/// A primitive's own kernels for words, or a fold for elements of two.
#[derive(Debug)]
pub(crate) enum ByWidth<K> {
    Word(K),
    Wide(Box<FoldKernels>),
}

impl<K> ByWidth<K> {
    pub fn wide(
        gpu: &Gpu,
        recipe: Recipe,
        heads: Heads,
        prefix: Option<Prefix>,
        capacity: usize,
    ) -> Result<Self> {
        Ok(Self::Wide(Box::new(FoldKernels::new(gpu, recipe, heads, prefix, capacity)?)))
    }

    pub fn scratch_bytes_by(&self, of_own: impl FnOnce(&K) -> u64) -> u64 {
        match self {
            Self::Word(kernels) => of_own(kernels),
            Self::Wide(kernels) => kernels.scratch_bytes(),
        }
    }
}
