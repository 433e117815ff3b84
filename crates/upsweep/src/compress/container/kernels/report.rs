use bytemuck::{Pod, Zeroable};

use crate::compress::container::format::BLOCK_LEN;
use crate::shaders::compress::faults;
use crate::{Damage, Error, Result};

/// What became of one file in a [`Decompress`](crate::Decompress).
///
/// It is two words. The first is the length of the content, or 0 after a fault, so a later step can take
/// it as a [`Len::OnGpu`](crate::Len::OnGpu). The second is 0 unless there was a fault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Report {
    len: u32,
    fault: u32,
}

impl Report {
    /// The length of the content, or why it could not be decoded.
    pub fn result(self) -> Result<usize> {
        let detail = !self.fault >> 4;
        Err(match self.fault % 16 {
            0 => return Ok(self.len as usize),
            faults::FOREIGN => Damage::Foreign.in_file(),
            faults::TRUNCATED => Damage::Truncated.in_file(),
            faults::BAD_HEADER => Damage::Header.in_file(),
            faults::BAD_INDEX => Damage::Index.in_file(),
            faults::BAD_BLOCK_HEADER => Damage::Header.in_block(detail.into()),
            faults::BAD_CHECKSUM => Damage::Checksum.in_block(detail.into()),
            faults::BAD_PAYLOAD => Damage::Payload.in_block(detail.into()),
            faults::NEWER => Damage::Newer { version: detail as u16 }.in_file(),
            faults::OUTPUT_TOO_SMALL => {
                let most = u64::from(detail) * BLOCK_LEN as u64;
                Error::invalid(
                    "output",
                    format!("it, or the capacity, is too small for content of up to {most} bytes"),
                )
            }
            faults::NO_DECODER => Error::invalid(
                "only",
                format!("block {detail} has numbers that the plan was not built for"),
            ),
            _ => Error::invalid("report", "no decoder wrote it"),
        })
    }
}
