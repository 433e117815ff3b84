//! What a file's header may claim, checked before its samples are read.

use anyhow::{Context, Result, ensure};
use upsweep_image::{Format, Layout, MAX_TEMPLATE_SIDE};

use super::images::size_of;
use crate::array::Dtype;

/// The most bytes that a picture may decode to.
pub const MAX_PICTURE_BYTES: u64 = 4 << 30;

/// What an array is to become.
#[derive(Clone, Copy)]
pub enum Limit {
    None,
    Frame,
    Picture,
    Template,
}

impl Limit {
    pub fn check(self, shape: &[usize]) -> Result<()> {
        let size = match self {
            Self::None => return Ok(()),
            _ => size_of(shape)?,
        };
        let (width, height) = (size.width, size.height);
        if let Self::Frame = self {
            let [width, height] = [width, height].map(|side| side.try_into().unwrap_or(u32::MAX));
            return Ok(Format::new(width, height, Layout::Grey).check()?);
        }
        ensure!(
            matches!(self, Self::Picture) || width.max(height) <= MAX_TEMPLATE_SIDE,
            "a template of {width}x{height} is above the limit of {MAX_TEMPLATE_SIDE} a side"
        );
        Ok(size.check()?)
    }

    /// For a picture that decodes to `bytes`. Decoders abort when memory runs out, so this asks for it first.
    pub fn check_picture(self, shape: &[usize], bytes: u64) -> Result<()> {
        self.check(shape)?;
        ensure!(
            bytes <= MAX_PICTURE_BYTES,
            "it has {bytes} bytes of samples, above the limit of {MAX_PICTURE_BYTES}"
        );
        let room = usize::try_from(bytes).ok().and_then(|len| Dtype::U8.zeros(len));
        let room = std::hint::black_box(room).map(drop);
        room.with_context(|| format!("out of memory for {bytes} bytes of samples"))
    }
}
