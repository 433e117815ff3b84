//! Uncompressed TIFF: room for the header, the samples of every page, and then their directories.
//!
//! With the directories last, the choice between TIFF and BigTIFF can wait until the size is known.

use std::fs::File;
use std::io::{Seek, Write};

use anyhow::Result;
use oxiarc_tiff::{DirectoryWriter, Endian, EndianWriter, Header, Tag, Value, Variant};
use upsweep_image::Size;

use crate::array::Dtype;
use crate::files::pages::Alpha;

/// The bytes before the first sample, which are those of BigTIFF's header.
pub const HEADER_LEN: usize = 16;
/// No directory that is written here is longer.
const DIRECTORY_LEN: u64 = 256;

/// Adds the directories and the header to a file that holds `pages` pages from [`HEADER_LEN`] on.
pub fn finish(file: &mut File, pages: u64, size: Size, dtype: Dtype, alpha: Alpha) -> Result<()> {
    let end = file.stream_position()?;
    let page_len = (end - HEADER_LEN as u64) / pages;
    let is_big = end + pages * DIRECTORY_LEN > u32::MAX.into();
    let long = |value: u64| match is_big {
        true => Value::Long8(vec![value]),
        false => Value::Long(vec![value as u32]),
    };
    let mut directory = directory_of(size, dtype, alpha)?;
    directory.set(Tag::StripByteCounts, long(page_len));

    let (endian, variant) =
        (Endian::native(), if is_big { Variant::Big } else { Variant::Classic });
    let mut header = Header { endian, variant, first_ifd: 0 };
    let (mut writer, mut link) =
        (EndianWriter::new(std::io::BufWriter::new(&mut *file), endian)?, None);
    for page in 0..pages {
        directory.set(Tag::StripOffsets, long(HEADER_LEN as u64 + page * page_len));
        let written = directory.write(&mut writer, variant)?;
        match link.replace(written.next_field) {
            Some(link) => writer.patch_offset_at(link, written.offset, is_big)?,
            None => header.first_ifd = written.offset,
        }
    }
    writer.into_inner()?.flush()?;
    let (bytes, len) = header.to_bytes();
    file.rewind()?;
    Ok(file.write_all(&bytes[..len])?)
}

/// The tags that every page has, with the numbers that TIFF 6.0 gives their values.
fn directory_of(size: Size, dtype: Dtype, alpha: Alpha) -> Result<DirectoryWriter> {
    let (mut directory, bands) = (DirectoryWriter::new(), size.channels);
    for (tag, side) in [
        (Tag::ImageWidth, size.width),
        (Tag::ImageLength, size.height),
        (Tag::RowsPerStrip, size.height),
    ] {
        directory.set(tag, Value::Long(vec![side.try_into()?]));
    }
    let (uncompressed, grey, rgb) = (1, 1, 2);
    let sample_format = match &dtype.code()[..1] {
        "f" => 3,
        "i" => 2,
        _ => 1,
    };
    let extra = match alpha {
        Alpha::None => 0,
        Alpha::Premultiplied => 1,
        Alpha::Straight | Alpha::Unknown => 2,
    };
    for (tag, value, count) in [
        (Tag::Compression, uncompressed, 1),
        (Tag::PhotometricInterpretation, if bands < 3 { grey } else { rgb }, 1),
        (Tag::SamplesPerPixel, bands as u16, 1),
        (Tag::BitsPerSample, 8 * dtype.size() as u16, bands),
        (Tag::SampleFormat, sample_format, bands),
        (Tag::ExtraSamples, extra, 1 - bands % 2),
    ] {
        if count > 0 {
            directory.set(tag, Value::Short(vec![value; count]));
        }
    }
    Ok(directory)
}
