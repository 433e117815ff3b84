//! Netpbm's formats. `image` reads the header. It would stretch the samples to 8 or 16 bits, so they are read here.

use std::io::{BufRead, Write};

use anyhow::{Context, Result, ensure};
use image::codecs::pnm::{PnmDecoder, SampleEncoding};
use image::{DynamicImage, ExtendedColorType, ImageDecoder};
use upsweep_image::{Format, Frame};

use super::limit::Limit;
use super::pages::{Page, Source};
use super::{Seekable, picture, read_elements};
use crate::array::{Array, Data, Dtype};

pub fn open(file: Box<dyn Seekable>, limit: Limit) -> Box<dyn Source> {
    Box::new(Pictures { file, limit })
}

/// A file may hold several pictures, one after another, each with its own header.
struct Pictures {
    file: Box<dyn Seekable>,
    limit: Limit,
}

impl Source for Pictures {
    fn has_next(&mut self) -> Result<bool> {
        while self.file.fill_buf()?.first().is_some_and(u8::is_ascii_whitespace) {
            self.file.consume(1);
        }
        Ok(self.file.fill_buf()?.starts_with(b"P"))
    }

    fn next(&mut self) -> Result<Page> {
        let decoder = PnmDecoder::new(&mut self.file)?;
        let shape = picture::checked_shape(&decoder, self.limit)?;
        if matches!(decoder.original_color_type(), ExtendedColorType::L1 | ExtendedColorType::La1) {
            return picture::page_of(DynamicImage::from_decoder(decoder)?);
        }
        let (header, len) = (decoder.into_inner().1, shape.iter().product());
        let white = u16::try_from(header.maximal_sample())?;
        let dtype = if white > u8::MAX.into() { Dtype::U16 } else { Dtype::U8 };
        let data = match header.subtype().sample_encoding() {
            SampleEncoding::Binary => read_elements(&mut self.file, dtype, len as u64, true)?,
            SampleEncoding::Ascii if dtype == Dtype::U8 => read_decimal::<u8>(&mut self.file, len)?,
            SampleEncoding::Ascii => read_decimal::<u16>(&mut self.file, len)?,
        };
        let alpha = picture::alpha_of(&shape);
        Ok(Page { array: Array { data, shape }, white: Some(white), alpha })
    }
}

fn read_decimal<T: std::str::FromStr>(file: &mut impl BufRead, len: usize) -> Result<Data>
where
    Vec<T>: Into<Data>,
{
    let (mut samples, mut line) = (Vec::new(), String::new());
    samples.try_reserve_exact(len)?;
    while samples.len() < len {
        line.clear();
        ensure!(file.read_line(&mut line)? > 0, "the file is truncated");
        let words = line.split('#').take(1).flat_map(str::split_ascii_whitespace);
        for word in words.take(len - samples.len()) {
            samples.push(word.parse().ok().with_context(|| format!("{word:.20} is not a sample"))?);
        }
    }
    Ok(samples.into())
}

/// Writes a frame of grey or RGB with the maximum that its depth has. Only PAM holds alpha.
pub fn write(frame: &Frame, is_pam: bool, file: &mut impl Write) -> std::io::Result<()> {
    let Format { width, height, layout, depth, .. } = frame.format();
    let (white, channels) = (u16::MAX >> (16 - depth), layout.components());
    let header = if is_pam {
        let kind = ["GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"][channels - 1];
        format!(
            "P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {channels}\nMAXVAL {white}\nTUPLTYPE {kind}\nENDHDR\n"
        )
    } else {
        format!("P{}\n{width} {height}\n{white}\n", if channels == 1 { 5 } else { 6 })
    };
    file.write_all(header.as_bytes())?;
    for part in frame.bytes().chunks(1 << 16) {
        let mut big_endian = part.to_vec();
        big_endian.chunks_mut(frame.format().sample_len()).for_each(<[u8]>::reverse);
        file.write_all(&big_endian)?;
    }
    Ok(())
}
