//! The commonest calls, from their arguments to their results with no Python in between.
//!
//! The Python half takes about ten microseconds over shapes and types, which is several times a small call of NumPy's. So
//! each function first offers its call here. Whatever is unusual or wrong is declined, and takes the long way.

use numpy::{PyUntypedArray, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFloat, PyInt, PyList, PyTuple};
use pyo3::{IntoPyObjectExt, intern};
use upsweep::Op;
use upsweep::runtime::cpu::Cpu;

use super::{Host, SELECTING, order, tallies};
use crate::axis::Axis;
use crate::device::Device;
use crate::numbers::{
    Array, BOOL, FLOAT16, Number, Object, UNSUPPORTED, dtype_of, flat, is_plain, typed,
};

/// Leaves the call to Python if the value is `None`.
macro_rules! or_decline {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}

fn as_array<'py>(value: &Object<'py>, dtype: Option<Object<'py>>) -> Option<Array<'py>> {
    static AS_ARRAY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    AS_ARRAY
        .import(value.py(), "numpy", "asarray")
        .ok()?
        .call1((value, dtype))
        .ok()?
        .cast_into()
        .ok()
}

/// An array that [`Host`] takes as it is, or a list of numbers.
fn plain<'py>(value: &Object<'py>) -> Option<Array<'py>> {
    let array = match value.cast_exact::<PyUntypedArray>() {
        Ok(array) => array.clone(),
        Err(_) if value.cast_exact::<PyList>().is_ok_and(|list| list.len() <= 1 << 10) => {
            as_array(value, None)?
        }
        Err(_) => return None,
    };
    (is_plain(&array) && array.ndim() > 0 && !array.is_empty() && dtype_of(&array) != UNSUPPORTED)
        .then_some(array)
}

/// An index that may count from the end.
fn index_within(value: &Object, len: usize) -> Option<usize> {
    let index = value.cast_exact::<PyInt>().ok()?.extract::<isize>().ok()?;
    len.checked_add_signed(index)
        .filter(|_| index < 0)
        .or(index.try_into().ok())
        .filter(|&index| index < len)
}

/// A scalar if the shape has no axes.
fn shaped<'py>(flat: Object<'py>, shape: &[usize]) -> PyResult<Option<Object<'py>>> {
    match shape {
        [] => flat.get_item(0).map(Some),
        [_] => Ok(Some(flat)),
        _ => flat
            .call_method1(intern!(flat.py(), "reshape"), PyTuple::new(flat.py(), shape)?)
            .map(Some),
    }
}

/// NumPy's function of this name, or `None`. `argument` is `keepdims`, `kth`, or the queries of a search.
#[pyfunction]
pub fn direct<'py>(
    name: &str,
    a: &Object<'py>,
    axis: &Object<'py>,
    argument: &Object<'py>,
    device: &Device,
) -> PyResult<Option<Object<'py>>> {
    let (py, array) = (a.py(), or_decline!(plain(a).filter(|_| device.gpu.is_none())));
    let (shape, host) = (array.shape(), Host::new(device, array.clone(), false));
    let at = if axis.is_none() { None } else { Some(or_decline!(index_within(axis, shape.len()))) };
    let lines =
        at.map_or(Axis(host.len, 1), |at| Axis(shape[at], shape[at + 1..].iter().product()));
    let whole = if at.is_some() { shape } else { std::slice::from_ref(&host.len) };
    let reduced = |flat| {
        let keeps = argument.is_truthy()?;
        let sides = shape.iter().enumerate().filter_map(|(own, &side)| {
            match at.is_none_or(|at| at == own) {
                true => keeps.then_some(1),
                false => Some(side),
            }
        });
        shaped(flat, &Vec::from_iter(sides))
    };
    // These two types are computed with as others, and sorted as their bits.
    let (as_type, view) = (intern!(py, "astype"), intern!(py, "view"));
    let back = |flat: Object<'py>, method| match host.dtype {
        BOOL => flat.call_method1(view, (array.dtype(),)),
        FLOAT16 => flat.call_method1(method, (array.dtype(),)),
        _ => Ok(flat),
    };
    let summed = |flat: Object<'py>| match host.dtype {
        BOOL => flat.call_method1(view, (numpy::dtype::<i64>(py),)),
        _ => back(flat, as_type),
    };
    let rank = || index_within(argument, lines.0).map(|rank| vec![rank]);
    match name {
        "sum" => reduced(summed(host.sum(py, lines)?)?),
        "min" | "max" => reduced(back(host.extreme(py, lines, name == "max")?, as_type)?),
        "argmin" | "argmax" => reduced(host.place(py, lines, name == "argmax")?),
        "cumsum" => shaped(summed(host.cumsum(py, lines, !host.dtype.starts_with('f'))?)?, whole),
        "sort" => shaped(back(host.sort(py, lines, None)?, view)?, whole),
        "argsort" => shaped(host.argsort(py, lines, None)?, whole),
        "partition" => shaped(back(host.sort(py, lines, Some(or_decline!(rank())))?, view)?, whole),
        "argpartition" => shaped(host.argsort(py, lines, Some(or_decline!(rank())))?, whole),
        "median" | "nanmedian" => {
            let skips_nan = name == "nanmedian";
            let medians = typed!(host.element_type(), T => host.run(py, SELECTING, |device, input: &[T]| {
                order::medians(Cpu::of(device), input, lines, skips_nan)
            }))?;
            // A line of only NaNs needs a warning.
            let medians = flat(
                py,
                or_decline!(
                    Some(medians).filter(|all| !(skips_nan && all.iter().any(|it| it.is_nan())))
                ),
            );
            let is_narrow = [FLOAT16, f32::DTYPE].contains(&host.dtype);
            reduced(if is_narrow {
                medians.call_method1(as_type, (array.dtype(),))?
            } else {
                medians
            })
        }
        "unique" => back(host.distinct(py)?, as_type).map(Some),
        "flatnonzero" => host.flatnonzero(py).map(Some),
        "bincount" if shape.len() == 1 => bincount(py, &host, argument, device),
        "left" | "right" if shape.len() == 1 => {
            search(&array, &host, argument, name == "right", device)
        }
        _ => Ok(None),
    }
}

/// `argument` has the weights and the least length.
fn bincount<'py>(
    py: Python<'py>,
    host: &Host,
    argument: &Object<'py>,
    device: &Device,
) -> PyResult<Option<Object<'py>>> {
    let (weights, least) = or_decline!(argument.extract::<(Option<Object>, u32)>().ok());
    let weights = match weights {
        Some(weights) => {
            Some(or_decline!(plain(&weights).filter(|weights| weights.shape() == [host.len])))
        }
        None => None,
    };
    let bounds = or_decline!((!host.dtype.starts_with('f')).then(|| host.bounds(py)))?;
    let [_, high] =
        or_decline!(bounds.call_method0(intern!(py, "tolist"))?.extract::<[u32; 2]>().ok());
    let (weights, slots) = (
        weights.map(|weights| Host::new(device, weights, false)),
        least.max(or_decline!(high.checked_add(1))),
    );
    tallies::by_index(
        py,
        host,
        (0, slots as usize),
        weights.as_ref().map(|weights| (weights, 'f')),
        Op::Sum,
    )
    .map(Some)
}

/// The queries are of the sorted array's type, or one Python number that it holds exactly.
fn search<'py>(
    array: &Array<'py>,
    host: &Host,
    queries: &Object<'py>,
    right: bool,
    device: &Device,
) -> PyResult<Option<Object<'py>>> {
    let (py, is_float) = (array.py(), host.dtype.starts_with('f'));
    let is_number = queries.is_exact_instance_of::<PyInt>()
        || is_float && queries.is_exact_instance_of::<PyFloat>();
    let own = if is_number
        && (!is_float
            || queries
                .extract::<f64>()
                .is_ok_and(|number| number.abs() < 6e4 || host.dtype == "float64"))
    {
        let own = or_decline!(as_array(queries, Some(array.dtype().into_bound_py_any(py)?)));
        or_decline!(own.call_method0(intern!(py, "item"))?.eq(queries)?.then_some(own))
    } else {
        or_decline!(plain(queries).filter(|own| dtype_of(own) == host.dtype))
    };
    shaped(host.search(py, &Host::new(device, own.clone(), false), right)?, own.shape())
}
