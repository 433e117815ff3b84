//! TIFF and BigTIFF. `oxiarc-tiff` decodes the strips and tiles; this module finds the pages and says what
//! their samples mean.

mod directory;
mod photometric;
pub mod write;

use std::collections::HashSet;
use std::io::{Seek, SeekFrom};

use anyhow::{Context, Result, bail, ensure};
use oxiarc_tiff::{
    CompressionMethod, Endian, FormatError, Header, ImageInfo, Leniency, SampleFormat, SampleType,
    Tag, TiffError, UnsupportedError, Warning,
};
use upsweep::runtime::memory::check_available;

use self::directory::PageDecoder;
use super::limit::Limit;
use super::pages::{Page, Source};
use super::{Seekable, read_elements};
use crate::array::{Array, Data, Dtype};

pub fn open(mut file: Box<dyn Seekable>, limit: Limit) -> Result<Box<dyn Source>> {
    let header = Header::read_from(&mut file)?;
    let mut first = directory::decoder(&mut file, header)?;
    let description = first.get_tag_ascii(Tag::ImageDescription).ok().flatten();
    let is_alone = first.directory()?.next_ifd().is_none();
    Ok(match description.as_deref().and_then(images_of_imagej) {
        Some(left @ 2..) if is_alone => {
            let info = first.info()?.clone();
            ensure!(
                info.compression == CompressionMethod::None
                    && info.bits_per_sample.iter().all(|bits| [8, 16, 32, 64].contains(bits)),
                "it is said to be an ImageJ stack of {left} images, but has only one"
            );
            let start = info.chunks.offsets().first().copied().context("it has no strips")?;
            Box::new(ImageJStack { file, limit, info, start, left })
        }
        _ => Box::new(Directories { file, limit, header, seen: HashSet::new() }),
    })
}

/// The usual kind of file, with a directory for each page.
struct Directories {
    file: Box<dyn Seekable>,
    limit: Limit,
    /// Its `first_ifd` is the directory of the next page, or 0 after the last.
    header: Header,
    seen: HashSet<u64>,
}

impl Source for Directories {
    /// After the first page, thumbnails, the levels of a pyramid and masks are passed over.
    fn has_next(&mut self) -> Result<bool> {
        const REDUCED_OR_MASK: u64 = 0b101;
        while self.header.first_ifd != 0 && !self.seen.is_empty() {
            let mut decoder = directory::decoder(&mut self.file, self.header)?;
            if decoder.get_tag_u64(Tag::NewSubfileType)?.unwrap_or(0) & REDUCED_OR_MASK == 0 {
                break;
            }
            self.skip()?;
        }
        Ok(self.header.first_ifd != 0)
    }

    fn next(&mut self) -> Result<Page> {
        let header = self.header;
        self.skip()?;
        read_page(directory::decoder(&mut self.file, header)?, self.limit)
    }

    fn skip(&mut self) -> Result<()> {
        self.seen.insert(self.header.first_ifd);
        let next = directory::decoder(&mut self.file, self.header)?.directory()?.next_ifd();
        // Directories that run in a circle end where they would repeat, as in libtiff.
        self.header.first_ifd =
            next.map(|it| it.get()).filter(|it| !self.seen.contains(it)).unwrap_or(0);
        Ok(())
    }
}

/// ImageJ saves a stack above 4 GiB with one directory. The samples of the other pages follow the first's.
struct ImageJStack {
    file: Box<dyn Seekable>,
    limit: Limit,
    info: ImageInfo,
    start: u64,
    left: u64,
}

fn images_of_imagej(description: &str) -> Option<u64> {
    let mut lines = description.strip_prefix("ImageJ=")?.lines();
    lines.find_map(|line| line.strip_prefix("images="))?.trim().parse().ok()
}

impl Source for ImageJStack {
    fn has_next(&mut self) -> Result<bool> {
        Ok(self.left > 0)
    }

    fn next(&mut self) -> Result<Page> {
        let (shape, dtype) = checked_shape(&self.info, self.limit)?;
        let len = shape.iter().product::<usize>() as u64;
        let start = self.start;
        self.skip()?;
        self.file.seek(SeekFrom::Start(start))?;
        let data = read_elements(&mut self.file, dtype, len, self.info.endian == Endian::Big)?;
        photometric::interpret(&self.info, Array { data, shape })
    }

    fn skip(&mut self) -> Result<()> {
        let end = self.start.saturating_add(self.info.layout()?.total_len as u64);
        ensure!(end <= self.file.seek(SeekFrom::End(0))?, "the file is truncated");
        (self.start, self.left) = (end, self.left - 1);
        Ok(())
    }
}

fn read_page(mut decoder: PageDecoder, limit: Limit) -> Result<Page> {
    let info = decoder.info()?.clone();
    let (shape, dtype) = checked_shape(&info, limit)?;
    let mut data =
        Data::filled(dtype, shape.iter().product(), |bytes| decode(decoder, &info, bytes))?;
    // The decoder reads 24 bits from the highest down, as it does 12. In libtiff they follow the file's byte order.
    match (&mut data, info.uniform_bit_depth(), info.endian) {
        (Data::U32(all), Some(24), Endian::Little) => {
            all.iter_mut().for_each(|it| *it = it.swap_bytes() >> 8)
        }
        (Data::I32(all), Some(24), Endian::Little) => {
            all.iter_mut().for_each(|it| *it = it.swap_bytes() >> 8)
        }
        _ => {}
    }
    photometric::interpret(&info, Array { data, shape })
}

/// The lenient decoder skips checksums and fills in whatever is missing, so it is used only where files need it.
fn decode(mut decoder: PageDecoder, info: &ImageInfo, samples: &mut [u8]) -> Result<()> {
    // GDAL leaves out the tiles that are all 0, and some writers overstate the length of a plain strip.
    let absent = info.chunks.byte_counts().iter().filter(|&&bytes| bytes == 0).count();
    if absent > 0 || info.compression == CompressionMethod::None {
        decoder = decoder.with_leniency(Leniency::Lenient);
        decoder.info()?;
    }
    // The decoder holds a strip or tile as it is stored, decompressed and unpacked.
    let [width, height] = <[u32; 2]>::from(info.chunk_dimensions()).map(|side| side as usize);
    let pixel_len = samples.len() / (info.width as usize * info.height as usize);
    check_available(width.saturating_mul(height).saturating_mul(3 * pixel_len))?;
    let earlier = decoder.warnings().len();
    let is_fax =
        matches!(info.compression, CompressionMethod::CcittFax3 | CompressionMethod::CcittFax4);
    match decoder.read_image_bytes(samples) {
        Err(TiffError::Unsupported(UnsupportedError::Compression(code))) => {
            bail!("its compression, {}, is not supported", compression_name(code))
        }
        Err(TiffError::Format(fault @ FormatError::Codec { .. })) if is_fax => {
            log::warn!(target: "upsweep", "a fax is damaged, and some of its rows are guessed: {fault}");
            return Ok(decoder
                .with_leniency(Leniency::Lenient)
                .read_image_bytes(samples)
                .map(drop)?);
        }
        outcome => outcome?,
    };
    // The decoder pads a short strip or tile with zeros, and only warns.
    let warnings = decoder.warnings()[earlier..].iter();
    let short = warnings.filter(|warning| matches!(warning, Warning::SpecViolation { .. })).count();
    ensure!(short <= absent, "a strip or tile is truncated");
    Ok(())
}

fn compression_name(code: u16) -> String {
    let name = match code {
        22610 | 34934 => "JPEG XR",
        33003..=33005 | 34712 => "JPEG 2000",
        34887 => "LERC",
        50002 | 52546 => "JPEG XL",
        _ => CompressionMethod::from_u16(code).name(),
    };
    format!("{name} ({code})")
}

/// The shape and the type of the samples as they are stored, if they are within the limits.
fn checked_shape(info: &ImageInfo, limit: Limit) -> Result<(Vec<usize>, Dtype)> {
    let is_complex = |&kind| matches!(kind, SampleFormat::ComplexInt | SampleFormat::ComplexIeeeFp);
    ensure!(!info.sample_format.iter().any(is_complex), "complex samples are not supported");
    let dtype = match info.sample_type()? {
        SampleType::U8 => Dtype::U8,
        SampleType::U16 => Dtype::U16,
        SampleType::U32 => Dtype::U32,
        SampleType::U64 => Dtype::U64,
        SampleType::I8 => Dtype::I8,
        SampleType::I16 => Dtype::I16,
        SampleType::I32 => Dtype::I32,
        SampleType::I64 => Dtype::I64,
        SampleType::F16 => Dtype::F16,
        // The decoder would take these for the top bytes of a 32-bit float, which they are not.
        SampleType::F32 if info.uniform_bit_depth() == Some(32) => Dtype::F32,
        SampleType::F64 => Dtype::F64,
        _ => bail!("floats of {:?} bits are not supported", info.bits_per_sample),
    };
    let [height, width] = [info.height, info.width].map(|side| side as usize);
    let shown = photometric::channels(info);
    let samples = u64::from(info.width) * u64::from(info.height);
    let pixel_bytes = shown.max(info.samples_per_pixel.into()) * dtype.size();
    limit.check_picture(&[height, width, shown], samples.saturating_mul(pixel_bytes as u64))?;
    Ok((vec![height, width, info.samples_per_pixel.into()], dtype))
}
