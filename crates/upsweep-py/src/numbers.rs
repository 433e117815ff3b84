//! From NumPy's types to Rust's, and back.

use numpy::{PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArray};
use pyo3::prelude::*;

pub type Array<'py> = Bound<'py, PyUntypedArray>;
pub type Object<'py> = Bound<'py, PyAny>;

pub trait Number: upsweep::Element + numpy::Element {
    /// NumPy's name for it.
    const DTYPE: &str;
    /// The type of NumPy's sums of it.
    type Wide: Number + From<Self>;
    /// What such a sum is kept in while it grows.
    type Total: Number + From<Self>;

    fn from_total(total: Self::Total) -> Self::Wide;
    fn from_sum(sum: Self::Sum) -> Self::Wide;
}

macro_rules! numbers {
    ($($type:ty: $dtype:literal, $wide:ty, $total:ty;)*) => {$(
        impl Number for $type {
            const DTYPE: &str = $dtype;
            type Wide = $wide;
            type Total = $total;

            fn from_total(total: $total) -> $wide {
                total as $wide
            }

            fn from_sum(sum: Self::Sum) -> $wide {
                sum as $wide
            }
        }
    )*};
}

numbers! {
    u8: "uint8", u64, u64;
    u16: "uint16", u64, u64;
    u32: "uint32", u64, u64;
    u64: "uint64", u64, u64;
    i8: "int8", i64, i64;
    i16: "int16", i64, i64;
    i32: "int32", i64, i64;
    i64: "int64", i64, i64;
    f32: "float32", f32, f64;
    f64: "float64", f64, f64;
}

/// Evaluates `$body` with `$T` as the listed type that NumPy calls `$dtype`.
macro_rules! typed {
    ($dtype:expr, $T:ident => $body:expr) => {
        typed!($dtype, [u8, u16, u32, u64, i8, i16, i32, i64, f32, f64], $T => $body)
    };
    ($dtype:expr, [$($type:ty),*], $T:ident => $body:expr) => {
        match $dtype {
            $(<$type as $crate::numbers::Number>::DTYPE => {
                type $T = $type;
                $body
            })*
            other => Err(pyo3::exceptions::PyTypeError::new_err(format!("{other} is not supported here"))),
        }
    };
}
pub(crate) use typed;

pub fn dtype_of(array: &Array) -> &'static str {
    use numpy::{PyArrayDescrMethods, PyUntypedArrayMethods};
    let dtype = array.dtype();
    match (dtype.kind(), dtype.itemsize()) {
        (b'u', 1) => u8::DTYPE,
        (b'u', 2) => u16::DTYPE,
        (b'u', 4) => u32::DTYPE,
        (b'u', 8) => u64::DTYPE,
        (b'i', 1) => i8::DTYPE,
        (b'i', 2) => i16::DTYPE,
        (b'i', 4) => i32::DTYPE,
        (b'i', 8) => i64::DTYPE,
        (b'f', 4) => f32::DTYPE,
        (b'f', 8) => f64::DTYPE,
        _ => "this dtype",
    }
}

pub fn borrow<'py, T: Number>(array: &Array<'py>) -> PyResult<PyReadonlyArrayDyn<'py, T>> {
    Ok(array.cast::<PyArrayDyn<T>>()?.try_readonly()?)
}

/// Hands the memory over, without a copy.
pub fn flat<T: numpy::Element>(py: Python<'_>, values: Vec<T>) -> Object<'_> {
    PyArray1::from_vec(py, values).into_any()
}

pub fn indices(py: Python<'_>, indices: Vec<usize>) -> Object<'_> {
    flat::<isize>(py, bytemuck::cast_vec(indices))
}
