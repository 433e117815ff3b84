//! What a plan is built with and records through, whatever its work is.

use std::ops::Deref;

use upsweep_gpu::OwnedSlice;
use upsweep_gpu::building::Building;
use upsweep_gpu::plan::{Length, Player, Shape, Span, Steps};

use super::{Access, Staging, checked_capacity_of, largest_capacity, sized};
use crate::runtime::kernels::program;
use crate::shaders::note_overflow;
use crate::{Error, Gpu, Recorder, Recording, Result, SharedScratch};

/// The settings that every builder with a capacity has.
#[derive(Clone, Debug, Default)]
pub(crate) struct Common {
    pub capacity: Option<usize>,
    /// The capacity that the plan was first built with, once it has grown.
    pub first_capacity: Option<usize>,
    pub label: Option<String>,
    pub scratch: Option<SharedScratch>,
    pub overflow: Option<OwnedSlice<u32>>,
}

/// A plan's handle to its device.
#[derive(Debug)]
pub(crate) struct Handle {
    gpu: Gpu,
    overflow: Option<(note_overflow::Kernel, OwnedSlice<u32>)>,
    pub staging: Staging,
}

impl Deref for Handle {
    type Target = Gpu;

    fn deref(&self) -> &Gpu {
        &self.gpu
    }
}

impl Handle {
    /// For a plan that has no other setting in common.
    pub fn new(gpu: &Gpu, label: Option<&str>) -> Self {
        Self { gpu: gpu.for_plan(label), overflow: None, staging: Staging::default() }
    }
}

impl Common {
    /// Builds a plan's kernels for its capacity, which counts elements of so many bytes.
    pub fn build<K>(
        &self,
        gpu: &Gpu,
        element_bytes: usize,
        kernels: &dyn Fn(&dyn Player, usize) -> Result<K>,
    ) -> Result<(Handle, usize, K)> {
        let gpu = gpu.for_plan(self.label.as_deref());
        let (overflow, capacity, built) = labelled(&gpu, || {
            let capacity = checked_capacity_of(&gpu, self.capacity, element_bytes)?;
            let building = Building::new(&gpu, self.scratch.as_ref(), self.first_capacity);
            let overflow = self.overflow.clone().map(|word| {
                sized("overflow", word.slice(), 1)?;
                Ok::<_, Error>((program(&building, Shape::new(1, 1)).compile()?, word))
            });
            let (overflow, built) = (overflow.transpose()?, kernels(&building, capacity)?);
            // A long input may take other kernels than a short one, and `reserve` must find those compiled. Where the
            // settings do not allow the largest capacity, `reserve` will say so itself.
            if self.first_capacity.is_none() {
                drop(kernels(
                    &building.kernels_only(capacity),
                    largest_capacity(&gpu, element_bytes),
                ));
            }
            building.finish()?;
            Ok((overflow, capacity, built))
        })?;
        Ok((Handle { gpu, overflow, staging: Staging::default() }, capacity, built))
    }
}

/// Runs `work`, and puts the plan's label into its error.
pub fn labelled<T>(gpu: &Gpu, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(|error| with_label(gpu, error))
}

fn with_label(gpu: &Gpu, error: Error) -> Error {
    match (gpu.label(), error) {
        (None, error) | (_, error @ Error::InPlan { .. }) => error,
        (Some(label), error) => Error::InPlan { label: label.to_owned(), cause: Box::new(error) },
    }
}

/// Records the dispatches that `add` makes. `lengths` are those that the caller gave.
pub(crate) fn record<'a>(
    handle: &'a Handle,
    encoder: &mut dyn Recorder<impl Sized>,
    lengths: &[Length<'a>],
    add: impl FnOnce(&mut Steps<'a>),
) -> Result<()> {
    record_staged(handle, encoder, lengths, [], |steps, []| add(steps))
}

/// The same for a plan whose slices may hold 16-bit floats. `add` is given the slices that its kernels take.
pub(crate) fn record_staged<'a, const N: usize>(
    handle: &'a Handle,
    encoder: &mut dyn Recorder<impl Sized>,
    lengths: &[Length<'a>],
    accesses: [Access<'a>; N],
    add: impl FnOnce(&mut Steps<'a>, [Span<'a>; N]),
) -> Result<()> {
    let mut steps = Steps { clamped: lengths.to_vec(), ..Steps::default() };
    handle.staging.add(&mut steps, accesses, add)?;
    record_steps(handle, Recording::new(encoder), steps)
}

fn record_steps<'a>(handle: &'a Handle, recording: Recording, mut steps: Steps<'a>) -> Result<()> {
    if let Some((kernel, word)) = &handle.overflow {
        let longest = sized("overflow", word.slice(), 1)?;
        for Length { bound, on_gpu } in std::mem::take(&mut steps.clamped) {
            if let Some(given) = on_gpu {
                upsweep_gpu::plan::check_disjoint(&[longest], [given])?;
                steps.dispatch(
                    kernel,
                    1,
                    note_overflow::Args { given, longest, bound: bound as u32 },
                );
            }
        }
    }
    Ok(steps.record_into(handle, recording)?)
}
