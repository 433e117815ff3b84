//! Pages of any type into a TIFF stack or an array, one at a time. Other formats take them as frames.

use std::fs::File;
use std::io::{Seek, Write};

use anyhow::{Context, Result, ensure};
use upsweep_image::Size;

use super::frame_pages::to_frame;
use super::frames_out::{FrameWriter, Kind, Settings};
use super::images::size_of;
use super::pages::{Alpha, Page};
use super::{npy, tiff};
use crate::array::Dtype;

pub enum StackWriter<'a> {
    Pages { file: &'a mut File, kind: Kind, count: usize, like: Option<(Size, Dtype, Alpha)> },
    Frames(FrameWriter<'a>, Kind),
}

impl<'a> StackWriter<'a> {
    /// Whether it goes back to write a header.
    pub fn seeks(kind: Kind) -> bool {
        matches!(kind, Kind::Tiff | Kind::Array)
    }

    pub fn new(file: &'a mut File, kind: Kind) -> Result<Self> {
        if !Self::seeks(kind) {
            return Ok(Self::Frames(FrameWriter::new(file, Settings::new(kind)), kind));
        }
        file.write_all(&vec![
            0;
            if kind == Kind::Tiff {
                tiff::write::HEADER_LEN
            } else {
                npy::PADDED_HEADER_LEN
            }
        ])?;
        Ok(Self::Pages { file, kind, count: 0, like: None })
    }

    pub fn write(&mut self, page: Page) -> Result<()> {
        match self {
            Self::Frames(writer, kind) => writer.write(&to_frame(page, kind.keeps())?),
            Self::Pages { file, count, like, .. } => {
                let own = (size_of(&page.array.shape)?, page.array.data.dtype(), page.alpha);
                let first = like.get_or_insert(own);
                ensure!(
                    (first.0, first.1) == (own.0, own.1),
                    "its type or channels differ from the first page's, so one file cannot hold both"
                );
                *count += 1;
                Ok(page.array.data.write(*file)?)
            }
        }
    }

    /// Completes the file, and says what it could not hold.
    pub fn finish(self) -> Result<Option<String>> {
        let (file, kind, count, like) = match self {
            Self::Frames(writer, _) => return writer.finish(),
            Self::Pages { file, kind, count, like } => (file, kind, count, like),
        };
        let (size, dtype, alpha) = like.context("it has no page")?;
        if kind == Kind::Tiff {
            tiff::write::finish(file, count as u64, size, dtype, alpha)?;
        } else {
            let unless_one = |side: usize| Some(side).filter(|&side| side > 1);
            let shape = unless_one(count)
                .into_iter()
                .chain([size.height, size.width])
                .chain(unless_one(size.channels));
            file.rewind()?;
            file.write_all(&npy::padded_header(dtype, &Vec::from_iter(shape))?)?;
        }
        Ok(None)
    }
}
