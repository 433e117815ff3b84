use crate::Error;

/// What is wrong with compressed data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Damage {
    /// It does not start as upsweep's compressed files do.
    #[error("not a file compressed by upsweep")]
    Foreign,
    /// A later release wrote it.
    #[error("the file has format version {version}, which needs a newer upsweep")]
    #[non_exhaustive]
    Newer {
        /// The version of its format.
        version: u16,
    },
    /// It ends too soon.
    #[error("the file is truncated")]
    Truncated,
    /// The header of the file, or of a block, makes no sense.
    #[error("the header is corrupt")]
    Header,
    /// A block is not what was written there.
    #[error("the checksum does not match: the data is corrupt")]
    Checksum,
    /// A block does not decode to its stated length.
    #[error("the coded data is corrupt")]
    Payload,
    /// The index at its end is wrong, or is not there.
    #[error("the index is corrupt, or the file is truncated")]
    Index,
    /// More follows its end.
    #[error("other data follows the end of the compressed file")]
    Trailing,
    /// So little of a very large frame is there that concealing the rest is not worth its time and memory.
    #[error("almost nothing of a very large frame is there: the file is corrupt or truncated")]
    Missing,
}

impl Damage {
    pub(crate) fn in_file(self) -> Error {
        Error::Damaged { damage: self, block: None }
    }

    pub(crate) fn in_block(self, number: u64) -> Error {
        Error::Damaged { damage: self, block: Some(number) }
    }
}
