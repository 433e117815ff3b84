use std::io::Write;

use upsweep::{Error, Result};

use super::{HEAD_LEN, Head};
use crate::Stream;

/// Writes coded frames to a file or a pipe. Each is flushed, and can be read even if no more follows.
#[derive(Debug)]
pub struct ClipWriter<W> {
    writer: W,
    stream_crc: u32,
    lengths: std::ops::RangeInclusive<usize>,
    frames: u32,
}

impl ClipWriter<()> {
    /// The bytes that a file adds to each coded frame.
    pub const FRAME_OVERHEAD: usize = HEAD_LEN;
    /// The bytes of a file with no frames, unless its stream has a [`crate::Mastering`].
    pub const FILE_OVERHEAD: usize = Stream::LEN + HEAD_LEN;
}

impl<W: Write> ClipWriter<W> {
    /// Writes the stream's description.
    pub fn new(mut writer: W, stream: &Stream) -> Result<Self> {
        writer.write_all(&stream.to_vec()).and_then(|()| writer.flush()).map_err(Error::writing)?;
        Ok(Self {
            writer,
            stream_crc: stream.crc(),
            lengths: 4 * stream.geometry().index_words()..=stream.max_coded_len(),
            frames: 0,
        })
    }

    /// Writes the next frame, as an encoder or an assembler gave it.
    pub fn write(&mut self, coded: &[u8]) -> Result<()> {
        if !self.lengths.contains(&coded.len()) || !coded.len().is_multiple_of(4) {
            return Err(Error::invalid(
                "coded frame",
                format!("no frame of this stream has {} bytes", coded.len()),
            ));
        }
        let next = self
            .frames
            .checked_add(1)
            .ok_or_else(|| Error::invalid("clip", "it has 2^32 - 1 frames already"))?;
        self.put(coded)?;
        self.frames = next;
        Ok(())
    }

    /// Marks the file as complete, and gives the writer back.
    pub fn finish(mut self) -> Result<W> {
        self.put(&[])?;
        Ok(self.writer)
    }

    fn put(&mut self, coded: &[u8]) -> Result<()> {
        let head =
            Head { number: self.frames, words: (coded.len() / 4) as u32 }.to_bytes(self.stream_crc);
        [&head, coded]
            .into_iter()
            .try_for_each(|part| self.writer.write_all(part))
            .map_err(Error::writing)?;
        self.writer.flush().map_err(Error::writing)
    }
}
