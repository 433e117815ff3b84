//! Frames into a picture, a TIFF stack, an array, a Y4M clip or raw YUV, one at a time.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use image::ImageFormat;
use upsweep_image::{Format, Frame, Layout, Range, Ratio, Size};

use super::frame_pages::{Keep, LAYOUTS, to_array};
use super::output::Outputs;
use super::pages::Alpha;
use super::yuv::{ColourFlags, RawLayout};
use super::{names, npy, picture, pnm, tiff, y4m};
use crate::array::Dtype;

/// A way to store frames.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Y4m,
    /// Without a layout, frames keep their own.
    Raw(Option<RawLayout>),
    Picture(ImageFormat),
    /// PGM or PPM; without a layout, whichever suits the frame.
    Pnm(Option<Layout>),
    Pam,
    Tiff,
    Array,
}

impl Kind {
    /// By its extension, if it has one.
    pub fn of(path: &Path) -> Result<Option<Self>> {
        let extension = names::extension(path);
        let picture = ImageFormat::from_extension(&extension)
            .filter(|&format| format.writing_enabled() && format != ImageFormat::Pnm);
        Ok(Some(match (extension.as_str(), picture) {
            ("", _) => return Ok(None),
            ("y4m", _) => Self::Y4m,
            ("yuv" | "raw", _) => Self::Raw(None),
            ("i420", _) => Self::Raw(Some(RawLayout::I420)),
            ("nv12", _) => Self::Raw(Some(RawLayout::Nv12)),
            ("p010", _) => Self::Raw(Some(RawLayout::P010)),
            ("pgm", _) => Self::Pnm(Some(Layout::Grey)),
            ("ppm", _) => Self::Pnm(Some(Layout::Rgb)),
            ("pnm", _) => Self::Pnm(None),
            ("pam", _) => Self::Pam,
            ("tif" | "tiff", _) => Self::Tiff,
            ("npy", _) => Self::Array,
            (_, Some(format)) => Self::Picture(format),
            _ => bail!(
                "{}: the name must end in .y4m, .png, .jpg, .tif, .webp, .bmp, .gif, .pgm, .ppm, .pam, .yuv or .npy",
                path.display()
            ),
        }))
    }

    /// For a drawing, which is a PNG unless its name says otherwise.
    pub fn of_drawing(path: &Path, choices: &str) -> Result<Self> {
        match Self::of(path) {
            Ok(Some(kind @ (Self::Picture(_) | Self::Pnm(_) | Self::Pam | Self::Tiff))) => Ok(kind),
            _ => names::check(path, "png", names::ANY, choices)
                .map(|()| Self::Picture(ImageFormat::Png)),
        }
    }

    /// What it is for.
    pub fn keeps(self) -> Keep {
        match self {
            Self::Y4m | Self::Raw(_) | Self::Picture(_) => Keep::Appearance,
            _ => Keep::Samples,
        }
    }

    /// The nearest format that it can hold. `colour` says how grey or RGB is to become YUV.
    fn storable(self, own: Format, colour: ColourFlags) -> Format {
        let mut shown = own.with_layout(LAYOUTS[own.layout.components() - 1]);
        shown.colour.range = Range::Full;
        // Samples that need no conversion are data, and keep their values wherever the format allows.
        let is_as_shown = !own.layout.is_yuv() && own.colour.range != Range::Limited;
        let whole_bytes = own.depth.next_multiple_of(8);
        let data = shown.with_depth(if is_as_shown { own.depth } else { whole_bytes });
        let yuv = |mut format: Format| {
            if own.layout.is_yuv() || !format.layout.is_yuv() {
                return format;
            }
            format.colour.range = Range::Limited;
            colour.tagged(format)
        };
        match self {
            Self::Y4m => yuv(y4m::storable(own)),
            Self::Raw(layout) => yuv(layout.map_or(own, |layout| layout.applied_to(own))),
            Self::Picture(ImageFormat::Png) => shown.with_depth(whole_bytes),
            Self::Picture(_) => shown.with_depth(8),
            Self::Pnm(Some(layout)) => data.with_layout(layout),
            Self::Pnm(None) if own.layout.components() < 3 => data.with_layout(Layout::Grey),
            Self::Pnm(None) => data.with_layout(Layout::Rgb),
            Self::Pam | Self::Tiff | Self::Array => data,
        }
    }
}

/// How to write an output.
#[derive(Clone, Copy)]
pub struct Settings {
    pub kind: Kind,
    pub rate: Ratio,
    pub colour: ColourFlags,
    pub alpha: Alpha,
    /// Whether an array gets a first axis for its frames.
    pub stacks: bool,
}

impl Settings {
    pub fn new(kind: Kind) -> Self {
        let (rate, colour, stacks) = Default::default();
        Self { kind, rate, colour, alpha: Alpha::Straight, stacks }
    }

    /// The room for a header that can be written only once the frames are counted.
    fn late_header_len(self) -> Option<usize> {
        match self.kind {
            Kind::Tiff => Some(tiff::write::HEADER_LEN),
            Kind::Array if self.stacks => Some(npy::PADDED_HEADER_LEN),
            _ => None,
        }
    }

    pub fn seeks(self) -> bool {
        self.late_header_len().is_some()
    }
}

pub struct FrameWriter<'a> {
    file: &'a mut File,
    settings: Settings,
    count: u64,
    /// The format of the frames as they come, and as they are stored.
    formats: Option<(Format, Format)>,
}

impl<'a> FrameWriter<'a> {
    pub fn new(file: &'a mut File, settings: Settings) -> Self {
        Self { file, settings, count: 0, formats: None }
    }

    pub fn is_full(&self) -> bool {
        let is_clip = matches!(self.settings.kind, Kind::Y4m | Kind::Raw(_));
        self.count > 0 && !is_clip && !self.settings.seeks()
    }

    pub fn write(&mut self, frame: &Frame) -> Result<()> {
        ensure!(
            !self.is_full(),
            "it has more than one frame: write .y4m, .yuv or .tif, or .npy with --pages all"
        );
        let stored = self.settings.kind.storable(frame.format(), self.settings.colour);
        let converted = (stored != frame.format()).then(|| frame.convert(stored)).transpose()?;
        self.write_stored(converted.as_ref().unwrap_or(frame)).map_err(as_failure_to_write)?;
        (self.count, self.formats) = (self.count + 1, Some((frame.format(), stored)));
        Ok(())
    }

    fn write_stored(&mut self, frame: &Frame) -> Result<()> {
        let (Settings { kind, rate, .. }, file) = (self.settings, &mut *self.file);
        if self.count == 0 {
            file.write_all(&vec![0; self.settings.late_header_len().unwrap_or(0)])?;
        }
        match kind {
            Kind::Y4m => {
                let header = (self.count == 0).then(|| y4m::header(&frame.format(), rate));
                file.write_all((header.unwrap_or_default() + y4m::FRAME + "\n").as_bytes())?;
                file.write_all(frame.bytes())?;
            }
            Kind::Raw(Some(layout @ RawLayout::P010)) => {
                let padding = layout.padding(frame.format());
                for part in frame.bytes().as_chunks().0.chunks(1 << 16) {
                    let shifted = part
                        .iter()
                        .map(|&pair| (u16::from_le_bytes(pair) << padding).to_le_bytes());
                    file.write_all(shifted.collect::<Vec<_>>().as_flattened())?;
                }
            }
            Kind::Raw(_) => file.write_all(frame.bytes())?,
            Kind::Picture(format) => file.write_all(&picture::to_file(frame, format)?)?,
            Kind::Pnm(_) | Kind::Pam => pnm::write(frame, kind == Kind::Pam, file)?,
            Kind::Array if !self.settings.stacks => npy::write(&to_array(frame)?, file)?,
            Kind::Array | Kind::Tiff => to_array(frame)?.data.write(file)?,
        }
        Ok(())
    }

    /// Completes the file, and says what it could not hold.
    pub fn finish(self) -> Result<Option<String>> {
        let (own, stored) = self.formats.context("it has no frame")?;
        let Settings { kind, alpha, stacks, .. } = self.settings;
        let [width, height] = [stored.width, stored.height].map(|side| side as usize);
        let size = Size::new(width, height, stored.layout.components());
        let dtype = if stored.depth > 8 { Dtype::U16 } else { Dtype::U8 };
        let finished = match kind {
            Kind::Tiff => tiff::write::finish(self.file, self.count, size, dtype, alpha),
            Kind::Array if stacks => {
                let shape = [self.count as usize, height, width, size.channels];
                let header =
                    npy::padded_header(dtype, &shape[..3 + usize::from(size.channels > 1)])?;
                self.file.rewind().and_then(|()| self.file.write_all(&header)).map_err(Into::into)
            }
            _ => Ok(()),
        };
        finished.map_err(as_failure_to_write)?;

        let keeps_alpha = stored.layout.has_alpha() && kind != Kind::Picture(ImageFormat::Jpeg);
        let losses = [
            (own.layout.has_alpha() && !keeps_alpha, "its alpha, which is left out".to_owned()),
            (
                own.layout.components() > 2 && size.channels < 3,
                "its colour, which becomes grey".to_owned(),
            ),
            (own.depth > stored.depth, format!("its {} bits, which are cut to 8", own.depth)),
        ];
        let losses: Vec<_> =
            losses.into_iter().filter_map(|(is_lost, it)| is_lost.then_some(it)).collect();
        Ok((!losses.is_empty()).then(|| format!("the output cannot hold {}", losses.join(", or "))))
    }
}

/// Marks an I/O error as the output's, so that the message names that file and not the input.
fn as_failure_to_write(error: anyhow::Error) -> anyhow::Error {
    match error.downcast::<io::Error>() {
        Ok(error) => upsweep::Error::writing(error).into(),
        Err(other) => other,
    }
}

/// Writes one frame as a whole file.
pub fn write_drawing(frame: &Frame, kind: Kind, path: &Path, outputs: &mut Outputs) -> Result<()> {
    let settings = Settings::new(kind);
    outputs.seeking(settings.seeks()).write(path, |file| {
        let mut writer = FrameWriter::new(file, settings);
        writer.write(frame)?;
        writer.finish().map(drop)
    })
}
