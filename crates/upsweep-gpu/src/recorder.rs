//! What a plan records into.

use std::ops::DerefMut;

use wgpu::{CommandEncoder, ComputePass, ComputePassTimestampWrites};

use self::sealed::{Behind, Itself, Sealed};
use crate::Arguments;

/// What a plan records into: a `wgpu::CommandEncoder`, a `wgpu::ComputePass`, a [`Recording`], or anything that
/// dereferences to one of those, such as a scope of wgpu-profiler.
///
/// In an encoder, a plan makes a compute pass of its own. In your pass, it saves starting one, and leaves its own
/// pipeline, bind groups and immediates set there.
///
/// The compiler infers `Path`, which only tells those cases apart. This trait is sealed.
pub trait Recorder<Path>: Sealed<Path> {}

impl<T: Sealed<Path>, Path> Recorder<Path> for T {}

/// An encoder or a pass, with settings for the plans that are recorded through it.
#[must_use]
pub struct Recording<'a> {
    pub(crate) target: Target<'a>,
    pub(crate) timestamp_writes: Option<ComputePassTimestampWrites<'a>>,
    pub(crate) arguments: Option<&'a Arguments>,
}

pub(crate) enum Target<'a> {
    Encoder(&'a mut CommandEncoder),
    Pass(&'a mut dyn AnyPass),
}

/// A compute pass, without the lifetime of its encoder.
pub(crate) trait AnyPass {
    fn lend(&mut self, work: &mut dyn FnMut(&mut ComputePass));
}

impl AnyPass for ComputePass<'_> {
    fn lend(&mut self, work: &mut dyn FnMut(&mut ComputePass)) {
        work(self);
    }
}

impl<'a> Recording<'a> {
    /// Starts with the settings that `recorder` has, if any.
    pub fn new(recorder: &'a mut dyn Recorder<impl Sized>) -> Self {
        recorder.recording()
    }

    /// Times the pass that the plan makes in an encoder. A pass of your own takes its timestamp writes when you begin
    /// it, so with one this is an error. `Equalize` and `Register` make several passes, so time those in your own.
    pub fn timestamp_writes(self, writes: ComputePassTimestampWrites<'a>) -> Self {
        Self { timestamp_writes: Some(writes), ..self }
    }

    /// The resources for the variables that the plan's WGSL declares.
    pub fn arguments(self, arguments: &'a Arguments) -> Self {
        Self { arguments: Some(arguments), ..self }
    }

    /// A copy of its arguments, for a plan to add its own to.
    #[doc(hidden)]
    pub fn cloned_arguments(&self) -> Arguments {
        self.arguments.cloned().unwrap_or_default()
    }

    pub(crate) fn of(target: Target<'a>) -> Self {
        Self { target, timestamp_writes: None, arguments: None }
    }
}

impl std::fmt::Debug for Recording<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Recording").field("arguments", &self.arguments).finish_non_exhaustive()
    }
}

// Rust refuses an implementation for every `DerefMut` beside one for a type of wgpu's, which could become `DerefMut`
// itself. With a different `Path` for each, they are implementations of different traits. Plans take a
// `&mut dyn Recorder<impl Sized>`, since a named type parameter would change what a caller's turbofish has to list.
mod sealed {
    pub trait Sealed<Path> {
        fn recording(&mut self) -> super::Recording<'_>;
    }

    pub enum Itself {}
    pub struct Behind<Path>(Path);
}

impl Sealed<Itself> for CommandEncoder {
    fn recording(&mut self) -> Recording<'_> {
        Recording::of(Target::Encoder(self))
    }
}

impl Sealed<Itself> for ComputePass<'_> {
    fn recording(&mut self) -> Recording<'_> {
        Recording::of(Target::Pass(self))
    }
}

impl Sealed<Itself> for Recording<'_> {
    fn recording(&mut self) -> Recording<'_> {
        let target = match &mut self.target {
            Target::Encoder(encoder) => Target::Encoder(encoder),
            Target::Pass(pass) => Target::Pass(*pass),
        };
        let (timestamp_writes, arguments) = (self.timestamp_writes.clone(), self.arguments);
        Recording { target, timestamp_writes, arguments }
    }
}

impl<T: DerefMut<Target: Sealed<Path>>, Path> Sealed<Behind<Path>> for T {
    fn recording(&mut self) -> Recording<'_> {
        (**self).recording()
    }
}
