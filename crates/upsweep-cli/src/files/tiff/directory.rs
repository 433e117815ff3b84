//! A decoder for one page of a TIFF.

use std::io::{self, Read, Seek, SeekFrom};
use std::sync::Arc;

use anyhow::Result;
use image::{ImageDecoder, ImageFormat, ImageReader};
use oxiarc_tiff::{Codec, CodecContext, CodecRegistry, Decoder, Header, Limits};

use crate::files::Seekable;
use crate::files::limit::MAX_PICTURE_BYTES;

pub type PageDecoder<'a> = Decoder<WithHeader<'a>>;

/// A decoder for the page whose directory `header` names.
///
/// The library's own walk from page to page takes time quadratic in their number, and a microscope's
/// stack can have 100,000. So each page gets a decoder of its own, which takes it for the first.
pub fn decoder(file: &mut dyn Seekable, header: Header) -> Result<PageDecoder<'_>> {
    let len = file.seek(SeekFrom::End(0))?;
    let [len, most] = [len, MAX_PICTURE_BYTES].map(|it| it.try_into().unwrap_or(usize::MAX));
    let limits = Limits::default()
        // Tiles are counted whole, with what they hold beyond the picture's edges.
        .with_max_image_bytes(most.saturating_mul(2))
        .with_decoding_buffer_size(most)
        .with_intermediate_buffer_size(most)
        .with_ifd_value_size(len)
        .with_max_dimension(u32::MAX);
    let mut codecs = CodecRegistry::new();
    codecs.register(Arc::new(WholePictures(34933, ImageFormat::Png)));
    codecs.register(Arc::new(WholePictures(50001, ImageFormat::WebP)));
    Ok(Decoder::new(WithHeader { file, header })?.with_limits(limits).with_codecs(codecs))
}

/// A file that reads as if it began with another header.
pub struct WithHeader<'a> {
    file: &'a mut dyn Seekable,
    header: Header,
}

impl Read for WithHeader<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let (start, len) = (self.file.stream_position()?, self.file.read(bytes)?);
        let (header, header_len) = self.header.to_bytes();
        let covered = header[..header_len].iter().skip(start.try_into().unwrap_or(usize::MAX));
        bytes[..len].iter_mut().zip(covered).for_each(|(byte, own)| *byte = *own);
        Ok(len)
    }
}

impl Seek for WithHeader<'_> {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        self.file.seek(place)
    }
}

/// The compression with this code, in which each strip or tile is a file of another format.
#[derive(Debug)]
struct WholePictures(u16, ImageFormat);

impl Codec for WholePictures {
    fn method(&self) -> u16 {
        self.0
    }

    fn decode_into(
        &self,
        file: &[u8],
        samples: &mut [u8],
        chunk: &CodecContext,
    ) -> oxiarc_tiff::Result<usize> {
        let mut decode = || {
            let decoder =
                ImageReader::with_format(crate::files::erased(io::Cursor::new(file)), self.1)
                    .into_decoder()?;
            let (width, height) = decoder.dimensions();
            anyhow::ensure!(
                width as usize == chunk.width && height as usize <= chunk.height,
                "a tile has the wrong size"
            );
            let picture = image::DynamicImage::from_decoder(decoder)?;
            // WebP leaves out an alpha that is opaque.
            let bytes = match (chunk.bits_per_sample.first(), chunk.samples_per_pixel) {
                (Some(8), 1) => picture.into_luma8().into_raw(),
                (Some(8), 2) => picture.into_luma_alpha8().into_raw(),
                (Some(8), 3) => picture.into_rgb8().into_raw(),
                (Some(8), 4) => picture.into_rgba8().into_raw(),
                _ => anyhow::bail!("{:?} tiles are supported with 1 to 4 bands of 8 bits", self.1),
            };
            Ok(bytes.as_slice().read(samples)?)
        };
        Ok(decode().map_err(io::Error::other)?)
    }
}
