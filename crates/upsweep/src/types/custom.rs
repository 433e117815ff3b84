//! What the caller's own operators and conditions share.

use bytemuck::Pod;
#[cfg(feature = "_planning")]
use upsweep_gpu::plan::{Program, Scratch, Span};
#[cfg(feature = "_snippets")]
use upsweep_gpu::snippet::{Signature, Snippet};

use crate::{Error, Result};

/// Any plain data: an element that is moved, or that the caller's own code works on.
///
/// In a plan or a snippet its size is a multiple of 4 bytes, and its layout that of a WGSL storage buffer. A plan
/// also takes the 16-bit floats of [`Number`](crate::Number), and any type of 16 bits that it only moves.
pub trait Item: Pod + Send + Sync {}

impl<T: Pod + Send + Sync> Item for T {}

/// The caller's WGSL, and the buffer that its last parameter is read from.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Source {
    #[cfg_attr(not(feature = "gpu"), allow(dead_code))]
    pub wgsl: String,
    #[cfg(feature = "gpu")]
    pub arguments: Option<crate::wgpu::Buffer>,
}

impl Source {
    pub fn new(wgsl: impl Into<String>) -> Self {
        Self {
            wgsl: wgsl.into(),
            #[cfg(feature = "gpu")]
            arguments: None,
        }
    }

    /// The buffer that the third parameter of `visitor` is read from, which has so many words.
    #[cfg(feature = "gpu")]
    fn arguments(&self, visitor: &str, words: usize) -> Result<Scratch> {
        let Some(buffer) = &self.arguments else {
            let reason = format!(
                "`{visitor}` has a third parameter, but no buffer to read it from: call `arguments` with one"
            );
            return Err(Error::invalid("arguments", reason));
        };
        crate::runtime::plan::sized::<u32>("arguments", buffer, words)?;
        Ok(Scratch::of_caller("arguments", buffer.clone(), 4 * words as u64))
    }

    #[cfg(all(feature = "_snippets", not(feature = "gpu")))]
    fn arguments(&self, visitor: &str, _: usize) -> Result<Scratch> {
        Err(no_third_parameter(visitor))
    }
}

#[cfg(feature = "_snippets")]
fn no_third_parameter(name: &str) -> Error {
    let reason =
        format!("`{name}` has a third parameter: declare a variable in `@group(1)` instead");
    Error::invalid("arguments", reason)
}

/// The closure, which the CPU needs.
pub(crate) fn on_cpu<T>(closure: Option<T>) -> Result<T> {
    closure.ok_or_else(|| {
        Error::invalid("device", "there is only WGSL, and this work is on the CPU, where `auto` always does it: give closures too, or name a GPU")
    })
}

/// The caller's WGSL, checked and ready for a kernel. The default has none.
#[cfg(feature = "_planning")]
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Code {
    modules: Vec<(&'static str, String)>,
    /// Whether it defines the function that is given each element.
    pub has_visitor: bool,
    has_loops: bool,
    pub reads_texture: bool,
    /// The arrays that it declares.
    arrays: usize,
    /// With their words.
    arguments: Option<(Scratch, usize)>,
}

#[cfg(feature = "_planning")]
impl Code {
    pub fn add_to<'a>(&self, program: Program<'a>) -> Program<'a> {
        let constants = crate::shaders::elements::arguments::Constants {
            snippet: !self.modules.is_empty(),
            has_arguments: self.arguments.is_some(),
            argument_words: self.arguments.as_ref().map_or(1, |(_, words)| *words as u32),
        };
        let program = program
            .with(crate::shaders::elements::texels::Constants { from_texture: self.reads_texture });
        // A caller's loop may never end.
        let program = if self.has_loops { program.fully_checked() } else { program };
        self.modules.iter().fold(program.with(constants), |program, (path, text)| {
            program.with_source(path, text.clone())
        })
    }

    /// The storage buffers that it adds to a kernel's own.
    pub fn storage_buffers(&self) -> usize {
        self.arrays + usize::from(self.arguments.is_some())
    }

    /// What to bind as `arguments`, if it takes any.
    pub fn arguments(&self) -> Option<Span<'_>> {
        self.arguments.as_ref().map(|(buffer, _)| buffer.span())
    }
}

#[cfg(feature = "_snippets")]
impl Code {
    /// The most words of an element that a snippet takes, and of its third parameter.
    const MOST_WORDS: usize = 256;
    const MOST_ARGUMENT_WORDS: usize = 64;

    /// `visitor` is the function that takes an element of so many words, its index and the arguments. It may be left out
    /// if its result is as large as the element.
    pub fn new(
        source: &Source,
        (visitor, words, result): (&str, usize, Option<usize>),
        other: Option<Signature>,
    ) -> Result<Self> {
        let mut snippet = Snippet::parse(&source.wgsl)?;
        snippet.check_index(visitor)?;
        let arguments = match snippet.parameter_words(visitor, 2) {
            None => None,
            Some(words) if words > Self::MOST_ARGUMENT_WORDS => {
                return Err(Self::too_large("arguments", Self::MOST_ARGUMENT_WORDS, words));
            }
            Some(words) => Some((source.arguments(visitor, words)?, words)),
        };
        if words > Self::MOST_WORDS {
            return Err(Self::too_large("element", Self::MOST_WORDS, words));
        }
        let parameters = [words, 1, arguments.as_ref().map_or(1, |(_, words)| *words)];
        let has_visitor = result != Some(words) || snippet.defines(visitor);
        let own = has_visitor.then_some(Signature {
            name: visitor,
            parameters: &parameters,
            needed: 1,
            result,
        });
        own.into_iter().chain(other).try_for_each(|signature| snippet.wrap(signature))?;
        Ok(Self { has_visitor, arguments, ..Self::of(snippet) })
    }

    /// For a sort by the caller's `key`, of the records that pass any `keep`.
    pub fn of_records(wgsl: &str, words: usize, key_words: usize) -> Result<Self> {
        if words > Self::MOST_WORDS {
            return Err(Self::too_large("element", Self::MOST_WORDS, words));
        }
        let with_keep = format!("{wgsl}\nfn keep() -> bool {{ return true; }}");
        let mut snippet = Snippet::parse(wgsl)?;
        let has_keep = snippet.defines("keep");
        if !has_keep {
            snippet = Snippet::parse(&with_keep)?;
        }
        for (name, needed, result) in [("key", 1, Some(key_words)), ("keep", has_keep.into(), None)]
        {
            snippet.check_index(name)?;
            if snippet.parameter_words(name, 2).is_some() {
                return Err(no_third_parameter(name));
            }
            snippet.wrap(Signature { name, parameters: &[words, 1, 1], needed, result })?;
        }
        Ok(Self::of(snippet))
    }

    /// For a kernel that reads a texture, and makes a word of each texel.
    pub fn of_texels(wgsl: &str) -> Result<Self> {
        let mut snippet = Snippet::parse(wgsl)?;
        snippet.check_texel_parameters("transform")?;
        snippet.wrap(Signature {
            name: "transform",
            parameters: &[4, 2],
            needed: 1,
            result: Some(1),
        })?;
        Ok(Self { reads_texture: true, ..Self::of(snippet) })
    }

    fn of(snippet: Snippet) -> Self {
        Self {
            has_loops: snippet.has_loops(),
            arrays: snippet.storage_buffers(),
            modules: snippet.finish().into(),
            ..Self::default()
        }
    }

    fn too_large(setting: &'static str, most: usize, words: usize) -> Error {
        Error::invalid(
            setting,
            format!("a snippet takes at most {} bytes, not {}", 4 * most, 4 * words),
        )
    }
}
