use std::io::{BufRead, Cursor, Seek};

use anyhow::{Context, Result, bail, ensure};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageBuffer, ImageDecoder, ImageFormat, ImageReader, Limits};
use upsweep_image::{Format, Frame, Layout, Range, Size};

use super::images::size_of;
use super::limit::{Limit, MAX_PICTURE_BYTES};
use super::pages::Pages;
use crate::array::{Array, Data};

const JPEG_QUALITY: u8 = 92;

/// The samples as height × width × channels, turned as a viewer shows them. A palette is looked up.
pub fn read(mut file: impl BufRead + Seek, format: ImageFormat, limit: Limit) -> Result<Array> {
    if format == ImageFormat::Tiff {
        let mut pages = Pages::open(&mut file, limit)?;
        if pages.is_scientific()? {
            return pages.next().context("cannot read the picture")?.context("it has no page");
        }
        file.rewind()?;
    }
    let picture = decode(file, format, limit).context("cannot read the picture")?;
    let channels = picture.color().channel_count().into();
    let shape = vec![picture.height() as usize, picture.width() as usize, channels];
    let data: Data = match picture {
        DynamicImage::ImageLuma8(samples) => samples.into_raw().into(),
        DynamicImage::ImageLumaA8(samples) => samples.into_raw().into(),
        DynamicImage::ImageRgb8(samples) => samples.into_raw().into(),
        DynamicImage::ImageRgba8(samples) => samples.into_raw().into(),
        DynamicImage::ImageLuma16(samples) => samples.into_raw().into(),
        DynamicImage::ImageLumaA16(samples) => samples.into_raw().into(),
        DynamicImage::ImageRgb16(samples) => samples.into_raw().into(),
        DynamicImage::ImageRgba16(samples) => samples.into_raw().into(),
        DynamicImage::ImageRgb32F(samples) => samples.into_raw().into(),
        DynamicImage::ImageRgba32F(samples) => samples.into_raw().into(),
        other => bail!("samples of type {:?} are not supported", other.color()),
    };
    Ok(Array { data, shape })
}

/// For one to four channels.
pub const LAYOUTS: [Layout; 4] = [Layout::Grey, Layout::GreyAlpha, Layout::Rgb, Layout::Rgba];

/// Unchecked.
pub fn format_of(size: Size) -> Format {
    let [width, height] = [size.width, size.height].map(|side| side.try_into().unwrap_or(u32::MAX));
    Format::new(width, height, LAYOUTS[size.channels.max(1) - 1])
}

pub fn to_frame(Array { data, shape }: Array) -> Result<Frame> {
    let (size, dtype) = (size_of(&shape)?, data.dtype());
    let bytes = match data {
        Data::U8(bytes) => bytes,
        Data::U16(samples) => samples.iter().flat_map(|sample| sample.to_le_bytes()).collect(),
        _ => bail!(
            "its samples are {}, and a frame has unsigned integers of 8 or 16 bits",
            dtype.name()
        ),
    };
    let mut format = format_of(size).with_depth(8 * dtype.size() as u32);
    format.colour.range = Range::Full;
    Ok(Frame::new(format, bytes)?)
}

/// The nearest format that a picture or an array can hold.
pub fn storable(mut format: Format) -> Format {
    format.colour.range = Range::Full;
    format
        .with_layout(LAYOUTS[format.layout.components() - 1])
        .with_depth(format.depth.next_multiple_of(8))
}

/// The samples of a frame of a [`storable`] format. Grey has no axis of channels.
pub fn to_array(frame: &Frame) -> Array {
    let Format { width, height, layout, depth, .. } = frame.format();
    let halves = || {
        frame.bytes().as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect::<Vec<_>>()
    };
    let channels = Some(layout.components()).filter(|&channels| channels > 1);
    let shape = [height as usize, width as usize].into_iter().chain(channels).collect();
    Array { data: if depth > 8 { halves().into() } else { frame.bytes().to_vec().into() }, shape }
}

/// The file of a frame of a [`storable`] format.
pub fn to_file(frame: &Frame, format: ImageFormat) -> Result<Vec<u8>> {
    let (Format { width, height, layout, .. }, mut file) =
        (frame.format(), Cursor::new(Vec::new()));
    macro_rules! picture {
        ($samples:ident as $kind:ident) => {
            ImageBuffer::from_raw(width, height, $samples).map(DynamicImage::$kind)
        };
    }
    let picture = match (to_array(frame).data, layout) {
        (Data::U8(own), Layout::Grey) => picture!(own as ImageLuma8),
        (Data::U8(own), Layout::GreyAlpha) => picture!(own as ImageLumaA8),
        (Data::U8(own), Layout::Rgb) => picture!(own as ImageRgb8),
        (Data::U8(own), Layout::Rgba) => picture!(own as ImageRgba8),
        (Data::U16(own), Layout::Grey) => picture!(own as ImageLuma16),
        (Data::U16(own), Layout::GreyAlpha) => picture!(own as ImageLumaA16),
        (Data::U16(own), Layout::Rgb) => picture!(own as ImageRgb16),
        (Data::U16(own), Layout::Rgba) => picture!(own as ImageRgba16),
        _ => None,
    };
    let picture = picture.context("a picture cannot hold its samples")?;
    match format {
        ImageFormat::Jpeg => {
            picture.write_with_encoder(JpegEncoder::new_with_quality(&mut file, JPEG_QUALITY))?
        }
        _ => picture.write_to(&mut file, format)?,
    }
    Ok(file.into_inner())
}

/// The decoder fills in what a JPEG lacks with grey, and does not say so.
pub fn jpeg_has_its_end(file: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
    // The segments before the scan may hold a thumbnail, with an end of its own.
    let mut rest = file.get(2..).unwrap_or_default();
    while let &[0xff, marker @ 0xc0..=0xfe, high, low, ..] = rest {
        if marker == START_OF_SCAN {
            break;
        }
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    rest.windows(2).any(|pair| pair == END_OF_IMAGE)
}

fn decode(
    mut file: impl BufRead + Seek,
    format: ImageFormat,
    limit: Limit,
) -> Result<DynamicImage> {
    if format == ImageFormat::Jpeg {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        ensure!(jpeg_has_its_end(&bytes), "the file is truncated");
        file.rewind()?;
    }
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_PICTURE_BYTES);
    let mut reader = ImageReader::with_format(file, format);
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    let shape = [height as usize, width as usize, decoder.color_type().channel_count().into()];
    limit.check_picture(&shape, decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}
