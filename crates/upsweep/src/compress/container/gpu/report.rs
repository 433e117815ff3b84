use bytemuck::{Pod, Zeroable};
use upsweep_gpu::program::Program;

use crate::compress::container::format::BLOCK_LEN;
use crate::{Damage, Error, Result};

/// What became of one file in a [`Decompress`](super::Decompress).
///
/// It is two words. The first is the length of the content, or 0 after a fault, so a later step can take
/// it as a [`Len::OnGpu`](crate::Len::OnGpu). The second is 0 unless there was a fault.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Report {
    len: u32,
    fault: u32,
}

/// By their names in WGSL, numbered from 1.
const FAULTS: [(&str, Fault); 9] = [
    ("FOREIGN", Fault::File(Damage::Foreign)),
    ("TRUNCATED", Fault::File(Damage::Truncated)),
    ("BAD_HEADER", Fault::File(Damage::Header)),
    ("BAD_INDEX", Fault::File(Damage::Index)),
    ("BAD_BLOCK_HEADER", Fault::Block(Damage::Header)),
    ("BAD_CHECKSUM", Fault::Block(Damage::Checksum)),
    ("BAD_PAYLOAD", Fault::Block(Damage::Payload)),
    ("NEWER", Fault::Newer),
    ("NO_ROOM", Fault::NoRoom),
];

#[derive(Clone, Copy)]
enum Fault {
    File(Damage),
    Block(Damage),
    Newer,
    NoRoom,
}

impl Report {
    /// The length of the content, or why it could not be decoded.
    pub fn result(self) -> Result<usize> {
        let Some(code) = (self.fault as usize % 16).checked_sub(1) else {
            return Ok(self.len as usize);
        };
        let detail = !self.fault >> 4;
        Err(match FAULTS.get(code).map(|&(_, fault)| fault) {
            Some(Fault::File(damage)) => damage.in_file(),
            Some(Fault::Block(damage)) => damage.in_block(detail.into()),
            Some(Fault::Newer) => Damage::Newer { version: detail as u16 }.in_file(),
            Some(Fault::NoRoom) => {
                let most = u64::from(detail) * BLOCK_LEN as u64;
                Error::invalid(
                    "output",
                    format!("it, or the capacity, is too small for content of up to {most} bytes"),
                )
            }
            None => Error::invalid("report", "no decoder wrote it"),
        })
    }
}

/// Adds `coded`, `reports` and the means to report a fault, with all of wgpu's checks on.
pub(super) fn with_faults(program: Program) -> Program {
    let program = FAULTS
        .iter()
        .zip(1..)
        .fold(program, |program, ((name, _), code)| program.constant(name, code));
    program
        .fully_checked()
        .buffers(&["coded"])
        .atomics("reports")
        .include(include_str!("faults.wgsl"))
}
