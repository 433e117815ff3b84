//! The primitives on a NumPy array. [`crate::resident::Resident`] has the same methods.

use bytemuck::{cast_slice, cast_vec};
use numpy::PyUntypedArray;
use pyo3::prelude::*;
use upsweep::runtime::cpu::filled;
use upsweep::runtime::memory::{allocate, collect};
use upsweep::runtime::threads::OnThreads;
use upsweep::{Bins, Operator, Predicate, Prefix, Result, SortKey, SortOptions, bf16, f16};

use crate::axis::{Axis, plus};
use crate::device::{Device, exception, run};
use crate::numbers::{Array, Number, Object, borrow, dtype_of, flat, indices, typed};

type Pair<'py> = (Object<'py>, Object<'py>);

/// [`typed`] for a sort. `$K` is the type of the keys, and `$T` is the type that holds their bits in the array.
macro_rules! keyed {
    ($dtype:expr, $T:ident, $K:ident => $body:expr) => {
        match $dtype {
            FLOAT16 => typed!("uint16", [u16], $T => { type $K = f16; $body }),
            BFLOAT16 => typed!("uint16", [u16], $T => { type $K = bf16; $body }),
            other => typed!(other, $T => { type $K = $T; $body }),
        }
    };
}

const FLOAT16: &str = "float16";
const BFLOAT16: &str = "bfloat16";

#[pyclass(frozen, module = "upsweep._native")]
pub struct Host {
    device: upsweep::Device,
    on_gpu: bool,
    array: Py<PyUntypedArray>,
    dtype: &'static str,
}

impl Host {
    fn run<T: Number, R: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&upsweep::Device, &[T]) -> Result<R> + Send,
    ) -> PyResult<R> {
        let borrowed = borrow::<T>(self.array.bind(py))?;
        let input = borrowed.as_slice()?;
        run(py, || work(&self.device, input))
    }
}

#[pymethods]
impl Host {
    #[new]
    fn new(device: &Device, array: Array) -> Self {
        Self {
            device: device.inner.clone(),
            on_gpu: device.gpu.is_some(),
            dtype: dtype_of(&array),
            array: array.unbind(),
        }
    }

    /// Takes an array of `uint16` as the bits of `float16` or `bfloat16`. Only sorts and `top_k` take those.
    #[staticmethod]
    fn of_halves(device: &Device, bits: Array, is_bfloat16: bool) -> Self {
        Self { dtype: if is_bfloat16 { BFLOAT16 } else { FLOAT16 }, ..Self::new(device, bits) }
    }

    fn sum<'py>(&self, py: Python<'py>, axis: Axis) -> PyResult<Object<'py>> {
        typed!(self.dtype, T => Ok(flat(py, self.run(py, |device, input: &[T]| {
            if axis.0 == input.len() { Ok(vec![T::from_sum(device.wide_sum(input)?)]) } else { axis.sums(input) }
        })?)))
    }

    fn extreme<'py>(&self, py: Python<'py>, axis: Axis, highest: bool) -> PyResult<Object<'py>> {
        typed!(self.dtype, T => Ok(flat(py, self.run(py, |device, input: &[T]| match highest {
            _ if axis.0 < input.len() => axis.extremes(input, highest),
            true => device.max(input).map(Vec::from_iter),
            false => device.min(input).map(Vec::from_iter),
        })?)))
    }

    /// The lowest and the highest element, from one pass through memory.
    fn bounds<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        typed!(self.dtype, T => Ok(flat(py, self.run(py, |_, input: &[T]| bounds(input))?)))
    }

    fn place<'py>(&self, py: Python<'py>, axis: Axis, highest: bool) -> PyResult<Object<'py>> {
        typed!(self.dtype, T => Ok(indices(py, self.run(py, |device, input: &[T]| match highest {
            _ if axis.0 < input.len() => axis.places(input, highest),
            true => device.argmax(input).map(Vec::from_iter),
            false => device.argmin(input).map(Vec::from_iter),
        })?)))
    }

    fn cumsum<'py>(&self, py: Python<'py>, axis: Axis, widen: bool) -> PyResult<Object<'py>> {
        if widen {
            return typed!(self.dtype, [u8, u16, u32, i8, i16, i32], T => {
                Ok(flat(py, self.run(py, |device, input: &[T]| wide_running_sums(device, self.on_gpu, input, axis))?))
            });
        }
        typed!(self.dtype, T => Ok(flat(py, self.run(py, |device, input: &[T]| {
            if axis.0 == input.len() { device.inclusive_scan(input) } else { axis.running_sums::<T, T>(input) }
        })?)))
    }

    fn sort<'py>(&self, py: Python<'py>, axis: Axis) -> PyResult<Object<'py>> {
        keyed!(self.dtype, T, K => {
            let keys = self.run(py, |device, input: &[T]| sorted::<K>(device, cast_slice(input), axis))?;
            Ok(flat::<T>(py, cast_vec(keys)))
        })
    }

    fn argsort<'py>(&self, py: Python<'py>, axis: Axis) -> PyResult<Object<'py>> {
        keyed!(self.dtype, T, K => {
            Ok(indices(py, self.run(py, |device, input: &[T]| order::<K>(device, cast_slice(input), axis))?))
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
        keyed!(self.dtype, T, K => {
            let (values, places) = self.run(py, |device, input: &[T]| device.top_k_rows::<K>(cast_slice(input), row_len, top, options))?;
            Ok((flat::<T>(py, cast_vec(values)), indices(py, places)))
        })
    }

    fn search<'py>(&self, py: Python<'py>, queries: &Self, right: bool) -> PyResult<Object<'py>> {
        typed!(self.dtype, T => {
            let borrowed = borrow::<T>(queries.array.bind(py))?;
            let (queries, bound) = (borrowed.as_slice()?, if right { upsweep::Device::upper_bound } else { upsweep::Device::lower_bound });
            Ok(indices(py, self.run(py, |device, sorted| bound(device, sorted, queries, SortOptions::new()))?))
        })
    }

    fn flatnonzero<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        typed!(self.dtype, T => Ok(indices(py, self.run(py, |device, input| {
            device.select_indices_if(input, Predicate::not_equal(T::default()))
        })?)))
    }

    fn histogram<'py>(
        &self,
        py: Python<'py>,
        edges: numpy::PyReadonlyArray1<f64>,
    ) -> PyResult<Object<'py>> {
        let bins = Bins::edges(collect(edges.as_slice()?.iter().copied()).map_err(exception)?);
        let found = typed!(self.dtype, T => self.run(py, |device, input: &[T]| device.histogram(input, bins)))?;
        Ok(flat(py, collect(found.counts().iter().copied()).map_err(exception)?))
    }

    fn unique<'py>(&self, py: Python<'py>) -> PyResult<Pair<'py>> {
        typed!(self.dtype, T => {
            let runs = self.run(py, |device, input: &[T]| device.unique(input))?;
            Ok((flat(py, runs.values), indices(py, runs.lengths)))
        })
    }

    fn rle_encode<'py>(&self, py: Python<'py>) -> PyResult<Pair<'py>> {
        typed!(self.dtype, [u8, u16, u32, u64], T => {
            let runs = self.run(py, |device, input: &[T]| device.rle_encode(input))?;
            Ok((flat(py, runs.values), indices(py, runs.lengths)))
        })
    }

    fn rle_decode<'py>(
        &self,
        py: Python<'py>,
        lengths: numpy::PyReadonlyArray1<usize>,
    ) -> PyResult<Object<'py>> {
        let lengths = lengths.as_slice()?;
        typed!(self.dtype, [u8, u16, u32, u64], T => Ok(flat(py, self.run(py, |device, values: &[T]| device.rle_decode(values, lengths))?)))
    }
}

fn bounds<T: Number>(input: &[T]) -> Result<Vec<T>> {
    const CACHED: usize = 1 << 14;
    let cpu = upsweep::Device::cpu();
    let of =
        |values: &[T]| Ok([cpu.min(values)?, cpu.max(values)?].map(|end| end.unwrap_or(values[0])));
    let pieces = input.chunks(CACHED).map_on_threads(of).into_iter().collect::<Result<Vec<_>>>()?;
    of(pieces.as_flattened()).map(Vec::from)
}

fn wide_running_sums<T: Number>(
    device: &upsweep::Device,
    on_gpu: bool,
    input: &[T],
    axis: Axis,
) -> Result<Vec<T::Wide>> {
    if axis.0 < input.len() {
        return axis.running_sums(input);
    }
    if on_gpu {
        let mut wide = filled(input.len(), |index| T::Wide::from(input[index]))?;
        return device.scan_in_place(&mut wide, upsweep::ScanOptions::new()).map(|_| wide);
    }
    let sum = Operator::with_transform(
        "",
        bytemuck::Zeroable::zeroed(),
        |value: T, _| T::Wide::from(value),
        plus,
    );
    upsweep::Device::cpu().scan_with(input, sum, Prefix::Inclusive)
}

fn line_offsets(total: usize, axis: Axis) -> Result<Vec<usize>> {
    collect((0..total + 1).step_by(axis.0))
}

/// Undoes [`Axis::transposed`].
fn restored<T: bytemuck::Pod + Send + Sync>(lines: Vec<T>, axis: Axis) -> Result<Vec<T>> {
    if axis.1 == 1 { Ok(lines) } else { axis.across().transposed(&lines) }
}

fn sorted<T: SortKey>(device: &upsweep::Device, input: &[T], axis: Axis) -> Result<Vec<T>> {
    let mut keys = axis.transposed(input)?;
    if axis.0 == input.len() {
        device.sort(&mut keys)?;
    } else {
        device.segmented_sort(&mut keys, &line_offsets(input.len(), axis)?, SortOptions::new())?;
    }
    restored(keys, axis)
}

fn order<T: SortKey>(device: &upsweep::Device, input: &[T], axis: Axis) -> Result<Vec<usize>> {
    if axis.0 == input.len() {
        return device.argsort(input);
    }
    let (mut keys, mut places) = (axis.transposed(input)?, allocate::<u64>(input.len())?);
    places.chunks_mut(axis.0 * (1_usize << 16).div_ceil(axis.0)).for_each_on_threads(|lines| {
        lines.iter_mut().zip((0..axis.0 as u64).cycle()).for_each(|(place, row)| *place = row);
    });
    device.segmented_sort_pairs(
        &mut keys,
        &mut places,
        &line_offsets(input.len(), axis)?,
        SortOptions::new(),
    )?;
    Ok(restored(places, axis)?.into_iter().map(|place| place as usize).collect())
}
