//! Builds a plan without a hitch: its kernels compile side by side, and all of it can leave the calling thread.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};

use futures_channel::oneshot;
use rayon::prelude::*;

use crate::blocking::now;
use crate::device::lock;
use crate::plan::{Buffer, Compiled, Player, Profile, Tuning, Variant};
use crate::{Gpu, Result, SharedScratch, pipeline};

/// A plan that has grown keeps to the kernels for this capacity, or for its first one if that was larger.
const GROWN_CAPACITY: usize = 1 << 24;

/// The player that a plan is built with. It only links the kernels, until [`Building::finish`] compiles them all.
pub struct Building<'a> {
    gpu: &'a Gpu,
    kernels: Mutex<Vec<Arc<Compiled>>>,
    shared: Option<&'a SharedScratch>,
    /// The capacity that the plan was first built with, once it has grown.
    first_capacity: Option<usize>,
    /// The shared buffers that this plan has taken. It cannot use one for two things.
    taken: Mutex<Vec<Arc<dyn Buffer>>>,
}

impl<'a> Building<'a> {
    /// With `shared`, the plan's temporary buffers come from there. `first_capacity` is for a plan that is growing.
    pub fn new(
        gpu: &'a Gpu,
        shared: Option<&'a SharedScratch>,
        first_capacity: Option<usize>,
    ) -> Self {
        Self { gpu, kernels: Mutex::default(), shared, first_capacity, taken: Mutex::default() }
    }

    /// A player that adds the kernels which a plan needs to grow from `first_capacity`. It allocates nothing, and so
    /// takes buffers of any size. A plan that is made with it cannot be recorded.
    pub fn kernels_only(&self, first_capacity: usize) -> impl Player {
        KernelsOnly {
            building: self,
            first_capacity,
            profile: Profile { max_bytes: u64::MAX, ..self.profile().clone() },
        }
    }

    /// Compiles the kernels.
    pub fn finish(self) -> Result<()> {
        let mut kernels = std::mem::take(&mut *lock(&self.kernels));
        kernels.sort_by_key(Arc::as_ptr);
        kernels.dedup_by_key(|kernel| Arc::as_ptr(kernel));
        kernels.retain(|kernel| !pipeline::is_compiled(kernel));
        let kernels = kernels.par_iter().with_max_len(1);
        kernels.try_for_each(|kernel| pipeline::of(self.gpu, kernel).map(drop))
    }
}

impl Player for Building<'_> {
    fn profile(&self) -> &Profile {
        self.gpu.profile()
    }

    fn tuning(&self) -> &Tuning {
        self.gpu.tuning()
    }

    fn tuned_for(&self, capacity: usize) -> usize {
        self.first_capacity.map_or(capacity, |first| first.max(GROWN_CAPACITY))
    }

    fn compile(&self, variant: Variant) -> Result<Arc<Compiled>> {
        let kernel = pipeline::link(self.gpu, variant)?;
        lock(&self.kernels).push(kernel.clone());
        Ok(kernel)
    }

    fn allocate(
        &self,
        name: &'static str,
        bytes: u64,
        contents: &[u32],
    ) -> Result<Arc<dyn Buffer>> {
        self.gpu.allocate(name, bytes, contents)
    }

    fn allocate_temporary(&self, name: &'static str, bytes: u64) -> Result<Arc<dyn Buffer>> {
        let Some(shared) = self.shared else { return self.allocate(name, bytes, &[]) };
        let mut taken = lock(&self.taken);
        let buffer = shared.take(self.gpu, bytes, &taken)?;
        taken.push(buffer.clone());
        Ok(buffer)
    }

    fn allocate_indirect(&self, name: &'static str, bytes: u64) -> Option<Arc<dyn Buffer>> {
        self.gpu.allocate_indirect(name, bytes)
    }
}

struct KernelsOnly<'a> {
    building: &'a Building<'a>,
    first_capacity: usize,
    profile: Profile,
}

#[derive(Debug)]
struct NoBuffer;

impl Buffer for NoBuffer {
    fn is(&self, _: &dyn Buffer) -> bool {
        false
    }
}

impl Player for KernelsOnly<'_> {
    fn profile(&self) -> &Profile {
        &self.profile
    }

    fn tuning(&self) -> &Tuning {
        self.building.tuning()
    }

    fn tuned_for(&self, _: usize) -> usize {
        self.first_capacity.max(GROWN_CAPACITY)
    }

    fn compile(&self, variant: Variant) -> Result<Arc<Compiled>> {
        self.building.compile(variant)
    }

    fn allocate(&self, _: &'static str, _: u64, _: &[u32]) -> Result<Arc<dyn Buffer>> {
        Ok(Arc::new(NoBuffer))
    }

    fn allocate_indirect(&self, _: &'static str, _: u64) -> Option<Arc<dyn Buffer>> {
        None
    }
}

/// Work that [`Gpu::in_background`] has started. Await it, or ask it once a frame.
#[derive(Debug)]
#[must_use]
pub struct Background<T>(Option<oneshot::Receiver<std::thread::Result<T>>>);

impl Gpu {
    /// Starts `work` on rayon's threads, so that building plans does not hold up a frame. A browser has no threads, so
    /// there it runs at once, and the browser compiles in the background by itself.
    pub fn in_background<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Gpu) -> T + Send + 'static,
    ) -> Background<T> {
        let (gpu, (sender, outcome)) = (self.clone(), oneshot::channel());
        let run = move || drop(sender.send(catch_unwind(AssertUnwindSafe(|| work(&gpu)))));
        if cfg!(target_family = "wasm") {
            run()
        } else {
            rayon::spawn(run)
        }
        Background(Some(outcome))
    }
}

impl<T> Background<T> {
    /// The result, on the first call after the work has ended. It never waits.
    pub fn try_take(&mut self) -> Option<T> {
        now(Pin::new(self))
    }
}

impl<T> Future for Background<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<T> {
        let Some(receiver) = &mut self.0 else { return Poll::Pending };
        let outcome = std::task::ready!(Pin::new(receiver).poll(context));
        self.0 = None;
        let outcome = outcome.expect("the work sends even its panic");
        Poll::Ready(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}
