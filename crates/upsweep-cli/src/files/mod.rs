//! Reading arrays from files, and writing results whole or not at all.

pub mod frames;
pub mod frames_out;
pub mod images;
pub mod limit;
pub mod npy;
pub mod output;
pub mod pages;
pub mod picture;
mod place;
pub mod plot;
mod spool;
pub mod y4m;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use self::limit::Limit;
use self::spool::Spool;
use crate::array::{Array, Data, Dtype};
use crate::progress;

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Not a pipe or a device, so it can be read again.
fn is_regular(path: &Path) -> bool {
    !is_standard_stream(path) && path.is_file()
}

/// What messages call an input.
pub fn input_name(path: &Path) -> String {
    if is_standard_stream(path) { "standard input".to_owned() } else { path.display().to_string() }
}

/// A reader that shows its progress.
pub fn open(path: &Path, doing: &str) -> Result<frames::Reader> {
    if is_standard_stream(path) {
        return Ok(Box::new(progress::bytes(doing, None).wrap_read(io::stdin())));
    }
    let file = File::open(path).with_context(|| input_name(path))?;
    let size = file.metadata().ok().filter(|about| about.is_file()).map(|about| about.len());
    Ok(Box::new(progress::bytes(doing, size).wrap_read(file)))
}

/// What to make of a file that is not a `.npy`.
#[derive(Clone, Copy)]
pub enum Otherwise {
    Picture,
    /// For a command that has no `--dtype`.
    PictureOnly,
    Raw(Dtype),
    PictureOrBytes,
}

/// Reads a file by what it holds, whatever its name.
pub fn read(path: &Path, otherwise: Otherwise) -> Result<Array> {
    let _progress = progress::spinner("reading");
    with_file(path, |file| decode(file, otherwise, Limit::None))
}

trait Seekable: BufRead + Seek {}

impl<T: BufRead + Seek> Seekable for T {}

/// The input at `path`, which `reader` would give from its start.
fn seekable(path: &Path, reader: impl Read + 'static) -> io::Result<Box<dyn Seekable>> {
    if !is_regular(path) {
        return Ok(Box::new(BufReader::new(Spool::new(reader))));
    }
    // On some systems `/dev/stdin` opens where it was left.
    let mut file = File::open(path)?;
    file.rewind()?;
    Ok(Box::new(BufReader::new(file)))
}

/// An error names the file.
fn with_file<R>(path: &Path, work: impl FnOnce(&mut dyn Seekable) -> Result<R>) -> Result<R> {
    let file = match is_standard_stream(path) {
        true => seekable(path, io::stdin()),
        false => File::open(path).and_then(|file| seekable(path, file)),
    };
    file.map_err(Into::into).and_then(|mut file| work(&mut file)).with_context(|| input_name(path))
}

/// The bytes from `start` on, where the file then stands.
fn len_from(file: &mut impl Seek, start: u64) -> io::Result<u64> {
    let end = file.seek(SeekFrom::End(0))?;
    Ok(end.saturating_sub(file.seek(SeekFrom::Start(start))?))
}

fn decode(mut file: impl BufRead + Seek, otherwise: Otherwise, limit: Limit) -> Result<Array> {
    let start = file.fill_buf()?;
    if start.starts_with(npy::MAGIC) {
        let array = npy::read(file, limit)?;
        let found = array.data.dtype();
        if let Otherwise::Raw(asked) = otherwise {
            ensure!(
                asked == found,
                "this is a .npy file of {}, not raw {}: leave --dtype out",
                found.name(),
                asked.name()
            );
        }
        return Ok(array);
    }
    match (otherwise, image::guess_format(start)) {
        (Otherwise::Raw(dtype), _) => read_raw(file, dtype),
        (_, Ok(format)) => picture::read(file, format, limit),
        (Otherwise::PictureOrBytes, _) => read_raw(file, Dtype::U8),
        _ if start.is_empty() => bail!("the file is empty"),
        _ if start.starts_with(b"PK") => {
            bail!("this is a zip or .npz archive: take one .npy file out of it")
        }
        _ if npy::MAGIC.starts_with(start) => bail!("the file is truncated within its .npy header"),
        (Otherwise::PictureOnly, _) => bail!("neither a picture nor a .npy file"),
        _ => bail!("neither a .npy file nor a picture: give --dtype to read it as raw bytes"),
    }
}

fn read_raw(mut file: impl Read + Seek, dtype: Dtype) -> Result<Array> {
    let (size, each) = (len_from(&mut file, 0)?, dtype.size() as u64);
    ensure!(
        size.is_multiple_of(each),
        "{size} bytes are not a whole number of {}: is the file truncated?",
        dtype.name()
    );
    Ok(read_elements(file, dtype, size / each, false)?.into())
}

fn read_elements(mut file: impl Read, dtype: Dtype, len: u64, big_endian: bool) -> Result<Data> {
    let data = usize::try_from(len).ok().and_then(|len| dtype.zeros(len));
    let mut data =
        data.with_context(|| format!("out of memory for {len} elements of {}", dtype.name()))?;
    file.read_exact(data.bytes_mut())?;
    if big_endian != cfg!(target_endian = "big") {
        data.bytes_mut().chunks_mut(dtype.size()).for_each(<[u8]>::reverse);
    }
    Ok(data.like(dtype))
}
