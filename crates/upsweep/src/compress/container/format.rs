//! The container's bytes, as `docs/format.md` defines them.

use super::{CompressOptions, Damage, Method};
use crate::Result;
use crate::compress::numbers::NumberType;

/// The content in every block but the last.
pub(crate) const BLOCK_LEN: usize = 128 << 10;

/// As in PNG, these bytes do not survive a transfer as text.
pub(super) const MAGIC: [u8; 8] = *b"\x89UPZ\r\n\x1a\n";
pub(super) const VERSION: u16 = 2;
pub(super) const HEADER_BYTES: usize = 16;
/// A block's first two words. The trailer starts with as many zeros.
pub(super) const HEAD_BYTES: usize = 8;
pub(super) const CHECK_BYTES: usize = 4;
/// A block's place in the index, and the content's length after it.
pub(super) const ENTRY_BYTES: usize = 8;

pub(super) const METHODS: [Method; 4] = [Method::Ans, Method::Rle, Method::Rle16, Method::Rle32];
/// For numbers, the header has this plus their type in the place of a method.
pub(super) const FIRST_TYPE: u8 = 16;

/// The most bytes that compressing `len` bytes can give, by any method: at most 39 more, and 20 for
/// each block of 128 KiB.
///
/// ```
/// assert_eq!(upsweep::max_compressed_len(1 << 20), (1 << 20) + 196);
/// ```
pub const fn max_compressed_len(len: usize) -> usize {
    let blocks = len.div_ceil(BLOCK_LEN);
    let padding = len.wrapping_neg() % 4;
    len.saturating_add(
        padding + HEADER_BYTES + blocks * (HEAD_BYTES + CHECK_BYTES) + trailer_bytes(blocks),
    )
}

pub(super) const fn trailer_bytes(blocks: usize) -> usize {
    HEAD_BYTES + (blocks + 1) * ENTRY_BYTES + CHECK_BYTES
}

pub(super) fn header(options: CompressOptions) -> Vec<u8> {
    let method = METHODS.iter().position(|&method| method == options.method);
    let method =
        method.map_or(FIRST_TYPE + options.layout.number_type as u8, |method| method as u8);
    with_checksum(
        [&MAGIC[..], &options.version.to_le_bytes(), &[method, options.checksums.into()]].concat(),
    )
}

/// `bytes` is as much of the header as the file has.
pub(super) fn parse_header(bytes: &[u8]) -> Result<CompressOptions> {
    if bytes.is_empty() || bytes.iter().zip(MAGIC).any(|(&found, expected)| found != expected) {
        return Err(Damage::Foreign.in_file());
    }
    let Ok([.., low, high, method, flags, _, _, _, _]) = <[u8; HEADER_BYTES]>::try_from(bytes)
    else {
        return Err(Damage::Truncated.in_file());
    };
    let version = u16::from_le_bytes([low, high]);
    if version > VERSION {
        return Err(Damage::Newer { version }.in_file());
    }
    let options = match method.checked_sub(FIRST_TYPE).map(usize::from) {
        Some(code) => NumberType::ALL.get(code).copied().map(CompressOptions::numbers),
        None => METHODS.get(usize::from(method)).copied().map(CompressOptions::new),
    };
    let options = options.and_then(|options| {
        CompressOptions { checksums: flags == 1, version, ..options }.checked().ok()
    });
    options.filter(|&options| header(options) == bytes).ok_or(Damage::Header.in_file())
}

pub(super) fn trailer(offsets: &[u64], len: u64) -> Vec<u8> {
    with_checksum(
        [0].iter().chain(offsets).chain([&len]).flat_map(|number| number.to_le_bytes()).collect(),
    )
}

fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// A block's last word. With its number in it, a block that has moved is caught too.
pub(super) fn check_word(
    head_and_payload: &[u8],
    number: u64,
    checksums: bool,
) -> [u8; CHECK_BYTES] {
    let checksum = if checksums { crc32fast::hash(head_and_payload) } else { 0 };
    (checksum ^ number as u32).to_le_bytes()
}

/// How one block is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coding {
    Stored = 1,
    Ans,
    Runs8,
    Runs16,
    Runs32,
    Numbers,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Head {
    pub coding: Coding,
    pub payload_bytes: usize,
    pub len: usize,
}

impl Head {
    pub fn to_bytes(self) -> [u8; HEAD_BYTES] {
        let first = (self.payload_bytes as u64 / 4) | (self.coding as u64) << 24;
        (first | (self.len as u64) << 32).to_le_bytes()
    }

    pub fn parse(bytes: [u8; HEAD_BYTES]) -> Option<Self> {
        let codings = [
            Coding::Stored,
            Coding::Ans,
            Coding::Runs8,
            Coding::Runs16,
            Coding::Runs32,
            Coding::Numbers,
        ];
        let coding = codings.into_iter().find(|&coding| coding as u8 == bytes[3])?;
        let bits = u64::from_le_bytes(bytes);
        let (payload_bytes, len) = (4 * (bits & 0xff_ffff) as usize, (bits >> 32) as usize);
        let stored_bytes = (1..=BLOCK_LEN).contains(&len).then(|| len.next_multiple_of(4))?;
        let fits = if coding == Coding::Stored {
            payload_bytes == stored_bytes
        } else {
            (1..stored_bytes).contains(&payload_bytes)
        };
        fits.then_some(Self { coding, payload_bytes, len })
    }

    /// Of the whole block.
    pub fn bytes(self) -> usize {
        HEAD_BYTES + self.payload_bytes + CHECK_BYTES
    }
}
