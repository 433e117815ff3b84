//! Frames from a picture, an array, a Y4M clip or raw YUV, one at a time.

use std::io::{BufRead, BufReader, Chain, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use image::ImageFormat;
use upsweep_codec::{Format, Frame, Ratio, Stream};

use super::frames_out::Kind;
use super::limit::Limit;
use super::{Otherwise, decode, npy, picture, seekable, y4m};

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

pub struct Frames {
    pub format: Format,
    pub rate: Ratio,
    pub kind: Kind,
    /// Of the frames so far.
    pub count: u64,
    /// Whether the input ended within a frame.
    is_cut_short: bool,
    /// The flag that gives the size of raw frames.
    size_flag: &'static str,
    source: Source,
}

enum Source {
    Picture(Option<Frame>),
    Y4m(BufReader<Sniffed>),
    Raw(Sniffed),
}

impl Frames {
    /// Goes by what the input holds, unless it is said to be `raw`. `reader` gives what is at `path`.
    pub fn open(
        path: &Path,
        reader: Reader,
        raw: Option<Format>,
        size_flag: &'static str,
    ) -> Result<Self> {
        let (start, reader) = sniff(reader)?;
        ensure!(!start.is_empty(), "the file is empty");
        let is_array = start.starts_with(npy::MAGIC);
        let (kind, format, rate, source) = match raw {
            _ if start.starts_with(y4m::MAGIC.as_bytes()) => {
                ensure!(raw.is_none(), "this is a Y4M clip, not raw YUV: leave {size_flag} out");
                let mut reader = BufReader::new(reader);
                let line = read_line(&mut reader)?;
                ensure!(line.ends_with('\n'), "the file is truncated within its Y4M header");
                let (format, rate) = y4m::parse(&line).context("cannot read the Y4M header")?;
                (Kind::Y4m, format, rate, Source::Y4m(reader))
            }
            Some(format) => (Kind::Raw, format, Ratio::default(), Source::Raw(reader)),
            _ if is_array || image::guess_format(&start).is_ok() => {
                let samples =
                    decode(seekable(path, reader)?, Otherwise::PictureOnly, Limit::Frame)?;
                let frame = picture::to_frame(samples)?;
                let kind = if is_array { Kind::Array } else { Kind::Picture(ImageFormat::Png) };
                (kind, frame.format(), Ratio::default(), Source::Picture(Some(frame)))
            }
            _ if Stream::starts(&start) => bail!("it is encoded already: use `upsweep decode`"),
            _ => bail!("neither a picture nor a Y4M clip: give {size_flag} to read it as raw YUV"),
        };
        format.check()?;
        Ok(Self { format, rate, kind, count: 0, is_cut_short: false, size_flag, source })
    }

    /// Checks how the input ended, and gives what there is to warn of.
    pub fn finish(&self) -> Result<Option<String>> {
        let Self { count, is_cut_short, size_flag, .. } = *self;
        // Nothing in raw YUV tells a frame that is cut short from a size that is wrong.
        ensure!(
            !(self.kind == Kind::Raw && is_cut_short),
            "it is not a whole number of frames of {} bytes: are {size_flag}, --layout and --depth right?",
            self.format.frame_len()
        );
        ensure!(
            count > 0,
            "it has no complete frame{}",
            if is_cut_short { ": the file is truncated" } else { "" }
        );
        Ok(is_cut_short
            .then(|| format!("its last frame is cut short; the {count} before it are kept")))
    }

    pub fn next(&mut self) -> Result<Option<Frame>> {
        let frame = self.read().with_context(|| format!("frame {}", self.count))?;
        self.count += u64::from(frame.is_some());
        Ok(frame)
    }

    fn read(&mut self) -> Result<Option<Frame>> {
        let (reader, has_begun): (&mut dyn Read, _) = match &mut self.source {
            Source::Picture(frame) => return Ok(frame.take()),
            Source::Raw(reader) => (reader, false),
            Source::Y4m(reader) => {
                let line = read_line(reader)?;
                let is_mark = line.starts_with(y4m::FRAME) || y4m::FRAME.starts_with(&line);
                ensure!(
                    is_mark,
                    "it does not start with {}: is the header's size or sampling wrong?",
                    y4m::FRAME
                );
                (reader, !line.is_empty())
            }
        };
        // Memory grows with what comes, not with what a header claims.
        let (len, mut bytes) = (self.format.frame_len(), Vec::new());
        bytes.reserve(len.min(64 << 20));
        if reader.take(len as u64).read_to_end(&mut bytes)? < len {
            self.is_cut_short |= has_begun || !bytes.is_empty();
            return Ok(None);
        }
        Ok(Some(Frame::new(self.format, bytes)?))
    }
}

fn read_line(reader: &mut impl BufRead) -> Result<String> {
    let mut line = Vec::new();
    let len = reader.take(LONGEST_LINE).read_until(b'\n', &mut line)?;
    ensure!((len as u64) < LONGEST_LINE, "a line of Y4M is longer than {LONGEST_LINE} bytes");
    Ok(String::from_utf8_lossy(&line).into_owned())
}
