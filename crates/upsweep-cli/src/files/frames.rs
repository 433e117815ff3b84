//! Frames from the pages of a picture, an array, a Y4M clip or raw YUV, one at a time.

use std::io::{BufRead, BufReader, Chain, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use image::ImageFormat;
use upsweep_codec::{Format, Frame, Ratio, Stream};

use super::frame_pages::{Keep, to_frame};
use super::frames_out::Kind;
use super::limit::Limit;
use super::pages::{Alpha, Otherwise, Pages, Wanted};
use super::yuv::{ColourFlags, RawLayout};
use super::{npy, picture, seekable, y4m};

/// The most bytes of a line of Y4M.
const LONGEST_LINE: u64 = 4096;
/// Enough to tell what a file is.
const SNIFFED: u64 = 64;

pub type Reader = Box<dyn Read + Send>;
pub type Sniffed = Chain<Cursor<Vec<u8>>, Reader>;

/// A reader's first bytes, and a reader that still has them.
pub fn sniff(mut reader: Reader) -> Result<(Vec<u8>, Sniffed)> {
    let mut start = Vec::new();
    (&mut reader).take(SNIFFED).read_to_end(&mut start)?;
    Ok((start.clone(), Cursor::new(start).chain(reader)))
}

/// How to read an input.
#[derive(Clone, Copy)]
pub struct Settings {
    /// Without it, the input is read by what it holds.
    pub raw: Option<(RawLayout, Format)>,
    /// The flag that gives the size of raw frames.
    pub size_flag: &'static str,
    /// They describe YUV. An input of grey or RGB is left as it is.
    pub colour: ColourFlags,
    /// Of a clip, every frame is read unless one is asked for.
    pub wanted: Wanted,
    pub keep: Keep,
}

pub struct Frames {
    pub format: Format,
    pub rate: Ratio,
    pub kind: Kind,
    pub alpha: Alpha,
    /// Of the frames so far.
    pub count: u64,
    /// Whether the input ended within a frame.
    is_cut_short: bool,
    warnings: Vec<String>,
    settings: Settings,
    source: Source,
}

enum Source {
    /// With the first frame, which is read ahead for its format.
    Pages(Pages, Option<Frame>),
    Y4m(BufReader<Sniffed>),
    Raw(Sniffed, RawLayout),
}

impl Frames {
    /// `reader` gives what is at `path`.
    pub fn open(path: &Path, reader: Reader, settings: Settings) -> Result<Self> {
        let (start, reader) = sniff(reader)?;
        ensure!(!start.is_empty(), "the file is empty");
        let (Settings { raw, size_flag, .. }, mut warnings) = (settings, Vec::new());
        let (mut rate, mut alpha) = (Ratio::default(), Alpha::Straight);
        let (kind, mut format, source) = match raw {
            _ if start.starts_with(y4m::MAGIC.as_bytes()) => {
                ensure!(raw.is_none(), "this is a Y4M clip, not raw YUV: leave {size_flag} out");
                let mut reader = BufReader::new(reader);
                let line = read_line(&mut reader)?;
                ensure!(line.ends_with('\n'), "the file is truncated within its Y4M header");
                let format;
                (format, rate) = y4m::parse(&line).context("cannot read the Y4M header")?;
                (Kind::Y4m, format, Source::Y4m(reader))
            }
            Some((layout, format)) => {
                (Kind::Raw(Some(layout)), format, Source::Raw(reader, layout))
            }
            _ if start.starts_with(npy::MAGIC) || picture::format_of_file(&start).is_some() => {
                let (file, otherwise) = (seekable(path, reader)?, Otherwise::Text { hint: "" });
                let mut pages = Pages::new(path, file, otherwise, Limit::Frame, settings.wanted)?;
                let page = pages.first()?;
                let (white, keeps_samples) = (page.white, settings.keep == Keep::Samples);
                if keeps_samples || page.alpha != Alpha::Premultiplied {
                    alpha = page.alpha;
                }
                let frame = to_frame(page, settings.keep)?;
                let largest = u16::MAX >> (16 - frame.format().depth);
                if let Some(white) = white.filter(|&white| keeps_samples && white != largest) {
                    warnings.push(format!(
                        "its samples are kept, but white is {white} in it and {largest} in the output"
                    ));
                }
                let kind = match pages.format {
                    None => Kind::Array,
                    Some(_) if settings.wanted == Wanted::All => Kind::Tiff,
                    Some(_) => Kind::Picture(ImageFormat::Png),
                };
                (kind, frame.format(), Source::Pages(pages, Some(frame)))
            }
            _ if Stream::starts(&start) => bail!("it is encoded already: use `upsweep decode`"),
            _ => bail!("neither a picture nor a Y4M clip: give {size_flag} to read it as raw YUV"),
        };
        format.check()?;
        if !matches!(source, Source::Pages(..)) {
            format = settings.colour.tagged(format);
        }
        Ok(Self {
            format,
            rate,
            kind,
            alpha,
            count: 0,
            is_cut_short: false,
            warnings,
            settings,
            source,
        })
    }

    /// Checks how the input ended, and gives what there is to warn of.
    pub fn finish(&mut self) -> Result<Vec<String>> {
        let (Self { count, is_cut_short, .. }, size_flag) = (&*self, self.settings.size_flag);
        // Nothing in raw YUV tells a frame that is cut short from a size that is wrong.
        ensure!(
            !(matches!(self.kind, Kind::Raw(_)) && *is_cut_short),
            "it is not a whole number of frames of {} bytes: are {size_flag}, --layout and --depth right?",
            self.format.frame_len()
        );
        if let Wanted::One(number @ 1..) = self.settings.wanted {
            ensure!(*count > 0, "it has no frame {number}");
        }
        ensure!(
            *count > 0,
            "it has no complete frame{}",
            if *is_cut_short { ": the file is truncated" } else { "" }
        );
        let cut = is_cut_short
            .then(|| format!("its last frame is cut short; the {count} before it are kept"));
        Ok(self.warnings.drain(..).chain(cut).collect())
    }

    pub fn next(&mut self) -> Result<Option<Frame>> {
        let frame = match (&mut self.source, self.settings.wanted) {
            (Source::Pages(_, first @ Some(_)), _) => first.take(),
            (Source::Pages(pages, _), _) => {
                let frame = pages.next()?.map(|page| to_frame(page, self.settings.keep));
                let frame = frame.transpose().with_context(|| format!("page {}", self.count))?;
                if let Some(other) = frame.as_ref().filter(|it| it.format() != self.format) {
                    let [found, first] = [other.format(), self.format].map(|it| {
                        format!("{}x{} {:?} of {} bits", it.width, it.height, it.layout, it.depth)
                    });
                    bail!(
                        "page {} is {found}, and the first {first}: choose one with --pages N",
                        self.count
                    );
                }
                frame
            }
            (_, Wanted::One(_)) if self.count > 0 => None,
            (_, Wanted::One(number)) => {
                let mut frames = (0..).map_while(|number| self.read_yuv(number).transpose());
                frames.by_ref().take(number).try_for_each(|skipped| skipped.map(drop))?;
                frames.next().transpose()?
            }
            _ => self.read_yuv(self.count)?,
        };
        self.count += u64::from(frame.is_some());
        Ok(frame)
    }

    fn read_yuv(&mut self, number: u64) -> Result<Option<Frame>> {
        let frame = self
            .read_samples()
            .and_then(|bytes| Ok(bytes.map(|bytes| Frame::new(self.format, bytes)).transpose()?));
        frame.with_context(|| format!("frame {number}"))
    }

    fn read_samples(&mut self) -> Result<Option<Vec<u8>>> {
        let (reader, has_begun, padding): (&mut dyn Read, _, _) = match &mut self.source {
            Source::Pages(..) => return Ok(None),
            Source::Raw(reader, layout) => (reader, false, layout.padding(self.format)),
            Source::Y4m(reader) => {
                let line = read_line(reader)?;
                let is_mark = line.starts_with(y4m::FRAME) || y4m::FRAME.starts_with(&line);
                ensure!(
                    is_mark,
                    "it does not start with {}: is the header's size or sampling wrong?",
                    y4m::FRAME
                );
                (reader, !line.is_empty(), 0)
            }
        };
        // Memory grows with what comes, not with what a header claims.
        let (len, mut bytes) = (self.format.frame_len(), Vec::new());
        bytes.try_reserve(len.min(64 << 20))?;
        if reader.take(len as u64).read_to_end(&mut bytes)? < len {
            self.is_cut_short |= has_begun || !bytes.is_empty();
            return Ok(None);
        }
        if padding > 0 && shift_down(&mut bytes, padding) && self.warnings.is_empty() {
            self.warnings.push(format!(
                "the low {padding} bits of its samples are not 0, and are left out: --depth 16 keeps them"
            ));
        }
        Ok(Some(bytes))
    }
}

/// Moves samples from the top of their 16 bits to the bottom, and says whether any bit that was set fell off.
fn shift_down(bytes: &mut [u8], padding: u32) -> bool {
    let mut all_bits = 0;
    for pair in bytes.as_chunks_mut().0 {
        let sample = u16::from_le_bytes(*pair);
        (*pair, all_bits) = ((sample >> padding).to_le_bytes(), all_bits | sample);
    }
    all_bits.trailing_zeros() < padding
}

fn read_line(reader: &mut impl BufRead) -> Result<String> {
    let mut line = Vec::new();
    let len = reader.take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    ensure!((len as u64) < LONGEST_LINE, "a line of Y4M is longer than {LONGEST_LINE} bytes");
    Ok(String::from_utf8_lossy(&line).into_owned())
}
