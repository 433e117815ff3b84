//! What the caller's own operators and conditions share.

use bytemuck::Pod;

use crate::{Error, Result};

/// Any plain data: an element that is moved, or that the caller's own code works on.
///
/// In a plan or a snippet its size is a multiple of 4 bytes, and its layout that of a WGSL storage buffer.
pub trait Item: Pod + Send + Sync {}

impl<T: Pod + Send + Sync> Item for T {}

/// The caller's WGSL, and the buffer that its last parameter is read from.
#[derive(Clone, Debug)]
pub(crate) struct Source {
    #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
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
}

/// The closure, which the CPU needs.
pub(crate) fn on_cpu<T>(closure: Option<T>) -> Result<T> {
    closure.ok_or_else(|| {
        Error::invalid("device", "there is only WGSL, and this work is on the CPU, where `auto` always does it: give closures too, or name a GPU")
    })
}

#[cfg(feature = "gpu")]
pub(crate) use self::gpu::Code;

#[cfg(feature = "gpu")]
mod gpu {
    use upsweep_gpu::program::Program;
    use upsweep_gpu::snippet::{Signature, Snippet};
    use upsweep_gpu::span::Span;

    use super::Source;
    use crate::{Error, Result, runtime::plan, wgpu};

    /// The most words of an element that a snippet takes, and of its arguments.
    const MOST_WORDS: usize = 64;

    /// WGSL that is ready for a kernel.
    #[derive(Clone, Debug, Default)]
    pub(crate) struct Code {
        pub text: String,
        has_loops: bool,
        /// With their words.
        arguments: Option<(wgpu::Buffer, usize)>,
    }

    impl Code {
        pub fn built_in(text: &str) -> Self {
            Self { text: text.to_owned(), ..Self::default() }
        }

        /// `visitor` is the function that takes an element of so many words, its index and the arguments.
        /// `wrap` adds any others.
        pub fn new(
            source: &Source,
            (visitor, words, result): (&str, usize, Option<usize>),
            wrap: impl FnOnce(&mut Snippet) -> Result<()>,
        ) -> Result<Self> {
            let mut snippet = Snippet::parse(&source.wgsl)?;
            snippet.check_index(visitor)?;
            let too_large = |setting, words: usize| {
                let most = 4 * MOST_WORDS;
                Error::invalid(
                    setting,
                    format!("a snippet takes at most {most} bytes, not {}", 4 * words),
                )
            };
            let arguments = match (snippet.parameter_words(visitor, 2), &source.arguments) {
                (None, _) => None,
                (Some(words), _) if words > MOST_WORDS => {
                    return Err(too_large("arguments", words));
                }
                (Some(words), Some(buffer)) => plan::sized::<u32>("arguments", buffer, words)
                    .map(|_| Some((buffer.clone(), words)))?,
                (Some(_), None) => {
                    let reason = format!(
                        "`{visitor}` has a third parameter, but no buffer to read it from: call `arguments` with one"
                    );
                    return Err(Error::invalid("arguments", reason));
                }
            };
            if words > MOST_WORDS {
                return Err(too_large("element", words));
            }
            let parameters = [words, 1, arguments.as_ref().map_or(1, |(_, words)| *words)];
            let is_left_out = result == Some(words) && !snippet.defines(visitor);
            if !is_left_out {
                snippet.wrap(Signature {
                    name: visitor,
                    parameters: &parameters,
                    needed: 1,
                    result,
                })?;
            }
            wrap(&mut snippet)?;
            let unchanged = if is_left_out { include_str!("unchanged.wgsl") } else { "" };
            Ok(Self {
                has_loops: snippet.has_loops(),
                text: snippet.finish() + unchanged,
                arguments,
            })
        }

        /// Adds it, with `given_arguments()`.
        pub fn add_to<'a>(&self, program: Program<'a>) -> Program<'a> {
            let program = if self.has_loops { program.fully_checked() } else { program };
            let (program, words) = match &self.arguments {
                Some((_, words)) => (
                    program.buffers(&["arguments"]).include(include_str!("arguments.wgsl")),
                    *words,
                ),
                None => (
                    program
                        .include("fn given_arguments() -> array<u32, 1> { return array(0u); }\n"),
                    1,
                ),
            };
            program.constant("ARGUMENT_WORDS", words as u32).include(&self.text)
        }

        /// What to bind as `arguments`, if the kernel has that.
        pub fn arguments(&self) -> Option<Span<'_>> {
            self.arguments
                .as_ref()
                .and_then(|(buffer, words)| plan::sized::<u32>("arguments", buffer, *words).ok())
        }
    }
}
