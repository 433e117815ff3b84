use std::io::{BufRead, Seek};

use anyhow::{Context, Result, bail, ensure};
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits};

use crate::array::{Array, Data};

/// The most bytes that a picture may decode to.
const MAX_BYTES: u64 = 4 << 30;

/// The samples as height × width × channels, turned as a viewer shows them. A palette is looked up.
pub fn read(file: impl BufRead + Seek, format: ImageFormat) -> Result<Array> {
    let picture = decode(file, format).context("cannot read the picture")?;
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

fn decode(mut file: impl BufRead + Seek, format: ImageFormat) -> Result<DynamicImage> {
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
    if decoder.total_bytes() > MAX_BYTES {
        bail!("it has {} bytes of samples, above the limit of {MAX_BYTES}", decoder.total_bytes());
    }
    let orientation = decoder.orientation()?;
    let mut picture = DynamicImage::from_decoder(decoder)?;
    picture.apply_orientation(orientation);
    Ok(picture)
}
