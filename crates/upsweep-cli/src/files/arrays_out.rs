//! Array results, in the format that the output's name says.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Result, ensure};
use upsweep_image::Size;

use super::pages::Alpha;
use super::{names, npy, text, tiff};
use crate::array::Array;

/// A way to store an array.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Npy,
    /// With this between the numbers of a row.
    Text(char),
    Raw,
    Tiff,
}

impl Kind {
    pub fn of(path: &Path) -> Result<Self> {
        Ok(match names::extension(path).as_str() {
            "csv" => Self::Text(','),
            "tsv" => Self::Text('\t'),
            "txt" => Self::Text(' '),
            "raw" => Self::Raw,
            "tif" | "tiff" => Self::Tiff,
            _ => names::check(path, "npy", names::ANY, ".npy, .csv, .tsv, .txt, .tif or .raw")
                .map(|()| Self::Npy)?,
        })
    }

    pub fn write(self, array: &Array, file: &mut File) -> Result<()> {
        match self {
            Self::Npy => npy::write(array, file),
            Self::Text(separator) => text::write(array, separator, file),
            Self::Raw => Ok(array.data.write(file)?),
            Self::Tiff => {
                ensure!(array.data.len() > 0, "a TIFF cannot hold an empty array");
                let mut sides = array.shape.iter().rev().copied().chain([1, 1]);
                let size = Size::new(sides.next().unwrap_or(1), sides.next().unwrap_or(1), 1);
                file.write_all(&[0; tiff::write::HEADER_LEN])?;
                array.data.write(file)?;
                let pages = sides.product::<usize>() as u64;
                tiff::write::finish(file, pages, size, array.data.dtype(), Alpha::None)
            }
        }
    }
}
