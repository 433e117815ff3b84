//! From NumPy's types to Rust's, and back.

use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{
    PyArray1, PyArrayDescrMethods, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArray,
    PyUntypedArrayMethods,
};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use upsweep::runtime::memory::collect;

pub type Array<'py> = Bound<'py, PyUntypedArray>;
pub type Object<'py> = Bound<'py, PyAny>;

pub const BOOL: &str = "bool";
pub const FLOAT16: &str = "float16";
pub const BFLOAT16: &str = "bfloat16";
pub const UNSUPPORTED: &str = "this dtype";

pub trait Number: upsweep::Element + numpy::Element + Default {
    /// NumPy's name for it.
    const DTYPE: &str;
    const IS_FLOAT: bool = Self::DTYPE.as_bytes()[0] == b'f';
    /// The type of NumPy's sums of it.
    type Wide: Number + From<Self>;
    /// What such a sum is kept in while it grows.
    type Total: Number + From<Self>;

    fn from_totals(totals: Vec<Self::Total>) -> upsweep::Result<Vec<Self::Wide>>;
    fn from_sum(sum: Self::Sum) -> Self::Wide;
    /// An integer's value, wrapped.
    fn to_word(self) -> u64;
}

// The library's trait for arithmetic is sealed, so its methods can be called only on a type parameter.

/// Addition that wraps.
#[inline(always)]
pub fn plus<T: Number>(a: T, b: T) -> T {
    a.plus(b)
}

#[inline(always)]
pub fn as_f64<T: Number>(number: T) -> f64 {
    number.as_f64()
}

macro_rules! numbers {
    ($($type:ty: $dtype:literal, $wide:ty, $total:ty;)*) => {$(
        impl Number for $type {
            const DTYPE: &str = $dtype;
            type Wide = $wide;
            type Total = $total;

            fn from_totals(totals: Vec<$total>) -> upsweep::Result<Vec<$wide>> {
                match size_of::<$total>() == size_of::<$wide>() {
                    true => Ok(bytemuck::cast_vec(totals)),
                    false => collect(totals.iter().map(|&total| total as $wide)),
                }
            }

            #[inline(always)]
            fn to_word(self) -> u64 {
                self as u64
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
    ($dtype:expr, $T:ident => $body:expr, else $other:expr) => {
        typed!($dtype, [u8, u16, u32, u64, i8, i16, i32, i64, f32, f64], $T => $body, else $other)
    };
    ($dtype:expr, [$($type:ty),*], $T:ident => $body:expr) => {
        typed!($dtype, [$($type),*], $T => $body, else {
            Err(pyo3::exceptions::PyTypeError::new_err(format!("{} is not supported here", $dtype)))
        })
    };
    ($dtype:expr, [$($type:ty),*], $T:ident => $body:expr, else $other:expr) => {
        match $dtype {
            $(<$type as $crate::numbers::Number>::DTYPE => {
                type $T = $type;
                $body
            })*
            _ => $other,
        }
    };
}
pub(crate) use typed;

pub fn dtype_of(array: &Array) -> &'static str {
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
        (b'f', 2) => FLOAT16,
        (b'b', 1) => BOOL,
        _ => UNSUPPORTED,
    }
}

/// Whether its memory can be read as a slice.
pub fn is_plain(array: &Array) -> bool {
    array.is_c_contiguous()
        && array.is_aligned()
        && array.dtype().is_native_byteorder() != Some(false)
}

/// A plain array that is being read, as elements of any type.
pub struct Borrowed<'py> {
    array: Array<'py>,
    dtype: &'static str,
}

/// What a [`Borrowed`] array has, for any thread.
#[derive(Clone, Copy)]
pub struct Elements<'a> {
    bytes: &'a [u8],
    pub dtype: &'static str,
}

impl<'py> Borrowed<'py> {
    pub fn new(array: &Array<'py>, dtype: &'static str) -> PyResult<Self> {
        match is_plain(array) {
            true => Ok(Self { array: array.clone(), dtype }),
            false => Err(PyValueError::new_err("the array is not contiguous")),
        }
    }

    pub fn get(&self) -> Elements<'_> {
        let len = self.array.len() * self.array.dtype().itemsize();
        // SAFETY: a contiguous array has so many bytes from its data pointer, which is never null. NumPy frees them only
        // with its last reference, and this holds one. Callers are told not to write to an array during a call.
        let bytes = unsafe {
            std::slice::from_raw_parts(
                (*_PyArray_GET_ITEM_DATA(self.array.as_array_ptr())).data.cast(),
                len,
            )
        };
        Elements { bytes, dtype: self.dtype }
    }
}

impl<'a> Elements<'a> {
    pub fn slice<T: bytemuck::Pod>(self) -> &'a [T] {
        if self.bytes.is_empty() { &[] } else { bytemuck::cast_slice(self.bytes) }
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
