//! Going through a container from its start, to write it or to read it.

use std::io::Read;
use std::ops::Range;

use super::block::Coded;
use super::format::{self, BLOCK_LEN, HEAD_BYTES, HEADER_BYTES, Head};
use super::{CompressOptions, Damage};
use crate::{Error, Result};

/// The blocks so far, and so what the trailer must hold.
pub(super) struct Index {
    offsets: Vec<u64>,
    /// Where the next block starts.
    pub end: u64,
    /// Of the content.
    pub len: u64,
}

impl Index {
    pub fn new() -> Self {
        Self { offsets: Vec::new(), end: HEADER_BYTES as u64, len: 0 }
    }

    pub fn blocks(&self) -> u64 {
        self.offsets.len() as u64
    }

    pub fn push(&mut self, bytes: usize, len: usize) {
        self.offsets.push(self.end);
        (self.end, self.len) = (self.end + bytes as u64, self.len + len as u64);
    }

    pub fn trailer(&self) -> Vec<u8> {
        format::trailer(&self.offsets, self.len)
    }
}

/// Bytes that are taken in order, and stay where [`Source::taken`] has them.
pub(super) trait Source {
    /// Where the next `len` bytes are, or as many as are left.
    fn take(&mut self, len: usize) -> Result<Range<usize>>;
    fn taken(&self) -> &[u8];
}

pub(super) struct InMemory<'a>(pub &'a [u8], pub usize);

impl Source for InMemory<'_> {
    fn take(&mut self, len: usize) -> Result<Range<usize>> {
        let start = self.1;
        self.1 = self.0.len().min(start + len);
        Ok(start..self.1)
    }

    fn taken(&self) -> &[u8] {
        self.0
    }
}

/// A reader, and the buffer that it fills.
pub(super) struct Buffering<'a, R>(pub &'a mut R, pub &'a mut Vec<u8>);

impl<R: Read> Source for Buffering<'_, R> {
    fn take(&mut self, len: usize) -> Result<Range<usize>> {
        let start = self.1.len();
        self.0.take(len as u64).read_to_end(self.1).map_err(Error::reading)?;
        Ok(start..self.1.len())
    }

    fn taken(&self) -> &[u8] {
        self.1
    }
}

/// A block that a [`Walk`] has passed.
pub(super) struct Found {
    number: u64,
    pub head: Head,
    checksums: bool,
    start: usize,
}

impl Found {
    /// Takes a block from `source`, or gives `None` at the trailer.
    pub fn take(source: &mut impl Source, number: u64, checksums: bool) -> Result<Option<Self>> {
        let place = source.take(HEAD_BYTES)?;
        let truncated = || Damage::Truncated.in_block(number);
        let bytes: [u8; HEAD_BYTES] =
            source.taken()[place.clone()].try_into().map_err(|_| truncated())?;
        if bytes == [0; HEAD_BYTES] {
            return Ok(None);
        }
        let head = Head::parse(bytes).ok_or(Damage::Header.in_block(number))?;
        if source.take(head.bytes() - HEAD_BYTES)?.len() < head.bytes() - HEAD_BYTES {
            return Err(truncated());
        }
        Ok(Some(Self { number, head, checksums, start: place.start }))
    }

    pub fn within<'a>(&self, taken: &'a [u8]) -> Coded<'a> {
        let Self { number, head, checksums, start } = *self;
        Coded { number, head, checksums, bytes: &taken[start..start + head.bytes()] }
    }
}

/// Checks all of a container but what is inside its blocks.
pub(super) struct Walk {
    pub options: CompressOptions,
    pub index: Index,
    ended: bool,
}

impl Walk {
    pub fn start(source: &mut impl Source) -> Result<Self> {
        let place = source.take(HEADER_BYTES)?;
        Ok(Self {
            options: format::parse_header(&source.taken()[place])?,
            index: Index::new(),
            ended: false,
        })
    }

    /// The next `most` blocks, or all that are left.
    pub fn blocks(&mut self, source: &mut impl Source, most: usize) -> Result<Vec<Found>> {
        let mut blocks = Vec::new();
        while blocks.len() < most && !self.ended {
            let number = self.index.blocks();
            let after_short_block = self.index.len < number * BLOCK_LEN as u64;
            // Only the trailer may follow a short block.
            let found = match Found::take(source, number, self.options.checksums) {
                Err(Error::Damaged { damage: Damage::Truncated, .. }) if after_short_block => {
                    Err(Damage::Truncated.in_file())
                }
                Ok(Some(_)) | Err(Error::Damaged { .. }) if after_short_block => {
                    Err(Damage::Index.in_file())
                }
                other => other,
            };
            match found? {
                Some(block) => {
                    self.index.push(block.head.bytes(), block.head.len);
                    blocks.push(block);
                }
                None => self.finish(source)?,
            }
        }
        Ok(blocks)
    }

    fn finish(&mut self, source: &mut impl Source) -> Result<()> {
        self.ended = true;
        let expected = &self.index.trailer()[HEAD_BYTES..];
        let place = source.take(expected.len() + 1)?;
        let damage = match &source.taken()[place] {
            found if found == expected => return Ok(()),
            found if expected.starts_with(found) => Damage::Truncated,
            found if found.starts_with(expected) => Damage::Trailing,
            _ => Damage::Index,
        };
        Err(damage.in_file())
    }
}
