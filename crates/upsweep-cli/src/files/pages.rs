//! The pages of a TIFF file, with the float and signed samples that microscopes write.

use std::io::{Read, Seek};

use anyhow::{Context, Result, bail, ensure};
use tiff::ColorType;
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::Tag;

use super::limit::{Limit, MAX_PICTURE_BYTES};
use crate::array::{Array, Data};

pub struct Pages<R: Read + Seek> {
    decoder: Decoder<R>,
    limit: Limit,
    has_begun: bool,
}

impl<R: Read + Seek> Pages<R> {
    pub fn open(file: R, limit: Limit) -> Result<Self> {
        let mut limits = Limits::default();
        (limits.decoding_buffer_size, limits.intermediate_buffer_size) =
            (MAX_PICTURE_BYTES as usize, MAX_PICTURE_BYTES as usize);
        Ok(Self {
            decoder: Decoder::new(file).context("cannot read the picture")?.with_limits(limits),
            limit,
            has_begun: false,
        })
    }

    pub fn has_more(&self) -> bool {
        self.decoder.more_images()
    }

    /// Whether the page is grey, with samples that the general reader does not know.
    pub fn is_scientific(&mut self) -> Result<bool> {
        const UNSIGNED: u16 = 1;
        let kind = self
            .decoder
            .find_tag_unsigned_vec(Tag::SampleFormat)?
            .and_then(|kinds| kinds.first().copied());
        Ok(
            matches!(self.decoder.colortype(), Ok(ColorType::Gray(bits)) if bits > 16 || kind.unwrap_or(UNSIGNED) != UNSIGNED),
        )
    }

    /// Thumbnails are passed over.
    pub fn next(&mut self) -> Result<Option<Array>> {
        const THUMBNAIL: u32 = 1;
        while self.has_begun {
            if !self.has_more() {
                return Ok(None);
            }
            self.decoder.next_image()?;
            if self.decoder.find_tag_unsigned::<u32>(Tag::NewSubfileType)?.unwrap_or(0) & THUMBNAIL
                == 0
            {
                break;
            }
        }
        self.has_begun = true;
        self.read().map(Some)
    }

    fn read(&mut self) -> Result<Array> {
        let colour = self.decoder.colortype()?;
        let channels = match colour {
            ColorType::Gray(8..) => 1,
            ColorType::GrayA(8..) => 2,
            ColorType::RGB(8..) => 3,
            ColorType::RGBA(8..) => 4,
            other => bail!("pages of type {other:?} are not supported: save them as grey or RGB"),
        };
        let (width, height) = self.decoder.dimensions()?;
        let shape = vec![height as usize, width as usize, channels];
        let pixel_bytes = channels as u64 * u64::from(colour.bit_depth().div_ceil(8));
        let pixels = u64::from(width) * u64::from(height);
        self.limit.check_picture(&shape, pixels.saturating_mul(pixel_bytes))?;
        let data: Data = match self.decoder.read_image()? {
            DecodingResult::U8(samples) => samples.into(),
            DecodingResult::U16(samples) => samples.into(),
            DecodingResult::U32(samples) => samples.into(),
            DecodingResult::U64(samples) => samples.into(),
            DecodingResult::I8(samples) => samples.into(),
            DecodingResult::I16(samples) => samples.into(),
            DecodingResult::I32(samples) => samples.into(),
            DecodingResult::I64(samples) => samples.into(),
            DecodingResult::F16(samples) => {
                samples.iter().map(|half| half.to_f32()).collect::<Vec<_>>().into()
            }
            DecodingResult::F32(samples) => samples.into(),
            DecodingResult::F64(samples) => samples.into(),
        };
        ensure!(
            data.len() == shape.iter().product::<usize>(),
            "pages with a plane for each colour are not supported"
        );
        Ok(Array { data, shape })
    }
}
