//! NumPy's `.npy` files. `npyz` handles the header; the elements are copied in bulk.

use std::io::{self, Read, Seek, Write};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use npyz::{DType, Endianness, NpyHeader, Order, WriteOptions, WriterBuilder};

use super::limit::Limit;
use super::{len_from, read_elements};
use crate::array::{Array, Dtype, typed};

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit. An array of numbers needs a few hundred bytes.
const MAX_HEADER: u32 = 10_000;
/// The most bytes before the elements.
const MAX_START: u64 = 12 + MAX_HEADER as u64;

pub fn read(mut file: impl Read + Seek, limit: Limit) -> Result<Array> {
    let mut start = Vec::new();
    (&mut file).take(MAX_START).read_to_end(&mut start)?;
    let mut rest = &start[..];
    let header = read_header(&mut rest, limit)?;
    let DType::Plain(element) = header.dtype() else {
        bail!("structured arrays are not supported: save one field");
    };
    let code = format!("{}{}", element.type_char().to_str(), element.size_field());
    let Some(&dtype) = Dtype::value_variants().iter().find(|dtype| dtype.code() == code) else {
        bail!("dtype {element} is not supported: use bool, an integer type, float32 or float64");
    };

    let shape = header.shape();
    let present = len_from(&mut file, (start.len() - rest.len()) as u64)?;
    let needed = shape.iter().fold(dtype.size() as u64, |bytes, &side| bytes.saturating_mul(side));
    ensure!(
        needed <= present,
        "the file is truncated: shape {shape:?} of {} needs {needed} bytes, but it has {present}",
        dtype.name()
    );
    ensure!(
        needed == present,
        "{} bytes follow the array: were several saved into one file?",
        present - needed
    );

    let big_endian = element.endianness() == Endianness::Big;
    let mut data = read_elements(file, dtype, needed / dtype.size() as u64, big_endian)?;
    let shape: Vec<_> = shape.iter().map(|&side| side as usize).collect();
    if header.order() == Order::Fortran {
        typed!(&mut data, elements => *elements = to_c_order(elements, &shape));
    }
    Ok(Array { data, shape })
}

fn read_header(start: &mut &[u8], limit: Limit) -> Result<NpyHeader> {
    const TRUNCATED: &str = "the file is truncated within its .npy header";
    let (len, text) = match start[MAGIC.len()..] {
        [1, _, a, b, ref text @ ..] => (u16::from_le_bytes([a, b]).into(), text),
        [2 | 3, _, a, b, c, d, ref text @ ..] => (u32::from_le_bytes([a, b, c, d]), text),
        [version @ (0 | 4..), ..] => bail!(".npy version {version} is not supported: 1 to 3 are"),
        _ => bail!(TRUNCATED),
    };
    ensure!(len <= MAX_HEADER, "the .npy header has {len} bytes, above the limit of {MAX_HEADER}");
    // The parser takes exponential time in the depth of brackets, and a plain array has two pairs.
    let brackets = text.iter().take(len as usize).filter(|byte| b"([{".contains(byte)).count();
    ensure!(brackets <= 2, "structured arrays are not supported: save one field");
    let header = match NpyHeader::from_reader(start) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => bail!(TRUNCATED),
        header => header.context("the .npy header is damaged")?,
    };
    limit.check(&header.shape().iter().map(|&side| side as usize).collect::<Vec<_>>())?;
    Ok(header)
}

fn to_c_order<T: Copy>(fortran: &[T], shape: &[usize]) -> Vec<T> {
    let mut stride = 1_usize;
    let mut axes: Vec<_> = (shape.iter().filter(|&&side| side != 1))
        .map(|&side| {
            let own = stride;
            stride = stride.saturating_mul(side);
            (side, own, 0)
        })
        .collect();
    let mut at = 0;
    let mut next = || {
        let element = fortran[at];
        for (side, stride, index) in axes.iter_mut().rev() {
            (*index, at) = (*index + 1, at + *stride);
            if index < side {
                break;
            }
            (*index, at) = (0, at - *side * *stride);
        }
        element
    };
    fortran.iter().map(|_| next()).collect()
}

pub fn write(array: &Array, mut file: &mut dyn Write) -> Result<()> {
    let dtype = array.data.dtype();
    let order = if dtype.size() == 1 { Endianness::Irrelevant } else { Endianness::of_machine() };
    let element = DType::Plain(format!("{}{}", order.to_str(), dtype.code()).parse()?);
    let shape: Vec<_> = array.shape.iter().map(|&side| side as u64).collect();
    WriteOptions::new_header_only()
        .dtype(element)
        .shape(&shape)
        .writer(&mut file)
        .write_header_only()?;
    Ok(file.write_all(array.data.bytes())?)
}
