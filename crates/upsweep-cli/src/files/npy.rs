//! NumPy's `.npy` files. `npyz` handles the header; the elements are copied in bulk.

use std::io::{self, Read, Seek, Write};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use npyz::{DType, Endianness, NpyHeader, Order, WriteOptions, WriterBuilder};
use upsweep::{CompressOptions, NumberType};

use super::limit::Limit;
use super::{len_from, read_elements};
use crate::array::{Array, Dtype};

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's own limit. An array of numbers needs a few hundred bytes.
const MAX_HEADER: u32 = 10_000;
/// The most bytes before the elements.
pub const MAX_START: u64 = 12 + MAX_HEADER as u64;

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
        bail!(
            "dtype {element} is not supported: use bool, an integer type, or a float of up to 64 bits"
        );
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
    let data = read_elements(file, dtype, needed / dtype.size() as u64, big_endian)?;
    let shape: Vec<_> = shape.iter().map(|&side| side as usize).collect();
    if header.order() == Order::C || data.len() == 0 {
        return Ok(Array { data, shape });
    }
    let strides =
        shape.iter().scan(1, |next, &side| Some(std::mem::replace(next, *next * side as isize)));
    let axes: Vec<_> = shape.iter().copied().zip(strides).collect();
    Array::gathered(&data, 0, &axes)
}

/// How to compress the file that starts so, if it is a `.npy` file of one type. `given` replaces that type.
pub fn compress_options(mut start: &[u8], given: Option<NumberType>) -> Option<CompressOptions> {
    let header = start.starts_with(MAGIC).then(|| read_header(&mut start, Limit::None))?.ok()?;
    let DType::Plain(element) = header.dtype() else { return None };
    let mut shape = Vec::from_iter(header.shape().iter().map(|&side| side as usize));
    if header.order() == Order::Fortran {
        shape.reverse();
    }
    let kind = element.type_char().to_str().chars().next()?;
    let options = CompressOptions::for_numpy(kind, element.num_bytes()?, &shape, given)?;
    Some(if element.endianness() == Endianness::Big { options.big_endian() } else { options })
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
    // The parser takes exponential time in the depth of brackets, and a plain array has two pairs,
    // or three with a unit of time such as `M8[ns]`.
    let brackets = text.iter().take(len as usize).filter(|byte| b"([{".contains(byte)).count();
    ensure!(brackets <= 3, "structured arrays are not supported: save one field");
    // Python 2 wrote a long integer as `3L`. No other part of a plain array's header has a digit before an L.
    let (before, mut copy) = (start.len() - text.len(), start.to_vec());
    for at in before..copy.len().min(before + len as usize) {
        if copy[at] == b'L' && copy[at - 1].is_ascii_digit() {
            copy[at] = b' ';
        }
    }
    *start = text.get(len as usize..).unwrap_or_default();
    let header = match NpyHeader::from_reader(&copy[..]) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => bail!(TRUNCATED),
        header => header.context("the .npy header is damaged")?,
    };
    limit.check(&header.shape().iter().map(|&side| side as usize).collect::<Vec<_>>())?;
    Ok(header)
}

pub fn write(array: &Array, file: &mut impl Write) -> Result<()> {
    file.write_all(&header(array.data.dtype(), &array.shape)?)?;
    Ok(array.data.write(file)?)
}

fn header(dtype: Dtype, shape: &[usize]) -> Result<Vec<u8>> {
    let order = if dtype.size() == 1 { Endianness::Irrelevant } else { Endianness::of_machine() };
    let element = DType::Plain(format!("{}{}", order.to_str(), dtype.code()).parse()?);
    let (shape, mut header) =
        (shape.iter().map(|&side| side as u64).collect::<Vec<_>>(), Vec::new());
    WriteOptions::new_header_only()
        .dtype(element)
        .shape(&shape)
        .writer(&mut header)
        .write_header_only()?;
    Ok(header)
}

/// It holds the header of any stack of frames.
pub const PADDED_HEADER_LEN: usize = 128;

/// A header of a fixed length, for samples that were written before their shape was known.
pub fn padded_header(dtype: Dtype, shape: &[usize]) -> Result<Vec<u8>> {
    // The magic, the version and the text's length come before the text, which ends in spaces and a line break.
    const TEXT: usize = 10;
    let mut header = header(dtype, shape)?.trim_ascii_end().to_vec();
    header.resize(PADDED_HEADER_LEN - 1, b' ');
    header.push(b'\n');
    header[TEXT - 2..TEXT].copy_from_slice(&((PADDED_HEADER_LEN - TEXT) as u16).to_le_bytes());
    Ok(header)
}
