//! Counts and sums in tables, for arrays on the host: histograms of one or two axes, `bincount` and groups.

use bytemuck::{Pod, cast_vec};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use upsweep::primitives::ByIndex;
use upsweep::runtime::blocking::block_on;
use upsweep::runtime::cpu::Cpu;
use upsweep::{Device, Error, Op, Result, Word};

use super::Host;
use crate::device::{exception, run_for};
use crate::numbers::{Elements, Number, Object, as_f64, flat, typed};

type Source<'a, T> = Box<dyn Fn(usize, &mut [T]) + Sync + 'a>;

/// Nanoseconds for an element.
const COST: f32 = 1.5;

fn converted<'a, T: Number, R: Pod>(
    cpu: Cpu,
    input: &'a [T],
    convert: impl Fn(T) -> R + Copy + Sync + 'a,
) -> Source<'a, R> {
    Box::new(move |start, output| {
        cpu.vectorized(
            #[inline(always)]
            move || {
                output
                    .iter_mut()
                    .zip(&input[start..])
                    .for_each(|(slot, &element)| *slot = convert(element))
            },
        )
    })
}

/// The bins of one axis of a histogram. The last is for the samples that are in no other.
fn bins<'a>(device: &Device, samples: &'a Elements, edges: &[f64]) -> Result<Source<'a, u32>> {
    typed!(samples.dtype, T => block_on(device.bin_finder(samples.slice::<T>(), edges)), else unreachable!())
}

/// A GPU with no `f64` of its own leaves such sums to the CPU.
fn reduce<V: Word>(
    device: &Device,
    by_index: ByIndex,
    values: Source<V>,
    op: Op,
) -> Result<Vec<u64>> {
    let reduced = |device| block_on(by_index.reduce(device, &*values, op)).map(cast_vec);
    match reduced(device) {
        Err(Error::UnsupportedOnGpu { .. }) => reduced(&Device::cpu()),
        outcome => outcome,
    }
}

/// Each slot's count, or the bits of its `values` combined as the 64-bit type of this kind.
fn table(
    device: &Device,
    by_index: ByIndex,
    values: Option<(&Elements, char)>,
    op: Op,
) -> Result<Vec<u64>> {
    let (Some((values, kind)), cpu) = (values, Cpu::of(device)) else {
        return block_on(by_index.count(device));
    };
    typed!(values.dtype, T => match kind {
        'f' => reduce(device, by_index, converted(cpu, values.slice::<T>(), as_f64), op),
        'i' => reduce(device, by_index, converted(cpu, values.slice::<T>(), |value| value.to_word() as i64), op),
        _ => reduce(device, by_index, converted(cpu, values.slice::<T>(), Number::to_word), op),
    }, else unreachable!())
}

fn array_of(py: Python<'_>, table: Vec<u64>, kind: Option<char>) -> Object<'_> {
    match kind {
        Some('f') => flat::<f64>(py, cast_vec(table)),
        Some('u') => flat(py, table),
        _ => flat::<i64>(py, cast_vec(table)),
    }
}

/// The table of a histogram in C order. Each axis has one more bin at its end, for what is in no other.
pub fn binned<'py>(
    py: Python<'py>,
    axes: &[(&Host, PyReadonlyArray1<f64>)],
    weights: Option<(&Host, char)>,
) -> PyResult<Object<'py>> {
    let (device, len) = (&axes[0].0.device, axes[0].0.len);
    let samples = axes.iter().map(|(host, _)| host.elements(py)).collect::<PyResult<Vec<_>>>()?;
    let edges =
        axes.iter().map(|(_, edges)| Ok(edges.as_slice()?)).collect::<PyResult<Vec<_>>>()?;
    let values = weights.map(|(host, _)| host.elements(py)).transpose()?;
    let (samples, values) = (
        Vec::from_iter(samples.iter().map(|held| held.get())),
        values.as_ref().map(|held| held.get()),
    );
    let kind = weights.map(|(_, kind)| kind);
    let found = run_for(py, axes[0].0.nanos(COST * axes.len() as f32), || {
        let finders =
            samples.iter().zip(&edges).map(|(samples, edges)| bins(device, samples, edges));
        let finders = finders.collect::<Result<Vec<_>>>()?;
        let indices = |start: usize, slots: &mut [u32]| {
            finders[0](start, slots);
            for (finder, edges) in finders.iter().zip(&edges).skip(1) {
                for (slots, start) in slots.chunks_mut(512).zip((start..).step_by(512)) {
                    let own = &mut [0; 512][..slots.len()];
                    finder(start, own);
                    slots
                        .iter_mut()
                        .zip(own)
                        .for_each(|(slot, own)| *slot = *slot * edges.len() as u32 + *own);
                }
            }
        };
        let by_index = ByIndex {
            len,
            slots: edges.iter().map(|edges| edges.len()).product(),
            indices: &indices,
        };
        table(device, by_index, values.as_ref().zip(kind), Op::Sum)
    })?;
    Ok(array_of(py, found, kind))
}

/// A table with a slot for each integer from `low` on, among which are all of `indices`.
pub fn by_index<'py>(
    py: Python<'py>,
    indices: &Host,
    (low, slots): (i128, usize),
    values: Option<(&Host, char)>,
    op: Op,
) -> PyResult<Object<'py>> {
    if u32::try_from(slots).is_err() {
        return Err(exception(Error::invalid(
            "slots",
            format!("{slots} are above the limit of 2^32 - 1"),
        )));
    }
    let (own, held) =
        (indices.elements(py)?, values.map(|(host, _)| host.elements(py)).transpose()?);
    let (own, held, kind) =
        (own.get(), held.as_ref().map(|held| held.get()), values.map(|(_, kind)| kind));
    let (device, last) = (&indices.device, slots as u32 - 1);
    let found = run_for(py, indices.nanos(COST) + slots as f32, || {
        // The bound holds even if another thread has written to the array since its range was found.
        let source = typed!(own.dtype, T => {
            converted(Cpu::of(device), own.slice::<T>(), move |index| last.min(index.to_word().wrapping_sub(low as u64) as u32))
        }, else unreachable!());
        table(
            device,
            ByIndex { len: indices.len, slots, indices: &*source },
            held.as_ref().zip(kind),
            op,
        )
    })?;
    Ok(array_of(py, found, kind))
}
