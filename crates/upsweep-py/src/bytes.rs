//! Lossless compression.

use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use upsweep::compress::content_len_of;
use upsweep::runtime::memory::prefer_huge_pages;
use upsweep::{CompressOptions, Error, Method, NumberType};

use crate::device::{Device, choice, run};

const METHODS: [(&str, Method); 5] = [
    ("ans", Method::Ans),
    ("rle", Method::Rle),
    ("rle16", Method::Rle16),
    ("rle32", Method::Rle32),
    ("numbers", Method::Numbers),
];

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
    run(py, || device.inner.compress_into(data, output, options))
}

#[pyfunction]
pub fn decompress<'py>(
    py: Python<'py>,
    device: &Device,
    file: PyReadonlyArray1<u8>,
) -> PyResult<Bound<'py, PyBytes>> {
    let file = file.as_slice()?;
    let len = run(py, || content_len_of(file))?;
    filled_bytes(py, len, |output| device.inner.decompress_into(file, output).map(drop))
}

#[pyfunction]
pub fn decompress_into(
    py: Python,
    device: &Device,
    file: PyReadonlyArray1<u8>,
    mut output: PyReadwriteArray1<u8>,
) -> PyResult<()> {
    let (file, output) = (file.as_slice()?, output.as_slice_mut()?);
    run(py, || match content_len_of(file)? {
        len if len == output.len() => device.inner.decompress_into(file, output).map(drop),
        len => Err(Error::invalid(
            "out",
            format!("it has {} bytes, and the content {len}", output.len()),
        )),
    })
}

/// Unlike `PyBytes::new_with`, this leaves the first touch of each page to `fill`, without the GIL.
fn filled_bytes<'py>(
    py: Python<'py>,
    len: usize,
    fill: impl FnOnce(&mut [u8]) -> upsweep::Result<()> + Send,
) -> PyResult<Bound<'py, PyBytes>> {
    let bytes = py.get_type::<PyBytes>().call1((len,))?.cast_into::<PyBytes>()?;
    // SAFETY: `bytes(len)` made a new object of `len` zeros, which nothing else has seen and which
    // outlives the slice. Only the empty one is shared.
    let output = unsafe {
        std::slice::from_raw_parts_mut(pyo3::ffi::PyBytes_AsString(bytes.as_ptr()).cast(), len)
    };
    prefer_huge_pages(output);
    run(py, || fill(output))?;
    Ok(bytes)
}
