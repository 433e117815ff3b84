//! Reading arrays from files, and writing results whole or not at all.

pub mod arrays_out;
pub mod frame_pages;
pub mod frames;
pub mod frames_out;
pub mod images;
pub mod limit;
pub mod names;
pub mod npy;
pub mod output;
pub mod pages;
pub mod picture;
mod place;
pub mod plot;
mod pnm;
mod spool;
pub mod stack_out;
pub mod text;
mod tiff;
pub mod y4m;
pub mod yuv;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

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

pub trait Seekable: BufRead + Seek {}

impl<T: BufRead + Seek> Seekable for T {}

/// Decoders are compiled again for each type of reader, so they are all given this one.
pub fn erased<'a>(reader: impl Seekable + 'a) -> Box<dyn Seekable + 'a> {
    Box::new(reader)
}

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

fn open_seekable(path: &Path) -> io::Result<Box<dyn Seekable>> {
    match is_standard_stream(path) {
        true => seekable(path, io::stdin()),
        false => seekable(path, File::open(path)?),
    }
}

/// The bytes from `start` on, where the file then stands.
fn len_from(file: &mut impl Seek, start: u64) -> io::Result<u64> {
    let end = file.seek(SeekFrom::End(0))?;
    Ok(end.saturating_sub(file.seek(SeekFrom::Start(start))?))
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
    Data::filled(dtype, len.try_into().unwrap_or(usize::MAX), |bytes| {
        match file.read_exact(bytes) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                bail!("the file is truncated")
            }
            outcome => outcome?,
        }
        if big_endian != cfg!(target_endian = "big") {
            bytes.chunks_mut(dtype.size()).for_each(<[u8]>::reverse);
        }
        Ok(())
    })
}
