//! A pipe that can seek.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

/// Keeps what has come, and reads only as far as it is asked, so a header can be refused before the rest arrives.
pub struct Spool<R> {
    source: R,
    kept: Cursor<Vec<u8>>,
}

impl<R: Read> Spool<R> {
    pub fn new(source: R) -> Self {
        Self { source, kept: Cursor::default() }
    }

    fn read_up_to(&mut self, end: u64) -> io::Result<()> {
        let kept = self.kept.get_mut();
        (&mut self.source).take(end.saturating_sub(kept.len() as u64)).read_to_end(kept).map(drop)
    }
}

impl<R: Read> Read for Spool<R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.read_up_to(self.kept.position().saturating_add(bytes.len() as u64))?;
        self.kept.read(bytes)
    }
}

impl<R: Read> Seek for Spool<R> {
    fn seek(&mut self, place: SeekFrom) -> io::Result<u64> {
        if let SeekFrom::End(_) = place {
            self.read_up_to(u64::MAX)?;
        }
        self.kept.seek(place)
    }
}
