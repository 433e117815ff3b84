//! Sorting and selection along an axis of an array on the host.

use bytemuck::{cast_slice, cast_slice_mut, cast_vec};
use upsweep::primitives::RowSorter;
use upsweep::runtime::cpu::{Cpu, filled};
use upsweep::runtime::memory::collect;
use upsweep::runtime::threads::OnThreads;
use upsweep::{Device, Result, SortKey, SortOptions};

use super::is_for_cpu;
use crate::axis::Axis;
use crate::numbers::Number;

/// From this length, a line has a call of its own, which may go to a GPU or sort by digits.
const LONG: usize = 1 << 20;

fn line_offsets(total: usize, axis: Axis) -> Result<Vec<usize>> {
    collect((0..total + 1).step_by(axis.0))
}

/// Undoes [`Axis::transposed`].
fn restored<T: bytemuck::Pod + Send + Sync>(lines: Vec<T>, axis: Axis) -> Result<Vec<T>> {
    if axis.1 == 1 { Ok(lines) } else { axis.across().transposed(&lines) }
}

/// With `ranks`, it may stop once those have their keys.
pub fn sorted<K: SortKey>(
    device: &Device,
    input: &[K],
    axis: Axis,
    ranks: Option<&[usize]>,
) -> Result<Vec<K>> {
    let cpu = Cpu::of(device);
    let is_by_rows = is_for_cpu(device)? && (ranks.is_some() || axis.0 < LONG);
    if is_by_rows && !axis.is_narrow::<K>() {
        // Lines are moved as their bits, so that each width has one copy of that code.
        let lines = axis.map_lines::<K::Bits, K::Bits>(cast_slice(input), &|| {
            let mut sorter = RowSorter::new(cpu);
            Box::new(move |_, lines, keys| {
                sorter.sort::<K>(Some(cast_slice(lines)), cast_slice_mut(keys), axis.0, ranks)
            })
        });
        return lines.map(cast_vec);
    }
    let mut keys: Vec<K> = cast_vec(axis.transposed::<K::Bits>(cast_slice(input))?);
    if is_by_rows {
        let sort = |line: &mut [K]| RowSorter::new(cpu).sort(None, line, axis.0, ranks);
        keys.chunks_mut(axis.0).map_on_threads(sort).into_iter().collect::<Result<()>>()?;
    } else if axis.0 == input.len() {
        device.sort(&mut keys)?;
    } else {
        device.segmented_sort(&mut keys, &line_offsets(input.len(), axis)?, SortOptions::new())?;
    }
    restored::<K::Bits>(cast_vec(keys), axis).map(cast_vec)
}

/// The places in their lines of what [`sorted`] gives.
pub fn order<K: SortKey>(
    device: &Device,
    input: &[K],
    axis: Axis,
    ranks: Option<&[usize]>,
) -> Result<Vec<u64>> {
    let (cpu, is_on_cpu) = (Cpu::of(device), is_for_cpu(device)?);
    let fits = axis.0 as u64 <= RowSorter::MOST_PLACES;
    if is_on_cpu && fits && (ranks.is_some() || axis.0 < input.len() || axis.0 < 1 << 10) {
        return axis.map_lines::<K::Bits, u64>(cast_slice(input), &|| {
            let mut sorter = RowSorter::new(cpu);
            Box::new(move |_, lines, places| {
                sorter.argsort::<K>(cast_slice(lines), places, axis.0, ranks)
            })
        });
    } else if axis.0 == input.len() {
        return device
            .argsort(input)
            .map(|places| places.into_iter().map(|place| place as u64).collect());
    }
    let mut keys: Vec<K> = cast_vec(axis.transposed::<K::Bits>(cast_slice(input))?);
    let mut places = filled(input.len(), |at| (at % axis.0) as u64)?;
    device.segmented_sort_pairs(
        &mut keys,
        &mut places,
        &line_offsets(input.len(), axis)?,
        SortOptions::new(),
    )?;
    restored(places, axis)
}

/// For each line in turn, the `count` keys at its ranks. Those are the same for all lines, or so many for each.
pub fn ranked<K: SortKey>(
    cpu: Cpu,
    input: &[K],
    axis: Axis,
    ranks: &[usize],
    count: usize,
) -> Result<Vec<K>> {
    let found = axis.reduce_lines::<K::Bits, K::Bits>(cast_slice(input), count, &|| {
        let mut sorter = RowSorter::new(cpu);
        Box::new(move |first, lines, keys| {
            let ranks = &ranks[first * count % ranks.len()..];
            sorter.select::<K>(cast_slice(lines), axis.0, (ranks, count), cast_slice_mut(keys))
        })
    });
    found.map(cast_vec)
}

/// The mean of each line's middle elements, as `f64`. It is NaN for a line that has one, unless those are skipped.
pub fn medians<T: Number>(
    cpu: Cpu,
    input: &[T],
    axis @ Axis(len, _): Axis,
    skips_nan: bool,
) -> Result<Vec<f64>> {
    let is_number = |element: &&T| element.partial_cmp(element).is_some();
    let found = axis.reduce_lines::<T::Bits, u64>(cast_slice(input), 1, &|| {
        let (mut sorter, mut counts, mut ranks, mut middles) =
            (RowSorter::new(cpu), Vec::new(), Vec::new(), Vec::new());
        Box::new(move |_, lines, medians| {
            let lines = cast_slice::<_, T>(lines);
            let count_in = |elements: &[T]| {
                cpu.vectorized(
                    #[inline(always)]
                    || elements.iter().filter(is_number).count(),
                )
            };
            counts.clear();
            match T::IS_FLOAT && count_in(lines) < lines.len() {
                true => counts.extend(lines.chunks(len).map(count_in)),
                false => counts.push(len),
            }
            ranks.clear();
            ranks.extend(counts.iter().flat_map(|count| [count.saturating_sub(1) / 2, count / 2]));
            middles.resize(2 * medians.len(), T::default());
            sorter.select::<T>(lines, len, (&ranks, 2), &mut middles)?;
            for ((median, &[low, high]), &count) in
                medians.iter_mut().zip(middles.as_chunks().0).zip(counts.iter().cycle())
            {
                // Floats are added in their own type, as NumPy adds them.
                let sum = if T::IS_FLOAT {
                    low.plus(high).as_f64()
                } else {
                    low.as_f64() + high.as_f64()
                };
                let mean = if count % 2 == 1 { low.as_f64() } else { sum / 2.0 };
                *median = if count < len && !skips_nan { f64::NAN } else { mean }.to_bits();
            }
            Ok(())
        })
    });
    found.map(cast_vec)
}
