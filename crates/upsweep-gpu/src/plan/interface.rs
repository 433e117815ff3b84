//! What the Rust types of a shader are made of. `upsweep_wesl::generate` writes those types, and its page has the rules.

pub use upsweep_wesl::Module;

use super::span::ALIGNMENT;
pub use super::{Kernel, Length, Span};
use crate::shaders::util::length::{LENGTH_BINDING, SECOND_LENGTH_BINDING};

/// Declares the module `shaders`, which the crate's `build.rs` has derived from the folder of that name.
#[macro_export]
macro_rules! shaders {
    () => {
        #[doc(hidden)]
        #[allow(dead_code, missing_docs, non_camel_case_types, unused_imports, clippy::all)]
        pub mod shaders {
            include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
        }
    };
}

/// Fails the build unless each constant of a shader has the value that Rust gives it.
#[macro_export]
macro_rules! same_constants {
    ($shader:ident: $($name:ident = $value:expr),* $(,)?) => {
        $(const _: () = assert!($shader::$name as u64 == $value as u64);)*
    };
}

/// The words that a kernel's parameters may take. Vulkan promises this much for immediates.
pub const PARAM_WORDS: usize = 32;
/// Every binding's number is below this.
const BINDINGS: usize = 16;

/// A kernel's module, and what it is dispatched with.
pub trait Interface {
    /// Its bindings and its parameters.
    type Args<'a>: Param<'a>;

    /// The module that has its `fn main`.
    fn module() -> &'static Module;
}

/// The values that one module takes from `constants::`.
pub trait Constants {
    /// Each name, with its value in WGSL.
    fn values(&self) -> Vec<(&'static str, String)>;
}

/// A type that a constant can have.
pub trait Constant {
    /// The value in WGSL.
    fn wgsl(&self) -> String;
}

impl Constant for u32 {
    fn wgsl(&self) -> String {
        format!("{self}u")
    }
}

impl Constant for bool {
    fn wgsl(&self) -> String {
        self.to_string()
    }
}

impl Constant for f32 {
    fn wgsl(&self) -> String {
        format!("{self:e}")
    }
}

impl Constant for [u32; 2] {
    fn wgsl(&self) -> String {
        format!("vec2({}u, {}u)", self[0], self[1])
    }
}

impl Constant for Vec<u32> {
    fn wgsl(&self) -> String {
        format!("array({})", Vec::from_iter(self.iter().map(u32::wgsl)).join(", "))
    }
}

/// The bindings and the parameters of one dispatch, as a kernel's `Args` fills them in.
#[derive(Default)]
pub struct Writer<'a> {
    /// By the number of the binding.
    pub(super) spans: [Span<'a>; BINDINGS],
    /// Whether each is a second binding of a slice, as vectors.
    pub(super) is_vectors: [bool; BINDINGS],
    pub(super) params: [u32; PARAM_WORDS],
    pub(super) groups: usize,
    written: usize,
}

impl<'a> Writer<'a> {
    pub(super) fn new(groups: usize, args: &impl Param<'a>) -> Self {
        let mut writer = Self { groups, ..Self::default() };
        args.write(&mut writer);
        writer
    }

    /// Binds a slice.
    pub fn bind(&mut self, binding: u32, span: Span<'a>) {
        self.spans[binding as usize] = span;
    }

    /// Binds a slice a second time, as vectors.
    pub fn bind_vectors(&mut self, binding: u32, span: Span<'a>) {
        self.bind(binding, span);
        self.is_vectors[binding as usize] = true;
    }

    /// Appends a parameter.
    pub fn param(&mut self, value: &impl Param<'a>) {
        value.write(self);
    }

    /// Appends the number of workgroups.
    pub fn groups(&mut self) {
        self.param(&(self.groups as u32));
    }

    /// Appends where a slice starts in its binding. It counts the slice's elements, or units of `widest` bytes if
    /// those are smaller.
    pub fn offset(&mut self, span: Span, widest: u64) {
        self.param(&((span.start % ALIGNMENT / span.element.min(widest)) as u32));
    }

    /// Pads the parameters to a multiple of so many words.
    pub fn align(&mut self, words: usize) {
        self.written = self.written.next_multiple_of(words);
    }
}

/// A value that is laid out as WGSL lays out its twin.
pub trait Param<'a> {
    /// Appends it.
    fn write(&self, to: &mut Writer<'a>);
}

/// The words of a shader's struct, for one that goes into a storage buffer.
pub fn words_of<'a>(value: &impl Param<'a>) -> impl Iterator<Item = u32> {
    let writer = Writer::new(0, value);
    writer.params.into_iter().take(writer.written)
}

impl Param<'_> for u32 {
    fn write(&self, to: &mut Writer) {
        to.params[to.written] = *self;
        to.written += 1;
    }
}

impl Param<'_> for f32 {
    fn write(&self, to: &mut Writer) {
        to.param(&self.to_bits());
    }
}

/// A vector of 2 or 4.
impl<'a, T: Param<'a>, const N: usize> Param<'a> for [T; N] {
    fn write(&self, to: &mut Writer<'a>) {
        to.align(N);
        self.iter().for_each(|element| to.param(element));
    }
}

/// As `Length` in `length.wesl`.
impl<'a> Param<'a> for Length<'a> {
    fn write(&self, to: &mut Writer<'a>) {
        to.bind(LENGTH_BINDING, self.on_gpu.unwrap_or_default());
        to.param(&self.params());
    }
}

/// As `LengthPair` in `length.wesl`.
impl<'a> Param<'a> for (Length<'a>, Length<'a>) {
    fn write(&self, to: &mut Writer<'a>) {
        let (mut first, second) = *self;
        let shared =
            first.on_gpu.zip(second.on_gpu).filter(|(one, other)| one.shares_a_block(other));
        match shared {
            Some((one, other)) => first.on_gpu = Some(Span { end: one.end.max(other.end), ..one }),
            None => to.bind(SECOND_LENGTH_BINDING, second.on_gpu.unwrap_or_default()),
        }
        to.param(&first);
        to.param(&second.params());
        to.param(&u32::from(shared.is_some()));
        to.align(4);
    }
}
