//! Frames into a picture, an array, a Y4M clip or raw YUV, one at a time.

use std::io::Write;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use image::ImageFormat;
use upsweep_image::{Format, Frame, Ratio};

use super::{npy, picture, y4m};

/// A way to store frames.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Y4m,
    Raw,
    Picture(ImageFormat),
    Array,
}

impl Kind {
    /// By its extension, if it has one.
    pub fn of(path: &Path) -> Result<Option<Self>> {
        let Some(extension) = path.extension() else { return Ok(None) };
        let picture = ImageFormat::from_extension(extension).filter(ImageFormat::writing_enabled);
        Ok(Some(match (&*extension.to_string_lossy().to_lowercase(), picture) {
            ("y4m", _) => Self::Y4m,
            ("yuv" | "raw" | "nv12" | "i420", _) => Self::Raw,
            ("npy", _) => Self::Array,
            (_, Some(format)) => Self::Picture(format),
            _ => bail!(
                "{}: the name must end in .y4m, .png or another picture's, .yuv or .npy",
                path.display()
            ),
        }))
    }

    /// The nearest format that it can hold.
    fn storable(self, format: Format) -> Format {
        match self {
            Self::Y4m => y4m::storable(format),
            Self::Picture(ImageFormat::Png | ImageFormat::Tiff | ImageFormat::Pnm)
            | Self::Array => picture::storable(format),
            Self::Picture(_) => picture::storable(format.with_depth(8)),
            Self::Raw => format,
        }
    }
}

pub struct FrameWriter<'a> {
    writer: &'a mut dyn Write,
    kind: Kind,
    rate: Ratio,
    /// Of the frames so far.
    pub count: u64,
    has_lost_alpha: bool,
    /// The depth of frames that the output has cut to 8 bits.
    lost_depth: Option<u32>,
}

impl<'a> FrameWriter<'a> {
    pub fn new(writer: &'a mut dyn Write, kind: Kind, rate: Ratio) -> Self {
        Self { writer, kind, rate, count: 0, has_lost_alpha: false, lost_depth: None }
    }

    pub fn is_full(&self) -> bool {
        self.count > 0 && matches!(self.kind, Kind::Picture(_) | Kind::Array)
    }

    pub fn write(&mut self, frame: &Frame) -> Result<()> {
        ensure!(!self.is_full(), "it has more than one frame: write .y4m or .yuv");
        let stored = self.kind.storable(frame.format());
        let converted = (stored != frame.format()).then(|| frame.convert(stored)).transpose()?;
        let (shown, mut file) = (converted.as_ref().unwrap_or(frame), Vec::new());
        match self.kind {
            Kind::Y4m if self.count == 0 => {
                writeln!(file, "{}{}", y4m::header(&stored, self.rate), y4m::FRAME)?
            }
            Kind::Y4m => writeln!(file, "{}", y4m::FRAME)?,
            Kind::Raw => {}
            Kind::Picture(format) => file = picture::to_file(shown, format)?,
            Kind::Array => npy::write(&picture::to_array(shown), &mut file)?,
        }
        let samples = if matches!(self.kind, Kind::Y4m | Kind::Raw) { shown.bytes() } else { &[] };
        let written = [&file, samples].iter().try_for_each(|bytes| self.writer.write_all(bytes));
        written.and_then(|()| self.writer.flush()).map_err(upsweep::parts::writing)?;
        let keeps_alpha =
            stored.layout.has_alpha() && self.kind != Kind::Picture(ImageFormat::Jpeg);
        (self.count, self.has_lost_alpha) =
            (self.count + 1, frame.format().layout.has_alpha() && !keeps_alpha);
        self.lost_depth = Some(frame.format().depth).filter(|&depth| depth > stored.depth);
        Ok(())
    }

    pub fn warning(&self) -> Option<String> {
        let alpha = self.has_lost_alpha.then(|| "its alpha, which is left out".to_owned());
        let depth = self.lost_depth.map(|depth| format!("its {depth} bits, which are cut to 8"));
        let losses: Vec<_> = alpha.into_iter().chain(depth).collect();
        (!losses.is_empty()).then(|| format!("the output cannot hold {}", losses.join(", or ")))
    }
}
