//! Frames from a picture, a Y4M clip or raw YUV, one at a time.

use std::io::{BufRead, BufReader, Chain, Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use upsweep_codec::{Format, Frame, Ratio, Stream};

use super::{picture, y4m};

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
    /// Whether the input ended within a frame.
    pub is_cut_short: bool,
    source: Source,
}

enum Source {
    Picture(Option<Frame>),
    Y4m(BufReader<Sniffed>),
    Raw(Sniffed),
}

impl Frames {
    /// Goes by what the input holds, unless it is said to be `raw`.
    pub fn open(reader: Reader, raw: Option<Format>) -> Result<Self> {
        let (start, mut reader) = sniff(reader)?;
        ensure!(!start.is_empty(), "the file is empty");
        let (format, rate, source) = match (raw, image::guess_format(&start)) {
            _ if start.starts_with(y4m::MAGIC.as_bytes()) => {
                ensure!(raw.is_none(), "this is a Y4M clip, not raw YUV: leave --size out");
                let mut reader = BufReader::new(reader);
                let line = read_line(&mut reader)?;
                ensure!(line.ends_with('\n'), "the file is truncated within its Y4M header");
                let (format, rate) = y4m::parse(&line).context("cannot read the Y4M header")?;
                (format, rate, Source::Y4m(reader))
            }
            (Some(format), _) => (format, Ratio::default(), Source::Raw(reader)),
            (None, Ok(kind)) => {
                let mut file = Vec::new();
                reader.read_to_end(&mut file)?;
                let frame = picture::read_frame(Cursor::new(file), kind)?;
                (frame.format(), Ratio::default(), Source::Picture(Some(frame)))
            }
            _ if Stream::starts(&start) => bail!("it is encoded already: use `upsweep decode`"),
            _ => bail!("neither a picture nor a Y4M clip: give --size to read it as raw YUV"),
        };
        format.check()?;
        Ok(Self { format, rate, is_cut_short: false, source })
    }

    pub fn is_raw(&self) -> bool {
        matches!(self.source, Source::Raw(_))
    }

    pub fn next(&mut self) -> Result<Option<Frame>> {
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
