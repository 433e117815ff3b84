use std::io::Read;

use super::Method;
use super::format::Coding;
use super::walk::{Buffering, Walk};
use crate::{NumberType, Result};

/// What a compressed file holds.
///
/// ```
/// let file = upsweep::Device::auto().compress(&[7; 200_000], upsweep::Method::Rle)?;
/// let info = upsweep::CompressedInfo::read(&file[..])?;
/// assert_eq!((info.len, info.compressed_len, info.blocks), (200_000, 84, 2));
/// # Ok::<(), upsweep::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CompressedInfo {
    /// The version of the format.
    pub version: u16,
    /// The method that was asked for.
    pub method: Method,
    /// With [`Method::Numbers`], their type.
    pub number_type: Option<NumberType>,
    /// Whether blocks have checksums.
    pub checksums: bool,
    /// The bytes of content.
    pub len: u64,
    /// The bytes in the file.
    pub compressed_len: u64,
    /// The blocks, of 128 KiB of content each.
    pub blocks: u64,
    /// The blocks that would not shrink, and are stored as they are.
    pub stored_blocks: u64,
}

impl CompressedInfo {
    /// Reads a whole file, and checks its structure and its checksums. It decodes nothing.
    pub fn read(mut reader: impl Read) -> Result<Self> {
        let (mut stored, mut stored_blocks) = (Vec::new(), 0);
        let mut walk = Walk::start(&mut Buffering(&mut reader, &mut stored))?;
        while let Some(block) = walk.blocks(&mut Buffering(&mut reader, &mut stored), 1)?.pop() {
            block.within(&stored).verified_payload()?;
            stored_blocks += u64::from(block.head.coding == Coding::Stored);
            stored.clear();
        }
        let Walk { options, index, .. } = walk;
        Ok(Self {
            version: options.version,
            number_type: (options.method == Method::Numbers).then_some(options.layout.number_type),
            method: options.method,
            checksums: options.checksums,
            len: index.len,
            compressed_len: index.end + index.trailer().len() as u64,
            blocks: index.blocks(),
            stored_blocks,
        })
    }
}
