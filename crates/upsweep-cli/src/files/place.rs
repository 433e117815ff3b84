//! Where the bytes go that are written to a path, once its links are followed.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::is_standard_stream;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// What a path to write to stands for.
#[derive(PartialEq)]
pub enum Place {
    StandardOutput,
    /// A pipe, a device, or a file that the caller holds open. Replacing it would cut off whoever reads it.
    Stream,
    /// The real name of a file, which need not exist.
    File(PathBuf),
}

impl Place {
    /// Links are followed one at a time, since the last may point to nothing yet, and since one that stands for an
    /// open file gives a name that the file may no longer have.
    pub fn of(path: &Path) -> Result<Self> {
        if is_standard_stream(path) {
            return Ok(Self::StandardOutput);
        }
        // A folder counts as a stream, so that opening it gives the system's own error.
        let is_stream = fs::metadata(path).is_ok_and(|about| !about.is_file());
        let (mut path, own_descriptors) = (std::path::absolute(path)?, fs::canonicalize("/dev/fd"));
        for _ in 0..=MOST_LINKS {
            let Some((folder, name)) = path.parent().zip(path.file_name()) else {
                return Ok(Self::Stream);
            };
            let folder = match folder.canonicalize() {
                // Windows has devices, such as `NUL`, that are in no folder.
                Err(_) if is_stream => return Ok(Self::Stream),
                folder => folder.context("cannot open its folder")?,
            };
            if own_descriptors.as_ref().is_ok_and(|descriptors| *descriptors == folder) {
                return Ok(if name == "1" { Self::StandardOutput } else { Self::Stream });
            }
            path = match fs::read_link(&path) {
                Ok(target) => folder.join(target),
                Err(_) if is_stream => return Ok(Self::Stream),
                // A file that exists may be named in another case.
                Err(_) => return Ok(Self::File(path.canonicalize().unwrap_or(folder.join(name)))),
            };
        }
        bail!("its links go round in a circle")
    }
}
