//! What a file's header may claim, checked before its samples are read.

use anyhow::{Context, Result, ensure};
use upsweep_image::Template;

use super::frame_pages::format_of;
use super::images::size_of;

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
        match self {
            Self::None => {}
            Self::Frame => format_of(size_of(shape)?).check()?,
            Self::Picture => size_of(shape)?.check()?,
            Self::Template => Template::check_size(size_of(shape)?)?,
        }
        Ok(())
    }

    /// For a picture that decodes to `bytes`. Decoders abort when memory runs out, so this asks for it first.
    pub fn check_picture(self, shape: &[usize], bytes: u64) -> Result<()> {
        self.check(shape)?;
        ensure!(
            bytes <= MAX_PICTURE_BYTES,
            "it has {bytes} bytes of samples, above the limit of {MAX_PICTURE_BYTES}"
        );
        let reserved = usize::try_from(bytes)
            .ok()
            .and_then(|len| upsweep::runtime::memory::allocate::<u8>(len).ok());
        let reserved = std::hint::black_box(reserved).map(drop);
        reserved.with_context(|| format!("out of memory for {bytes} bytes of samples"))
    }
}
