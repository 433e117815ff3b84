use upsweep::runtime::memory::allocate;
use upsweep::{Error, Result};

use crate::Format;

/// One picture in host memory. It owns its samples, unless [`Frame::borrowed`] made it.
#[derive(Clone, PartialEq, Eq)]
pub struct Frame<Bytes = Vec<u8>> {
    format: Format,
    bytes: Bytes,
}

impl Frame {
    /// Takes `bytes` as laid out by `format`. Every sample must fit its depth.
    pub fn new(format: Format, bytes: Vec<u8>) -> Result<Self> {
        check(format, &bytes).map(|()| Self { format, bytes })
    }

    /// A frame whose samples are all 0.
    pub fn zeroed(format: Format) -> Result<Self> {
        format.check()?;
        Ok(Self { format, bytes: allocate(format.frame_len())? })
    }

    /// Its samples, to overwrite. One that does not fit the depth is taken as the largest that does.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    /// Its samples, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Sets the sample that [`crate::Plane::index`] names.
    ///
    /// # Panics
    ///
    /// If it is outside the frame.
    #[inline]
    pub fn set_sample(&mut self, index: usize, sample: u16) {
        match self.format.depth {
            8 => self.bytes[index] = sample.min(255) as u8,
            _ => self.bytes.as_chunks_mut().0[index] = sample.to_le_bytes(),
        }
    }
}

impl<'a> Frame<&'a [u8]> {
    /// [`Frame::new`] for samples that stay the caller's, so that nothing is copied.
    pub fn borrowed(format: Format, bytes: &'a [u8]) -> Result<Self> {
        check(format, bytes).map(|()| Self { format, bytes })
    }
}

impl<Bytes: AsRef<[u8]>> Frame<Bytes> {
    /// Its size and layout, and what its samples mean.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Its samples.
    pub fn bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    /// The same frame, borrowed.
    pub fn view(&self) -> Frame<&[u8]> {
        Frame { format: self.format, bytes: self.bytes() }
    }

    /// The sample that [`crate::Plane::index`] names.
    ///
    /// # Panics
    ///
    /// If it is outside the frame.
    #[inline]
    pub fn sample(&self, index: usize) -> u16 {
        match self.format.depth {
            8 => self.bytes()[index].into(),
            depth => {
                u16::from_le_bytes(self.bytes().as_chunks().0[index]).min(u16::MAX >> (16 - depth))
            }
        }
    }
}

fn check(format: Format, bytes: &[u8]) -> Result<()> {
    format.check()?;
    let Format { width, height, layout, depth, .. } = format;
    if bytes.len() != format.frame_len() {
        let (found, needed) = (bytes.len(), format.frame_len());
        let reason = format!(
            "it has {found} bytes, but {width}x{height} {layout:?} at {depth} bits has {needed}"
        );
        return Err(Error::invalid("frame", reason));
    }
    if !depth.is_multiple_of(8) {
        let largest = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).max();
        if let Some(sample) = largest.filter(|sample| sample >> depth > 0) {
            return Err(Error::invalid(
                "frame",
                format!("a sample of {sample} does not fit {depth} bits"),
            ));
        }
    }
    Ok(())
}

impl<Bytes> std::fmt::Debug for Frame<Bytes> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Frame").field("format", &self.format).finish_non_exhaustive()
    }
}
