//! Each plan's options and arguments. The Rust plan of the same name says what they mean.

pub mod codec;
mod histogram;
mod scan;
mod select;
mod sort;

use upsweep::planning::{Code, checked_capacity_of, resolve_spans};
use upsweep::{Error, Result};
use upsweep_gpu::plan::{Length, Player, Scratch, SelfTest, Span, Steps};

use crate::fields::{Fields, missing};

/// A plan whose element types are known only at run time.
pub trait AnyPlan {
    /// Checks the arguments of a recording, and adds its dispatches.
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()>;

    /// The buffer that a texture is copied to or from, and the bytes from one of its rows to the next.
    fn rows(&self) -> Option<(&Scratch, usize)> {
        None
    }
}

/// A plan that has been built.
pub type Planned = Box<dyn AnyPlan>;

/// Builds a plan that takes none of the caller's WGSL.
pub fn primitive(gpu: &dyn Player, name: &str, options: &Fields) -> Result<Planned> {
    match name {
        "sort" => sort::sort(gpu, options),
        "segmentedSort" => sort::segmented(gpu, options),
        "topK" => sort::top_k(gpu, options),
        "select" => select::select(gpu, options),
        "indirectArgs" => select::indirect_args(gpu, options),
        "histogram" => histogram::build(gpu, options, &Code::default()),
        "reduce" => scan::reduce(gpu, options, &Code::default()),
        "scan" => scan::scan(gpu, options),
        "selfTest" => Ok(Box::new(SelfTest::new(gpu)?)),
        _ => scan::generic(gpu, name, options, scan::built_in(gpu, options)?),
    }
}

/// Builds a plan that has the option `wgsl` or `texture`.
pub fn with_snippet(gpu: &dyn Player, name: &str, options: &Fields) -> Result<Planned> {
    let wgsl = |field| options.text(field)?.ok_or_else(|| missing(field));
    match name {
        "histogram" => histogram::build(gpu, options, &Code::of_texels(wgsl("texture")?)?),
        "reduce" => scan::reduce(gpu, options, &Code::of_texels(wgsl("texture")?)?),
        "selectWith" => select::select_with(gpu, options, wgsl("wgsl")?),
        "sortBy" => sort::by_key(gpu, options, wgsl("wgsl")?),
        _ => scan::generic(gpu, name, options, scan::of_snippet(options, wgsl("wgsl")?)?),
    }
}

impl AnyPlan for SelfTest {
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()> {
        self.add(steps, given.sized("answers", 4, Self::WORDS)?);
        Ok(())
    }
}

/// The most elements that one recording takes.
#[derive(Clone, Copy)]
struct Capacity(usize);

impl Capacity {
    /// For elements of so many bytes.
    fn new(gpu: &dyn Player, options: &Fields, bytes: usize) -> Result<Self> {
        checked_capacity_of(gpu, Some(options.needed_count("capacity")?), bytes).map(Self)
    }

    /// The length that the argument `len` stands for, and `inputs` cut to it.
    fn resolve<'a, const N: usize>(
        self,
        given: &'a Fields,
        inputs: [Span<'a>; N],
    ) -> Result<(Length<'a>, [Span<'a>; N])> {
        resolve_spans(given.length("len")?, ("capacity", self.0), inputs)
    }
}

/// What a histogram or a reduction reads.
#[derive(Clone, Copy)]
enum Input {
    /// Elements of so many bytes.
    Slice(usize, Capacity),
    Texture,
}

impl Input {
    fn new(gpu: &dyn Player, options: &Fields, bytes: usize, code: &Code) -> Result<Self> {
        match (code.reads_texture, bytes) {
            (false, _) => Ok(Self::Slice(bytes, Capacity::new(gpu, options, bytes)?)),
            (true, 4) => Ok(Self::Texture),
            (true, _) => {
                Err(Error::invalid("type", "a texel's `transform` gives `f32`, `u32` or `i32`"))
            }
        }
    }

    /// For a texture, JavaScript binds the view and says how many texels it has at most.
    fn resolve(self, given: &Fields) -> Result<(Length<'_>, [Span<'_>; 1])> {
        match self {
            Self::Slice(bytes, capacity) => capacity.resolve(given, [given.span("input", bytes)?]),
            Self::Texture => {
                let texels = given.count("texels")?.ok_or_else(|| missing("texture"))?;
                Ok((Length::exactly(texels.min(upsweep_gpu::plan::MAX_LEN)), [Span::default()]))
            }
        }
    }
}
