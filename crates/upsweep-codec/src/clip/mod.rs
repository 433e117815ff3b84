//! The `.ups` file: a stream's description, a head before each coded frame, and a last head.
//!
//! It has no index. Heads are numbered and can be recognised, so a reader seeks by bisection. A writer
//! therefore keeps nothing and never goes back, and a file that is cut short lacks nothing but its end.

mod reader;
mod writer;

pub use self::reader::{ClipReader, StoredFrame};
pub use self::writer::ClipWriter;
use crate::packet::word;

const MARKER: [u8; 4] = *b"\xf7FRM";
const HEAD_LEN: usize = 16;

#[derive(Clone, Copy, Debug)]
struct Head {
    number: u32,
    /// Of the coded frame that follows. The last head has none.
    words: u32,
}

impl Head {
    fn to_bytes(self, stream_crc: u32) -> Vec<u8> {
        let mut bytes = [MARKER, self.number.to_le_bytes(), self.words.to_le_bytes()].concat();
        bytes.extend((crc32fast::hash(&bytes) ^ stream_crc).to_le_bytes());
        bytes
    }

    fn parse(bytes: &[u8], stream_crc: u32) -> Option<Self> {
        let head = Self { number: word(bytes, 1)?, words: word(bytes, 2)? };
        (bytes.starts_with(&MARKER) && head.to_bytes(stream_crc) == bytes).then_some(head)
    }
}
