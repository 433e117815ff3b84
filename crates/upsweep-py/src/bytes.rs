//! Lossless compression.

use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use upsweep::compress::content_len_of;
use upsweep::runtime::memory::{check_available, prefer_huge_pages};
use upsweep::{CompressOptions, Error, Method, NumberType};

use crate::device::{Device, choice, exception, run_for};

const METHODS: [(&str, Method); 5] = [
    ("ans", Method::Ans),
    ("rle", Method::Rle),
    ("rle16", Method::Rle16),
    ("rle32", Method::Rle32),
    ("numbers", Method::Numbers),
];

// Nanoseconds for a byte of content, on one thread.
const COMPRESSING: f32 = 2.0;
const DECOMPRESSING: f32 = 0.4;

/// Handing a small chunk to another thread would take longer than coding it.
fn run_coder<R: Send>(
    py: Python,
    device: &Device,
    nanos: f32,
    work: impl FnOnce() -> upsweep::Result<R> + Send,
) -> PyResult<R> {
    // A block's scratch is allocated in the usual way, which would abort in a process that is at its limit.
    check_available(0).map_err(exception)?;
    run_for(py, if device.gpu.is_some() { f32::INFINITY } else { nanos }, work)
}

/// NumPy's code for the kind of an array's elements, their size, whether they are big-endian, and its shape. The code `E`
/// stands for `bfloat16`.
#[derive(FromPyObject)]
pub struct Elements(char, usize, bool, Vec<usize>);

impl Elements {
    fn options(&self) -> Option<CompressOptions> {
        let Self(kind, size, big_endian, ref shape) = *self;
        let options = CompressOptions::for_numpy(
            kind,
            size,
            shape,
            (kind == 'E').then_some(NumberType::Bf16),
        )?;
        Some(if big_endian { options.big_endian() } else { options })
    }
}

#[pyfunction]
pub fn max_compressed_len(len: usize) -> usize {
    upsweep::max_compressed_len(len)
}

#[pyfunction]
pub fn compress_into(
    py: Python,
    device: &Device,
    data: PyReadonlyArray1<u8>,
    mut output: PyReadwriteArray1<u8>,
    method: &str,
    checksums_and_version: (bool, u16),
    elements: Elements,
) -> PyResult<usize> {
    let (data, output) = (data.as_slice()?, output.as_slice_mut()?);
    let (checksums, version) = checksums_and_version;
    let options = match method {
        "auto" => elements.options().filter(|_| version > 1).unwrap_or_default(),
        "numbers" => elements.options().unwrap_or(Method::Numbers.into()),
        _ => choice("method", method, &METHODS)?.into(),
    };
    let options = options.version(version);
    let options = if checksums { options } else { options.without_checksums() };
    prefer_huge_pages(output);
    run_coder(py, device, COMPRESSING * data.len() as f32, || {
        device.inner.compress_into(data, output, options)
    })
}

#[pyfunction]
pub fn decompress<'py>(
    py: Python<'py>,
    device: &Device,
    file: PyReadonlyArray1<u8>,
) -> PyResult<Bound<'py, PyBytes>> {
    let file = file.as_slice()?;
    let len = content_len_of(file).map_err(exception)?;
    // Unlike `PyBytes::new_with`, this leaves the first touch of each page to the decoder, without the GIL.
    let bytes = py.get_type::<PyBytes>().call1((len,))?.cast_into::<PyBytes>()?;
    // SAFETY: `bytes(len)` made a new object of `len` zeros, which nothing else has seen and which
    // outlives the slice. Only the empty one is shared.
    let output = unsafe {
        std::slice::from_raw_parts_mut(pyo3::ffi::PyBytes_AsString(bytes.as_ptr()).cast(), len)
    };
    prefer_huge_pages(output);
    run_coder(py, device, DECOMPRESSING * len as f32, || {
        device.inner.decompress_into(file, output)
    })?;
    Ok(bytes)
}

#[pyfunction]
pub fn decompress_into(
    py: Python,
    device: &Device,
    file: PyReadonlyArray1<u8>,
    mut output: PyReadwriteArray1<u8>,
) -> PyResult<()> {
    let (file, output) = (file.as_slice()?, output.as_slice_mut()?);
    run_coder(py, device, DECOMPRESSING * output.len() as f32, || match content_len_of(file)? {
        len if len == output.len() => device.inner.decompress_into(file, output).map(drop),
        len => Err(Error::invalid(
            "out",
            format!("it has {} bytes, and the content {len}", output.len()),
        )),
    })
}
