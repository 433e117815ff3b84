//! Random access, through the index.

use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

use super::Damage;
use super::format::{BLOCK_LEN, CHECK_BYTES, ENTRY_BYTES, HEAD_BYTES, HEADER_BYTES, trailer_bytes};
use super::walk::{Buffering, Found, Walk};
use crate::runtime::blocking::blocking;
use crate::{Device, Error, Result};

/// # Random access to compressed files
///
/// ```
/// let device = upsweep::Device::auto();
/// let file = device.compress(b"only the blocks needed are read", upsweep::Method::Ans)?;
/// assert_eq!(device.decompress_range(std::io::Cursor::new(file), 9..15)?, b"blocks");
/// # Ok::<(), upsweep::Error>(())
/// ```
impl Device {
    /// The bytes in `range` of a compressed file's content. It reads the index, and the blocks of
    /// 128 KiB that the range touches.
    #[blocking]
    pub async fn decompress_range_async(
        &self,
        mut file: impl Read + Seek,
        range: Range<u64>,
    ) -> Result<Vec<u8>> {
        file.rewind().map_err(Error::reading)?;
        let checksums = Walk::start(&mut Buffering(&mut file, &mut Vec::new()))?.options.checksums;
        let (index_start, len) = find_index(&mut file)?;
        if range.start > range.end || range.end > len {
            return Err(Error::invalid(
                "range",
                format!("{range:?} is not within the {len} bytes of content"),
            ));
        }
        if range.is_empty() {
            return Ok(Vec::new());
        }
        let numbers = range.start / BLOCK_LEN as u64..range.end.div_ceil(BLOCK_LEN as u64);
        let offset = read_at(&mut file, index_start + numbers.start * ENTRY_BYTES as u64)?;
        file.seek(SeekFrom::Start(u64::from_le_bytes(offset)))
            .map_err(|_| Damage::Index.in_file())?;

        let (mut stored, mut found) = (Vec::new(), Vec::new());
        for number in numbers {
            let expected = (len - number * BLOCK_LEN as u64).min(BLOCK_LEN as u64);
            let block = Found::take(&mut Buffering(&mut file, &mut stored), number, checksums)?;
            found.push(
                block
                    .filter(|block| block.head.len as u64 == expected)
                    .ok_or(Damage::Header.in_block(number))?,
            );
        }
        let blocks: Vec<_> = found.iter().map(|block| block.within(&stored)).collect();
        let mut content = self.decode_all(&blocks).await.map_err(|(_, error)| error)?;
        content.drain(..(range.start % BLOCK_LEN as u64) as usize);
        content.truncate((range.end - range.start) as usize);
        Ok(content)
    }
}

/// Checks the trailer. Returns where its offsets start, and the length of the content.
fn find_index(file: &mut (impl Read + Seek)) -> Result<(u64, u64)> {
    let size = file.seek(SeekFrom::End(0)).map_err(Error::reading)?;
    let body_bytes = size
        .checked_sub((HEADER_BYTES + trailer_bytes(0)) as u64)
        .ok_or(Damage::Truncated.in_file())?;
    let check_at = size - CHECK_BYTES as u64;
    let len = u64::from_le_bytes(read_at(file, check_at - ENTRY_BYTES as u64)?);
    let index_bytes = len.div_ceil(BLOCK_LEN as u64) * ENTRY_BYTES as u64;
    let start =
        HEADER_BYTES as u64 + body_bytes.checked_sub(index_bytes).ok_or(Damage::Index.in_file())?;

    // In pieces, since its length is not to be trusted yet.
    let (mut checksum, mut piece) = (crc32fast::Hasher::new(), [0; 4096]);
    file.seek(SeekFrom::Start(start)).map_err(Error::reading)?;
    for at in (start..check_at).step_by(piece.len()) {
        let piece = &mut piece[..(check_at - at).min(4096) as usize];
        file.read_exact(piece).map_err(Error::reading)?;
        checksum.update(piece);
    }
    if read_at(file, check_at)? != checksum.finalize().to_le_bytes() {
        return Err(Damage::Index.in_file());
    }
    Ok((start + HEAD_BYTES as u64, len))
}

fn read_at<const N: usize>(file: &mut (impl Read + Seek), offset: u64) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    file.seek(SeekFrom::Start(offset))
        .and_then(|_| file.read_exact(&mut bytes))
        .map_err(Error::reading)?;
    Ok(bytes)
}
