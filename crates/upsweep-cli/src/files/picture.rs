//! The formats that `image` reads and writes: PNG, JPEG, WebP, BMP and GIF.

use std::io::{Cursor, Read, Seek};
use std::iter::Peekable;

use anyhow::{Context, Result, bail, ensure};
use image::codecs::gif::GifDecoder;
use image::codecs::jpeg::JpegEncoder;
use image::codecs::png::PngDecoder;
use image::codecs::webp::WebPDecoder;
use image::{
    AnimationDecoder, DynamicImage, ImageBuffer, ImageDecoder, ImageFormat, ImageReader, Limits,
};
use upsweep_image::{Format, Frame, Layout};

use super::limit::{Limit, MAX_PICTURE_BYTES};
use super::pages::{Alpha, Page, Source};
use super::{Seekable, erased, frame_pages};
use crate::array::{Array, Data};

pub const UNREADABLE: &str = "cannot read the picture";
const JPEG_QUALITY: u8 = 92;

/// The format of a file that starts with these bytes, if it is a picture.
pub fn format_of_file(start: &[u8]) -> Option<ImageFormat> {
    match start {
        [b'I', b'I', 43, 0, ..] | [b'M', b'M', 0, 43, ..] => Some(ImageFormat::Tiff),
        // The signatures of BMP and Netpbm are short enough to begin a table's heading, such as `BMI` or `P1,P2`.
        [b'B', b'M', ..] if !start.contains(&0) && start.contains(&b'\n') => None,
        [b'P', _, next, ..] if !(next.is_ascii_whitespace() || *next == b'#') => None,
        _ => image::guess_format(start).ok(),
    }
}

pub fn open(
    mut file: Box<dyn Seekable>,
    format: ImageFormat,
    limit: Limit,
) -> Result<Box<dyn Source>> {
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_PICTURE_BYTES);
    let is_animated = match format {
        ImageFormat::Gif => true,
        ImageFormat::Png => {
            PngDecoder::with_limits(erased(&mut file), limits.clone())?.is_apng()?
        }
        ImageFormat::WebP => WebPDecoder::new(erased(&mut file))?.has_animation(),
        ImageFormat::Jpeg => {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            ensure!(jpeg_has_its_end(&bytes), "the file is truncated");
            false
        }
        _ => false,
    };
    file.rewind()?;
    let mut reader = ImageReader::with_format(erased(&mut file), format);
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;
    let (channels, orientation) =
        (checked_shape(&decoder, limit)?[2], decoder.orientation()?.to_exif().into());
    let mut first = page_of(DynamicImage::from_decoder(decoder)?)?;
    first.array = first.array.oriented(orientation)?;
    if !is_animated {
        return Ok(Box::new(Some(first)));
    }

    file.rewind()?;
    // An animated PNG may have a still picture besides its frames, which then comes before them.
    let mut repeats_first = true;
    let frames = match format {
        ImageFormat::Gif => GifDecoder::new(file)?.into_frames(),
        ImageFormat::Png => {
            repeats_first =
                png::Decoder::new(erased(&mut file)).read_info()?.info().frame_control.is_some();
            file.rewind()?;
            PngDecoder::new(file)?.apng()?.into_frames()
        }
        _ => WebPDecoder::new(file)?.into_frames(),
    };
    let frames = frames.skip(repeats_first.into()).peekable();
    Ok(Box::new(Animation { first: Some(first), frames, channels, orientation }))
}

/// Each frame is the whole canvas, as a player shows it.
struct Animation<Frames: Iterator> {
    first: Option<Page>,
    frames: Peekable<Frames>,
    channels: usize,
    orientation: u16,
}

impl<Frames: Iterator<Item = image::ImageResult<image::Frame>>> Source for Animation<Frames> {
    fn has_next(&mut self) -> Result<bool> {
        Ok(self.first.is_some() || self.frames.peek().is_some())
    }

    fn next(&mut self) -> Result<Page> {
        if let Some(first) = self.first.take() {
            return Ok(first);
        }
        let rgba =
            DynamicImage::from(self.frames.next().context("it has no more frames")??.into_buffer());
        let mut page = page_of(match self.channels {
            1 => rgba.into_luma8().into(),
            2 => rgba.into_luma_alpha8().into(),
            3 => rgba.into_rgb8().into(),
            _ => rgba,
        })?;
        page.array = page.array.oriented(self.orientation)?;
        Ok(page)
    }
}

/// Height × width × channels, if that is within the limits.
pub fn checked_shape(decoder: &impl ImageDecoder, limit: Limit) -> Result<Vec<usize>> {
    let (width, height) = decoder.dimensions();
    let shape = vec![height as usize, width as usize, decoder.color_type().channel_count().into()];
    limit.check_picture(&shape, decoder.total_bytes()).map(|()| shape)
}

/// In these formats, the last of two or four channels is alpha.
pub fn alpha_of(shape: &[usize]) -> Alpha {
    if shape[2].is_multiple_of(2) { Alpha::Straight } else { Alpha::None }
}

pub fn page_of(picture: DynamicImage) -> Result<Page> {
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
        other => bail!("samples of type {:?} are not supported", other.color()),
    };
    let white = if matches!(data, Data::U8(_)) { u8::MAX.into() } else { u16::MAX };
    Ok(Page { white: Some(white), alpha: alpha_of(&shape), array: Array { data, shape } })
}

/// The file of a frame of grey or RGB, of 8 or 16 bits.
pub fn to_file(frame: &Frame, format: ImageFormat) -> Result<Vec<u8>> {
    let (Format { width, height, layout, .. }, mut file) =
        (frame.format(), Cursor::new(Vec::new()));
    macro_rules! picture {
        ($samples:ident as $kind:ident) => {
            ImageBuffer::from_raw(width, height, $samples).map(DynamicImage::$kind)
        };
    }
    let picture = match (frame_pages::to_array(frame)?.data, layout) {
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
