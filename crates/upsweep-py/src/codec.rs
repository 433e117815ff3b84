//! Arrays to and from the files of the codec.

use std::io::{self, Cursor, Write};

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use upsweep::runtime::memory::{collect, reserve};
use upsweep::{Error, Result};
use upsweep_codec::{
    ClipReader, ClipWriter, Concealment, Decoder, Encoder, Frame, Preset, Range, Rate, Stream, Tune,
};

use crate::device::{Device, choice, exception, run};
use crate::numbers::{Array, Object};
use crate::pictures::{LAYOUTS, frame_array, on_frame};

/// A file in memory that fails to grow where a plain vector would abort.
#[derive(Default)]
struct File(Vec<u8>);

impl Write for File {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        reserve(&mut self.0, bytes.len()).map_err(|_| io::ErrorKind::OutOfMemory)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[pyclass(module = "upsweep._native")]
pub struct ClipEncoder {
    device: upsweep::Device,
    preset: Preset,
    /// Version 1 has none.
    tune: Option<Tune>,
    refresh: u32,
    quality: Option<u32>,
    lossless: bool,
    bpp: Option<f64>,
    /// The first frame gives the format.
    started: Option<(Encoder, ClipWriter<File>)>,
}

impl ClipEncoder {
    fn add(&mut self, frame: &Frame<&[u8]>) -> Result<()> {
        let (format, mut overhead) = (frame.format(), ClipWriter::FRAME_OVERHEAD);
        let (encoder, clip) = match &mut self.started {
            Some(started) => started,
            empty => {
                let stream = Stream::new(format, self.preset)?;
                let stream = self
                    .tune
                    .map_or(stream, |tune| stream.with_tune(tune))
                    .with_refresh(self.refresh)?;
                overhead += ClipWriter::FILE_OVERHEAD;
                empty.insert((
                    Encoder::new(&self.device, &stream),
                    ClipWriter::new(File::default(), &stream)?,
                ))
            }
        };
        let pixels = f64::from(format.width) * f64::from(format.height);
        let cap = self.bpp.map(|bpp| ((bpp * pixels / 8.0) as usize).saturating_sub(overhead));
        let rate = match (self.quality, cap) {
            _ if self.lossless => Rate::Lossless,
            (Some(quality), Some(max_bytes)) => Rate::Capped { quality, max_bytes },
            (None, Some(max_bytes)) => Rate::MaxBytes(max_bytes),
            (quality, None) => quality.map(Rate::Quality).unwrap_or_default(),
        };
        clip.write(&encoder.encode(frame, rate)?)
    }
}

#[pymethods]
impl ClipEncoder {
    #[new]
    fn new(
        device: &Device,
        quality: Option<u32>,
        bpp: Option<f64>,
        lossless: bool,
        preset: &str,
        tune: Option<&str>,
        refresh: u32,
    ) -> PyResult<Self> {
        let tunes = [("visual", Tune::Visual), ("psnr", Tune::Psnr)];
        Ok(Self {
            device: device.inner.clone(),
            preset: choice("preset", preset, &[("fast", Preset::Fast), ("best", Preset::Best)])?,
            tune: tune.map(|tune| choice("tune", tune, &tunes)).transpose()?,
            refresh,
            quality,
            lossless,
            bpp,
            started: None,
        })
    }

    fn write(&mut self, frame: Array, depth: u32) -> PyResult<()> {
        on_frame(&frame, depth, |frame| self.add(frame))
    }

    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let started = self.started.take().ok_or_else(|| Error::invalid("frames", "there are none"));
        let File(file) = started.and_then(|(_, clip)| clip.finish()).map_err(exception)?;
        PyBytes::new_with(py, file.len(), |bytes| {
            bytes.copy_from_slice(&file);
            Ok(())
        })
    }
}

#[pyclass(module = "upsweep._native")]
pub struct ClipDecoder {
    clip: ClipReader<Cursor<PyBackedBytes>>,
    decoder: Decoder,
    /// What conceals a lost area of the next frame.
    last: Option<Frame>,
    /// Areas that a low cap has not yet reached are in doubt too, but that is no damage.
    has_lost: bool,
}

impl ClipDecoder {
    fn next(&mut self) -> Result<Option<(Frame, bool)>> {
        let Some(stored) = self.clip.read()? else { return Ok(None) };
        let concealment =
            if self.last.is_some() { Concealment::Keep } else { Concealment::Interpolate };
        let format = self.clip.stream().format_to_show();
        let frame = match &mut self.last {
            Some(frame) => frame,
            empty => {
                self.clip.stream().check_enough_of(&stored.coded)?;
                empty.insert(Frame::zeroed(format)?)
            }
        };
        self.has_lost |= !self.decoder.decode_into(&stored.coded, frame, concealment)?.is_empty();
        let mut shown = format.with_layout(LAYOUTS[format.layout.components() - 1]);
        shown.colour.range = Range::Full;
        Ok(Some((
            if shown == format {
                Frame::new(format, collect(frame.bytes().iter().copied())?)?
            } else {
                frame.convert(shown)?
            },
            !self.has_lost || self.decoder.in_doubt().is_empty(),
        )))
    }
}

#[pymethods]
impl ClipDecoder {
    #[new]
    fn new(device: &Device, file: PyBackedBytes) -> PyResult<Self> {
        let clip = ClipReader::new(Cursor::new(file)).map_err(exception)?;
        Ok(Self {
            decoder: Decoder::new(&device.inner, clip.stream()),
            clip,
            last: None,
            has_lost: false,
        })
    }

    /// The next frame, and whether it was intact.
    fn read<'py>(&mut self, py: Python<'py>) -> PyResult<Option<(Object<'py>, bool)>> {
        run(py, || self.next())?
            .map(|(frame, is_intact)| Ok((frame_array(py, frame)?, is_intact)))
            .transpose()
    }

    fn is_complete(&self) -> bool {
        self.clip.is_complete()
    }
}
