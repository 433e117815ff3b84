use std::io::{BufRead, Seek};

use anyhow::{Context, Result, bail, ensure};
use image::codecs::png::PngEncoder;
use image::{
    ColorType, DynamicImage, ImageDecoder, ImageEncoder, ImageFormat, ImageReader, Limits,
};
use upsweep_codec::{Format, Frame, Layout, Range};

use crate::array::{Array, Data};

/// The most bytes that a picture may decode to.
const MAX_BYTES: u64 = 4 << 30;

/// The samples as height × width × channels, turned as a viewer shows them. A palette is looked up.
pub fn read(file: impl BufRead + Seek, format: ImageFormat) -> Result<Array> {
    let picture = decode(file, format, u32::MAX).context("cannot read the picture")?;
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

/// The layout and depth of each kind of picture.
const FORMATS: [(ColorType, Layout, u32); 8] = [
    (ColorType::L8, Layout::Grey, 8),
    (ColorType::La8, Layout::GreyAlpha, 8),
    (ColorType::Rgb8, Layout::Rgb, 8),
    (ColorType::Rgba8, Layout::Rgba, 8),
    (ColorType::L16, Layout::Grey, 16),
    (ColorType::La16, Layout::GreyAlpha, 16),
    (ColorType::Rgb16, Layout::Rgb, 16),
    (ColorType::Rgba16, Layout::Rgba, 16),
];

/// Turns samples of the host's byte order into little-endian ones, or back.
fn swap_if_big_endian(format: &Format, bytes: &mut [u8]) {
    if cfg!(target_endian = "big") {
        bytes.chunks_mut(format.sample_len()).for_each(<[u8]>::reverse);
    }
}

/// The picture as a frame, turned as a viewer shows it.
pub fn read_frame(file: impl BufRead + Seek, format: ImageFormat) -> Result<Frame> {
    let picture =
        decode(file, format, upsweep_codec::MAX_SIDE).context("cannot read the picture")?;
    let known = FORMATS.iter().find(|known| known.0 == picture.color());
    let &(_, layout, depth) =
        known.context("its samples are floats, and only integers can be encoded")?;
    let mut format = Format::new(picture.width(), picture.height(), layout).with_depth(depth);
    format.colour.range = Range::Full;
    let mut bytes = picture.into_bytes();
    swap_if_big_endian(&format, &mut bytes);
    Ok(Frame::new(format, bytes)?)
}

/// The nearest format that a PNG can hold.
pub fn storable(mut format: Format) -> Format {
    format.colour.range = Range::Full;
    format
        .with_layout(FORMATS[format.layout.components() - 1].1)
        .with_depth(format.depth.next_multiple_of(8))
}

/// The file of a frame of a [`storable`] format.
pub fn to_png(frame: &Frame) -> Result<Vec<u8>> {
    let (format, mut samples, mut file) = (frame.format(), frame.bytes().to_vec(), Vec::new());
    let known = FORMATS.iter().find(|known| (known.1, known.2) == (format.layout, format.depth));
    swap_if_big_endian(&format, &mut samples);
    let colour = known.context("a PNG cannot hold its samples")?.0;
    PngEncoder::new(&mut file).write_image(&samples, format.width, format.height, colour.into())?;
    Ok(file)
}

/// The decoder fills in what a JPEG lacks with grey, and does not say so.
fn jpeg_has_its_end(file: &[u8]) -> bool {
    const START_OF_SCAN: u8 = 0xda;
    const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];
    // The segments before the scan may hold a thumbnail, with an end of its own.
    let mut rest = &file[2..];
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
    most_side: u32,
) -> Result<DynamicImage> {
    if format == ImageFormat::Jpeg {
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        ensure!(jpeg_has_its_end(&bytes), "the file is truncated");
        file.rewind()?;
    }
    let mut limits = Limits::default();
    limits.max_alloc = Some(MAX_BYTES);
    let mut reader = ImageReader::with_format(file, format);
    reader.limits(limits);
    let mut decoder = reader.into_decoder()?;
    let (width, height) = decoder.dimensions();
    ensure!(
        width.max(height) <= most_side,
        "it is {width}x{height}, above the limit of {most_side} a side"
    );
    if decoder.total_bytes() > MAX_BYTES {
        bail!("it has {} bytes of samples, above the limit of {MAX_BYTES}", decoder.total_bytes());
    }
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}
