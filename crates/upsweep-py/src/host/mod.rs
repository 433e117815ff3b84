//! The primitives on a NumPy array. [`crate::resident::Resident`] has the same methods.

pub mod direct;
mod order;
mod places;
mod reductions;
mod sums;
mod tallies;

use bytemuck::{cast_slice, cast_vec};
use half::slice::HalfFloatSliceExt;
use numpy::{PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use upsweep::runtime::blocking::block_on;
use upsweep::runtime::cpu::{Cpu, filled};
use upsweep::runtime::memory::{allocate, collect};
use upsweep::runtime::threads::OnThreads;
use upsweep::{Bins, Op, Predicate, Result, SortOptions, bf16, f16};

use crate::axis::{Axis, TASK};
use crate::device::{Device, exception, operator, run_for};
use crate::numbers::{
    Array, BFLOAT16, BOOL, Borrowed, FLOAT16, Number, Object, dtype_of, flat, indices, typed,
};

type Pair<'py> = (Object<'py>, Object<'py>);

/// Evaluates `$body` with `$K` as the type of a host's keys, which unlike its elements may be floats of 16 bits. `$T` is a
/// type that NumPy has for their bits.
macro_rules! keyed {
    ($host:expr, $T:ident, $K:ident => $body:expr) => {
        match $host.dtype {
            FLOAT16 => typed!("uint16", [u16], $T => { type $K = f16; $body }),
            BFLOAT16 => typed!("uint16", [u16], $T => { type $K = bf16; $body }),
            _ => typed!($host.element_type(), $T => { type $K = $T; $body }),
        }
    };
}

// Nanoseconds for a byte that is only read, and for an element of the other kinds of work. They say which jobs are
// too short for threads.
const READING: f32 = 0.03;
const WRITING: f32 = 0.8;
const SELECTING: f32 = 1.5;
const SORTING: f32 = 4.0;

/// An aligned array in C order and the machine's byte order. Bools are computed with as `u8`, and `float16` as `f32`.
#[pyclass(frozen, module = "upsweep._native")]
pub struct Host {
    device: upsweep::Device,
    on_gpu: bool,
    array: Py<PyUntypedArray>,
    dtype: &'static str,
    len: usize,
}

fn is_for_cpu(device: &upsweep::Device) -> Result<bool> {
    block_on(device.keeps_light_work())
}

impl Host {
    fn element_type(&self) -> &'static str {
        match self.dtype {
            BOOL => u8::DTYPE,
            FLOAT16 => f32::DTYPE,
            other => other,
        }
    }

    /// How long a job takes on one thread. That on a GPU may take any time.
    fn nanos(&self, each: f32) -> f32 {
        if self.on_gpu { f32::INFINITY } else { each * self.len as f32 }
    }

    /// Short lines cost more than their bytes.
    fn reading<T>(&self, Axis(len, inner): Axis) -> f32 {
        READING * size_of::<T>() as f32 * (1.0 + 2.0 / len as f32) + 4.0 / len.max(inner) as f32
    }

    fn bytes<'py>(&self, py: Python<'py>) -> PyResult<Borrowed<'py>> {
        Borrowed::new(self.array.bind(py), self.element_type())
    }

    /// A copy is made of `float16`, and of bools that have bytes other than 0 and 1.
    fn elements<'py>(&self, py: Python<'py>) -> PyResult<Borrowed<'py>> {
        let borrowed = self.bytes(py)?;
        let (own, cpu) = (borrowed.get(), Cpu::of(&self.device));
        let copy = match self.dtype {
            FLOAT16 => flat(py, run_for(py, self.nanos(WRITING / 4.0), || widened(own.slice()))?),
            BOOL => match run_for(py, self.nanos(READING), || zeros_and_ones(cpu, own.slice()))? {
                Some(flags) => flat(py, flags),
                None => return Ok(borrowed),
            },
            _ => return Ok(borrowed),
        };
        Borrowed::new(copy.cast()?, self.element_type())
    }

    /// Runs `work`, which takes about so many nanoseconds for `each` element.
    fn run<T: Number, R: Send>(
        &self,
        py: Python,
        each: f32,
        work: impl FnOnce(&upsweep::Device, &[T]) -> Result<R> + Send,
    ) -> PyResult<R> {
        let borrowed =
            if T::DTYPE == self.element_type() { self.elements(py)? } else { self.bytes(py)? };
        let input = borrowed.get();
        run_for(py, self.nanos(each), || work(&self.device, input.slice()))
    }

    /// For bools in contiguous lines, the first place in each of True or of False, or else 0.
    fn places_of_flags<'py>(
        &self,
        py: Python<'py>,
        len: usize,
        wanted: bool,
    ) -> PyResult<(Borrowed<'py>, Vec<u64>)> {
        let borrowed = self.bytes(py)?;
        let flags = borrowed.get();
        let places = run_for(py, 0.0, || places::places_of_flags(flags.slice(), len, wanted))?;
        Ok((borrowed, places))
    }

    fn has_rows_of_flags(&self, axis: Axis) -> bool {
        self.dtype == BOOL && !self.on_gpu && axis.1 == 1 && axis.0 >= 8
    }
}

fn widened(halves: &[f16]) -> Result<Vec<f32>> {
    let mut floats = allocate(halves.len())?;
    halves
        .chunks(TASK)
        .zip(floats.chunks_mut(TASK))
        .for_each_on_threads(|(from, to)| from.convert_to_f32_slice(to));
    Ok(floats)
}

/// NumPy takes any byte but 0 as True, and Pillow gives 255.
fn zeros_and_ones(cpu: Cpu, bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let is_odd = reductions::extremes(cpu, bytes, Axis(bytes.len(), 1), true)?[0] > 1;
    is_odd.then(|| filled(bytes.len(), |at| bytes[at].min(1))).transpose()
}

fn check_ranks(ranks: &[usize], axis: Axis) -> PyResult<()> {
    match ranks.iter().all(|&rank| rank < axis.0) {
        true => Ok(()),
        false => Err(PyValueError::new_err("a rank is past the end of its line")),
    }
}

#[pymethods]
impl Host {
    /// NumPy has no `bfloat16`, so the caller says if an array holds those. Only sorts and `top_k` take them.
    #[new]
    #[pyo3(signature = (device, array, is_bfloat16 = false))]
    fn new(device: &Device, array: Array, is_bfloat16: bool) -> Self {
        Self {
            device: device.inner.clone(),
            on_gpu: device.gpu.is_some(),
            dtype: if is_bfloat16 { BFLOAT16 } else { dtype_of(&array) },
            len: array.len(),
            array: array.unbind(),
        }
    }

    fn sum<'py>(&self, py: Python<'py>, axis: Axis) -> PyResult<Object<'py>> {
        typed!(self.element_type(), T => Ok(flat(py, self.run(py, self.reading::<T>(axis) + 0.1, |device, input: &[T]| {
            match self.on_gpu && axis.0 == input.len() {
                true => Ok(vec![T::from_sum(device.wide_sum(input)?)]),
                false => reductions::sums(Cpu::of(device), input, axis),
            }
        })?)))
    }

    fn extreme<'py>(&self, py: Python<'py>, axis: Axis, highest: bool) -> PyResult<Object<'py>> {
        if self.has_rows_of_flags(axis) {
            let (borrowed, places) = self.places_of_flags(py, axis.0, highest)?;
            let flags = borrowed
                .get()
                .slice::<u8>()
                .chunks(axis.0)
                .zip(places)
                .map(|(row, at)| row[at as usize].min(1));
            return Ok(flat(py, collect(flags).map_err(exception)?));
        }
        if self.dtype == BOOL && !self.on_gpu {
            // Any byte but 0 is True, so the few results are made 0 and 1, and not the many elements.
            let (borrowed, cpu) = (self.bytes(py)?, Cpu::of(&self.device));
            let bytes = borrowed.get().slice::<u8>();
            let mut flags = run_for(py, self.nanos(self.reading::<u8>(axis)), || {
                reductions::extremes(cpu, bytes, axis, highest)
            })?;
            flags.iter_mut().for_each(|flag| *flag = (*flag).min(1));
            return Ok(flat(py, flags));
        }
        typed!(self.element_type(), T => Ok(flat(py, self.run(py, self.reading::<T>(axis), |device, input: &[T]| match highest {
            _ if !self.on_gpu || axis.0 < input.len() => reductions::extremes(Cpu::of(device), input, axis, highest),
            true => device.max(input).map(Vec::from_iter),
            false => device.min(input).map(Vec::from_iter),
        })?)))
    }

    /// The lowest and the highest element, from one pass through memory.
    fn bounds<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        typed!(self.element_type(), T => {
            let each = 1.5 * READING * size_of::<T>() as f32;
            Ok(flat(py, self.run(py, each, |device, input: &[T]| bounds(Cpu::of(device), input))?))
        })
    }

    fn place<'py>(&self, py: Python<'py>, axis: Axis, highest: bool) -> PyResult<Object<'py>> {
        if self.has_rows_of_flags(axis) {
            return Ok(flat::<i64>(py, cast_vec(self.places_of_flags(py, axis.0, highest)?.1)));
        }
        typed!(self.element_type(), T => {
            let each = self.reading::<T>(axis) + if axis.1 > 1 { WRITING / 4.0 } else { 0.0 };
            let places = self.run(py, each, |device, input: &[T]| {
                let found = match highest {
                    _ if axis.0 < input.len() => {
                        return places::places(Cpu::of(device), input, axis, if highest { Op::Max } else { Op::Min });
                    }
                    true => device.argmax(input)?,
                    false => device.argmin(input)?,
                };
                Ok(Vec::from_iter(found.map(|place| place as u64)))
            })?;
            Ok(flat::<i64>(py, cast_vec(places)))
        })
    }

    fn cumsum<'py>(&self, py: Python<'py>, axis: Axis, widen: bool) -> PyResult<Object<'py>> {
        if widen {
            return typed!(self.element_type(), [u8, u16, u32, u64, i8, i16, i32, i64], T => {
                Ok(flat(py, self.run(py, WRITING, |device, input: &[T]| match self.on_gpu {
                    _ if axis.0 < input.len() => sums::running_sums(Cpu::of(device), input, axis),
                    false => sums::wide_running_sums(Cpu::of(device), input),
                    true => {
                        let mut wide = filled(input.len(), |index| <T as Number>::Wide::from(input[index]))?;
                        device.scan_in_place(&mut wide, upsweep::ScanOptions::new()).map(|_| wide)
                    }
                })?))
            });
        }
        typed!(self.element_type(), [u32, i32, f32, f64], T => Ok(flat(py, self.run(py, 2.0 * WRITING, |device, input: &[T]| {
            if axis.0 == input.len() { device.inclusive_scan(input) } else { sums::running_sums::<T, T>(Cpu::of(device), input, axis) }
        })?)))
    }

    /// With `ranks`, which rise, each line is only sure to be partitioned at those.
    #[pyo3(signature = (axis, ranks = None))]
    fn sort<'py>(
        &self,
        py: Python<'py>,
        axis: Axis,
        ranks: Option<Vec<usize>>,
    ) -> PyResult<Object<'py>> {
        let (ranks, each) = (ranks.as_deref(), if ranks.is_some() { SELECTING } else { SORTING });
        check_ranks(ranks.unwrap_or_default(), axis)?;
        keyed!(self, T, K => {
            let keys = self.run(py, each, |device, input: &[T]| order::sorted::<K>(device, cast_slice(input), axis, ranks))?;
            Ok(flat::<T>(py, cast_vec(keys)))
        })
    }

    #[pyo3(signature = (axis, ranks = None))]
    fn argsort<'py>(
        &self,
        py: Python<'py>,
        axis: Axis,
        ranks: Option<Vec<usize>>,
    ) -> PyResult<Object<'py>> {
        let (ranks, each) =
            (ranks.as_deref(), 2.0 * if ranks.is_some() { SELECTING } else { SORTING });
        check_ranks(ranks.unwrap_or_default(), axis)?;
        keyed!(self, T, K => {
            let places = self.run(py, each, |device, input: &[T]| order::order::<K>(device, cast_slice(input), axis, ranks))?;
            Ok(flat::<i64>(py, cast_vec(places)))
        })
    }

    /// For each line in turn, the elements at `count` ranks, which are the same for all lines or so many for each.
    fn ranked<'py>(
        &self,
        py: Python<'py>,
        axis: Axis,
        ranks: PyReadonlyArray1<usize>,
        count: usize,
    ) -> PyResult<Object<'py>> {
        let ranks = ranks.as_slice()?;
        check_ranks(ranks, axis)?;
        keyed!(self, T, K => {
            let keys = self.run(py, SELECTING, |device, input: &[T]| order::ranked::<K>(Cpu::of(device), cast_slice(input), axis, ranks, count))?;
            Ok(flat::<T>(py, cast_vec(keys)))
        })
    }

    fn top_k<'py>(
        &self,
        py: Python<'py>,
        top: usize,
        largest: bool,
        row_len: usize,
    ) -> PyResult<Pair<'py>> {
        let options = if largest { SortOptions::new().descending() } else { SortOptions::new() };
        keyed!(self, T, K => {
            let each = WRITING + 4.0 * SORTING * (top as f32 / row_len as f32).sqrt();
            let (values, places) = self.run(py, each, |device, input: &[T]| device.top_k_rows::<K>(cast_slice(input), row_len, top, options))?;
            Ok((flat::<T>(py, cast_vec(values)), indices(py, places)))
        })
    }

    fn search<'py>(&self, py: Python<'py>, queries: &Self, right: bool) -> PyResult<Object<'py>> {
        let borrowed = self.elements(py)?;
        let (sorted, each) = (borrowed.get(), 1.0 + self.len.max(1).ilog2() as f32);
        typed!(self.element_type(), T => {
            let bound = if right { upsweep::Device::upper_bound } else { upsweep::Device::lower_bound };
            Ok(indices(py, queries.run(py, each, |device, queries| bound(device, sorted.slice::<T>(), queries, SortOptions::new()))?))
        })
    }

    fn flatnonzero<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        // Which byte stands for True makes no difference here.
        let borrowed = if self.dtype == BOOL { self.bytes(py)? } else { self.elements(py)? };
        let input = borrowed.get();
        typed!(self.element_type(), T => Ok(indices(py, run_for(py, self.nanos(WRITING / 2.0), || {
            self.device.select_indices_if(input.slice(), Predicate::not_equal(T::default()))
        })?)))
    }

    fn histogram<'py>(
        &self,
        py: Python<'py>,
        edges: PyReadonlyArray1<f64>,
    ) -> PyResult<Object<'py>> {
        let bins = Bins::edges(collect(edges.as_slice()?.iter().copied()).map_err(exception)?);
        let found = typed!(self.element_type(), T => self.run(py, SELECTING, |device, input: &[T]| device.histogram(input, bins)))?;
        Ok(flat(py, collect(found.counts().iter().copied()).map_err(exception)?))
    }

    /// [`tallies::binned`]. The weights are added as the 64-bit type of the kind that they come with.
    #[staticmethod]
    fn binned<'py>(
        py: Python<'py>,
        axes: Vec<(PyRef<Self>, PyReadonlyArray1<f64>)>,
        weights: Option<(PyRef<Self>, char)>,
    ) -> PyResult<Object<'py>> {
        let axes = Vec::from_iter(axes.iter().map(|(host, edges)| (&**host, edges.clone())));
        tallies::binned(py, &axes, weights.as_ref().map(|(host, kind)| (&**host, *kind)))
    }

    /// [`tallies::by_index`].
    fn tally<'py>(
        &self,
        py: Python<'py>,
        range: (i128, usize),
        values: Option<(PyRef<Self>, char)>,
        op: &str,
    ) -> PyResult<Object<'py>> {
        tallies::by_index(
            py,
            self,
            range,
            values.as_ref().map(|(host, kind)| (&**host, *kind)),
            operator(op)?,
        )
    }

    fn distinct<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        typed!(self.element_type(), T => Ok(flat(py, self.run(py, SORTING, |device, input: &[T]| device.distinct(input))?)))
    }

    fn unique<'py>(&self, py: Python<'py>) -> PyResult<Pair<'py>> {
        typed!(self.element_type(), T => {
            let runs = self.run(py, SORTING, |device, input: &[T]| device.unique(input))?;
            Ok((flat(py, runs.values), indices(py, runs.lengths)))
        })
    }

    fn rle_encode<'py>(&self, py: Python<'py>) -> PyResult<Pair<'py>> {
        typed!(self.dtype, [u8, u16, u32, u64], T => {
            let runs = self.run(py, WRITING, |device, input: &[T]| device.rle_encode(input))?;
            Ok((flat(py, runs.values), indices(py, runs.lengths)))
        })
    }

    fn rle_decode<'py>(
        &self,
        py: Python<'py>,
        lengths: PyReadonlyArray1<usize>,
    ) -> PyResult<Object<'py>> {
        let lengths = lengths.as_slice()?;
        let each = WRITING * lengths.iter().map(|&length| length as f32).sum::<f32>()
            / self.len.max(1) as f32;
        typed!(self.dtype, [u8, u16, u32, u64], T => Ok(flat(py, self.run(py, each, |device, values: &[T]| device.rle_decode(values, lengths))?)))
    }
}

fn bounds<T: Number>(cpu: Cpu, input: &[T]) -> Result<Vec<T>> {
    let of = |values: &[T]| {
        let end = |highest| {
            reductions::extremes(cpu, values, Axis(values.len(), 1), highest).map(|ends| ends[0])
        };
        Ok::<_, upsweep::Error>([end(false)?, end(true)?])
    };
    let pieces = input.chunks(TASK).map_on_threads(of).into_iter().collect::<Result<Vec<_>>>()?;
    of(pieces.as_flattened()).map(Vec::from)
}
