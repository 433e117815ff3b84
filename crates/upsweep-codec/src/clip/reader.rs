use std::io::{BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom};

use upsweep::{Damage, Error, Result};

use super::{HEAD_LEN, Head};
use crate::Stream;

/// Reads coded frames from a file or a pipe.
///
/// After a damaged head it finds the next one. The frames between come out empty, and a decoder
/// reports them as lost. A file that is cut short gives its complete frames, and is not
/// [complete](ClipReader::is_complete). Zeros after the end, which a crash can leave, are passed over.
#[derive(Debug)]
pub struct ClipReader<R> {
    reader: BufReader<R>,
    stream: Stream,
    stream_crc: u32,
    /// Bytes read since the stream's description began.
    position: u64,
    /// The next frame to give, and a head that is read but not yet reached.
    number: u32,
    ahead: Option<Head>,
    complete: bool,
    trailing_zeros: u64,
}

/// A frame as a [`ClipReader`] gives it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StoredFrame {
    /// Its place in the clip, from 0.
    pub number: u32,
    /// What to give a decoder.
    pub coded: Vec<u8>,
}

impl<R: Read> ClipReader<R> {
    /// Reads the stream's description.
    pub fn new(reader: R) -> Result<Self> {
        let (mut reader, mut start) = (BufReader::new(reader), Vec::new());
        (&mut reader).take(Stream::LEN as u64).read_to_end(&mut start).map_err(Error::reading)?;
        let more = Stream::bytes_after(&start) as u64;
        (&mut reader).take(more).read_to_end(&mut start).map_err(Error::reading)?;
        let stream = Stream::from_bytes(&start)?;
        Ok(Self {
            reader,
            stream,
            stream_crc: stream.crc(),
            position: start.len() as u64,
            number: 0,
            ahead: None,
            complete: false,
            trailing_zeros: 0,
        })
    }

    /// What its frames share.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// The next frame, or `None` at the end.
    pub fn read(&mut self) -> Result<Option<StoredFrame>> {
        if self.ahead.is_none() && !self.complete {
            let start = self.position;
            self.ahead = self.find_head(u64::MAX)?;
            // Each frame that a jump in the numbers stands for must have had space in the file.
            let most_frames = (self.position - start)
                / (HEAD_LEN + 4 * self.stream.geometry().index_words()) as u64;
            if self.ahead.is_some_and(|head| {
                head.number.checked_sub(self.number).is_none_or(|gap| u64::from(gap) > most_frames)
            }) {
                return Err(Error::damaged(Damage::Header));
            }
        }
        let (Some(head), number, mut coded) = (self.ahead, self.number, Vec::new()) else {
            return Ok(None);
        };
        if head.number == number {
            self.ahead = None;
            if head.words == 0 {
                self.complete = true;
                self.trailing_zeros = self.skip_zeros()?;
                return Ok(None);
            }
            if !self.append(4 * u64::from(head.words), &mut coded)? {
                return Ok(None);
            }
        }
        self.number = number.saturating_add(1);
        Ok(Some(StoredFrame { number, coded }))
    }

    /// Whether reading has met the mark that a writer leaves when it finishes.
    pub fn is_complete(&self) -> bool {
        self.complete
    }

    /// How many zero bytes follow that mark. It is 0 until reading has met it.
    pub fn trailing_zeros(&self) -> u64 {
        self.trailing_zeros
    }

    /// Counts the rest of the input. Anything but zeros may be another clip, which must not be lost in silence.
    fn skip_zeros(&mut self) -> Result<u64> {
        let start = self.position;
        loop {
            let bytes = match self.reader.fill_buf() {
                Ok([]) => return Ok(self.position - start),
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                bytes => bytes.map_err(Error::reading)?,
            };
            if bytes.iter().any(|&byte| byte != 0) {
                return Err(Error::damaged(Damage::Trailing));
            }
            let len = bytes.len();
            self.reader.consume(len);
            self.position += len as u64;
        }
    }

    /// Says whether all came. Memory grows with what comes, not with what a head claims.
    fn append(&mut self, len: u64, bytes: &mut Vec<u8>) -> Result<bool> {
        let came = (&mut self.reader).take(len).read_to_end(bytes).map_err(Error::reading)? as u64;
        self.position += came;
        Ok(came == len)
    }

    /// Reads through the next head that starts before `limit`.
    fn find_head(&mut self, limit: u64) -> Result<Option<Head>> {
        let (mut window, most_words) = (Vec::new(), (self.stream.max_coded_len() / 4) as u64);
        while self.position - (window.len() as u64) < limit
            && self.append((HEAD_LEN - window.len()) as u64, &mut window)?
        {
            if let Some(head) = Head::parse(&window, self.stream_crc)
                .filter(|head| u64::from(head.words) <= most_words)
            {
                return Ok(Some(head));
            }
            let next = window[1..].iter().position(|&byte| byte == super::MARKER[0]);
            window.drain(..next.map_or(HEAD_LEN, |at| at + 1));
        }
        Ok(None)
    }
}

impl<R: Read + Seek> ClipReader<R> {
    /// Makes frame `number` the next to be read. Past the last, that gives `None`. It reads about a
    /// frame for each doubling of the clip's length.
    ///
    /// To decode a frame of an inter stream, start [`Stream::refresh`] − 1 frames before it.
    pub fn seek(&mut self, number: u32) -> Result<()> {
        let origin = self.reader.stream_position().map_err(Error::reading)? - self.position;
        let end =
            self.reader.seek(SeekFrom::End(0)).map_err(Error::reading)?.saturating_sub(origin);
        // Frame `first` starts at `low`, and every head from `high` on is too late.
        let (mut low, mut first, mut high) = (self.stream.to_vec().len() as u64, 0, end);
        while first < number && low + 1 < high {
            let middle = low.midpoint(high);
            self.jump(origin, middle)?;
            match self.find_head(high)? {
                Some(head) if head.number <= number => {
                    (low, first) = (self.position - HEAD_LEN as u64, head.number)
                }
                _ => high = middle,
            }
        }
        self.jump(origin, low)?;
        (self.number, self.ahead, self.complete) = (first, None, false);
        while self.number < number && self.read()?.is_some() {}
        Ok(())
    }

    fn jump(&mut self, origin: u64, position: u64) -> Result<()> {
        self.position = position;
        self.reader.seek(SeekFrom::Start(origin + position)).map(drop).map_err(Error::reading)
    }
}
