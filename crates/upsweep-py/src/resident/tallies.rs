//! Counts and sums in tables, for arrays on a GPU. Values are sorted by their slots, and then each slot is a segment.

use upsweep::primitives::thresholds;
use upsweep::shaders::arrays::combine::FLATTEN;
use upsweep::{Bins, Len, Op, Result, SegmentedReduce, Sort};
use upsweep_gpu::submission::submit;

use super::elements::combined;
use super::memory::Memory;
use super::plans::{self, Stored};
use crate::axis::Axis;

/// The slot of each sample in a histogram with a bin more at each end of each axis. `earlier` has those of the axes before.
pub fn slots<T: Stored>(
    samples: &Memory,
    edges: &[f64],
    earlier: Option<Memory>,
) -> Result<Memory> {
    let own = match &thresholds::<T>(edges)?[..] {
        [] => samples.beside::<u32>(samples.len)?,
        thresholds => {
            plans::search::<T>(&Memory::upload(&samples.gpu, thresholds)?, samples, true)?
        }
    };
    earlier.map_or(Ok(own.clone()), |earlier| {
        combined(&earlier, &own, FLATTEN, edges.len() as u32 + 1)
    })
}

/// Where each slot starts among sorted indices, and where the last ends.
fn offsets(sorted: &Memory, slots: usize) -> Result<Memory> {
    plans::search::<u32>(sorted, &sorted.beside::<u32>(slots + 1)?.line_places(slots + 1)?, false)
}

pub fn counts(indices: &Memory, slots: usize) -> Result<Memory> {
    let indices = indices.flat_as::<u32>()?;
    let counts = if slots <= Bins::MAX {
        plans::histogram::<u32>(&indices, Bins::even(slots, 0.0, slots as f64), slots)?
    } else {
        let offsets = offsets(&plans::sort::<u32>(&indices, Axis(indices.len, 1))?, slots)?
            .download::<u32>()?;
        upsweep::runtime::cpu::filled(slots, |slot| u64::from(offsets[slot + 1] - offsets[slot]))?
    };
    Memory::upload::<i64>(&indices.gpu, bytemuck::cast_slice(&counts))
}

pub fn reduced<V: Stored>(
    indices: &Memory,
    slots: usize,
    values: &Memory,
    op: Op,
) -> Result<Memory> {
    let (Memory { gpu, len, .. }, flat) = (indices, Axis(1, 1));
    let (indices, values, output) =
        (indices.copy_as::<u32>(flat)?, values.copy_as::<V>(flat)?, values.beside::<V>(slots)?);
    let plan = Sort::<u32>::builder()
        .values::<V>()
        .bits(0..(slots.ilog2() + 1).min(32))
        .capacity(*len)
        .build(gpu)?;
    submit(gpu, |encoder| plan.record_pairs(encoder, indices.slice(), values.slice(), Len::All))?;
    let (plan, offsets) = (
        SegmentedReduce::<V>::builder(op).capacity(slots.max(*len)).build(gpu)?,
        offsets(&indices, slots)?,
    );
    submit(gpu, |encoder| {
        plan.record(encoder, values.slice(), offsets.slice(), output.slice(), Len::All)
    })?;
    Ok(output)
}
