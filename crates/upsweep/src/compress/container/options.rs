//! What a caller can ask of the compressor.

use super::format::VERSION;
use crate::compress::numbers::{Layout, NumberType};
use crate::{Error, Result};

/// How blocks are coded. A block that would not shrink is stored as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// Order-0 rANS over bytes, with a table for each block.
    #[default]
    Ans,
    /// Runs of equal bytes.
    Rle,
    /// Runs of equal 16-bit elements.
    Rle16,
    /// Runs of equal 32-bit elements.
    Rle32,
    /// As numbers, for which each block chooses its own model. They are `u8` unless [`CompressOptions::numbers`]
    /// gives their type.
    Numbers,
}

/// How to compress. The default is [`Method::Ans`] with checksums, and a [`Method`] converts into it.
///
/// ```
/// use upsweep::{CompressOptions, Device, NumberType};
///
/// let ramp: Vec<u16> = (0..512 * 512).map(|at| (at / 512 * 3 + at % 512 * 7) as u16).collect();
/// let options = CompressOptions::numbers(NumberType::U16).row(512);
/// let file = Device::auto().compress(bytemuck::cast_slice(&ramp), options)?;
/// assert!(file.len() < 2000);
/// # Ok::<(), upsweep::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct CompressOptions {
    pub(super) method: Method,
    pub(super) checksums: bool,
    pub(super) version: u16,
    pub(super) layout: Layout,
}

impl CompressOptions {
    /// `method`, with checksums, in the oldest version of the format that has it.
    pub const fn new(method: Method) -> Self {
        let version = if matches!(method, Method::Numbers) { 2 } else { 1 };
        Self { method, checksums: true, version, layout: Layout::new(NumberType::U8) }
    }

    /// [`Method::Numbers`], for little-endian numbers of this type. Any bytes come back as they were, whatever they
    /// really are.
    pub const fn numbers(number_type: NumberType) -> Self {
        Self { layout: Layout::new(number_type), ..Self::new(Method::Numbers) }
    }

    /// Each number has its highest byte first.
    pub const fn big_endian(self) -> Self {
        Self { layout: Layout { big_endian: true, ..self.layout }, ..self }
    }

    /// The numbers are so many interleaved channels, each of which is predicted from itself.
    pub const fn channels(self, channels: usize) -> Self {
        Self { layout: Layout { channels, ..self.layout }, ..self }
    }

    /// The numbers are in rows, with `len` for each channel, so that they can be predicted from the row above. That
    /// helps only where a block of 128 KiB holds several rows.
    pub const fn row(self, len: usize) -> Self {
        Self { layout: Layout { row: len, ..self.layout }, ..self }
    }

    /// Takes the row and the channels from the shape of an array in C order. Axes of length 1 do not count. Of three or
    /// more others, a last one of up to 4 is the channels.
    pub fn shape(self, shape: &[usize]) -> Self {
        match Vec::from_iter(shape.iter().copied().filter(|&side| side > 1))[..] {
            [.., _, row, channels @ ..=4] => self.row(row).channels(channels),
            [.., _, row] => self.row(row).channels(1),
            _ => self.row(0).channels(1),
        }
    }

    /// For the command and the Python package: an array with NumPy's code for a kind of element, and its size in bytes.
    /// `given` replaces the type. It gives `None` if the elements are not numbers.
    #[doc(hidden)]
    pub fn for_numpy(
        kind: char,
        size: usize,
        shape: &[usize],
        given: Option<NumberType>,
    ) -> Option<Self> {
        use NumberType::*;
        let (types, parts): (&[_], _) = match kind {
            'b' | 'u' => (&[U8, U16, U32, U64], 1),
            'i' | 'm' | 'M' => (&[I8, I16, I32, I64], 1),
            'f' => (&[F16, F32, F64], 1),
            'c' => (&[F32, F64], 2),
            _ => (&[], 1),
        };
        let own = types.iter().copied().find(|number_type| parts * number_type.size() == size);
        let options = Self::numbers(given.or(own)?).shape(shape);
        Some(options.channels(parts * options.layout.channels))
    }

    /// Writes this version of the format, 1 or 2. In version 2, a GPU decodes [`Method::Ans`] faster.
    pub const fn version(self, version: u16) -> Self {
        Self { version, ..self }
    }

    /// Leaves out the blocks' checksums. Damage can then give wrong bytes, though nothing worse.
    pub const fn without_checksums(self) -> Self {
        Self { checksums: false, ..self }
    }

    pub(super) fn checked(self) -> Result<Self> {
        let version = self.version;
        if !(1..=VERSION).contains(&version) {
            return Err(Error::invalid(
                "version",
                format!("it must be 1 to {VERSION}, not {version}"),
            ));
        } else if version < Self::new(self.method).version {
            return Err(Error::invalid("version", "version 1 of the format has no typed numbers"));
        } else if self.layout.channels == 0 {
            return Err(Error::invalid("channels", "there must be at least 1"));
        }
        Ok(self)
    }

    /// The runs that a block may be coded as. Numbers try runs of their own size, if the format has those.
    pub(super) fn run_bytes(self) -> Option<usize> {
        match self.method {
            Method::Ans => None,
            Method::Rle => Some(1),
            Method::Rle16 => Some(2),
            Method::Rle32 => Some(4),
            Method::Numbers => Some(self.layout.number_type.size()).filter(|&size| size <= 4),
        }
    }

    /// Whether rANS may give up a little size for the decoder's speed.
    pub(super) fn may_be_coarse(self) -> bool {
        self.method == Method::Ans && self.version > 1
    }
}

impl Default for CompressOptions {
    fn default() -> Self {
        Method::default().into()
    }
}

impl From<Method> for CompressOptions {
    fn from(method: Method) -> Self {
        Self::new(method)
    }
}
