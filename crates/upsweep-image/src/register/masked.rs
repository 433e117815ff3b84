use upsweep::{Error, Result};

use crate::{Intensity, MAX_MAGNITUDE, Picture, Size};

/// A picture in which some pixels may not count: those outside a mask, and those with a float that is not a number
/// within [`MAX_MAGNITUDE`]. A [`Picture`] converts into it.
#[derive(Clone, Copy)]
pub struct MaskedPicture<'a, T> {
    picture: Picture<'a, T>,
    mask: Option<&'a [bool]>,
}

impl<'a, T: Intensity> MaskedPicture<'a, T> {
    /// Checks that `samples` fill `size`.
    pub fn new(samples: &'a [T], size: Size) -> Result<Self> {
        size.check_filled_by("picture", samples.len())?;
        Ok(Picture::trusted(samples, size).into())
    }

    /// Only the pixels where `mask` is true count.
    pub fn mask(self, mask: &'a [bool]) -> Result<Self> {
        let Size { width, height, .. } = self.size();
        if mask.len() != width * height {
            let fault = format!("it has {} pixels, and the picture {width}x{height}", mask.len());
            return Err(Error::invalid("mask", fault));
        }
        Ok(Self { mask: Some(mask), ..self })
    }

    /// Its sides and channels.
    pub fn size(&self) -> Size {
        self.picture.size()
    }

    /// Fills `line` with one channel of a row, and with NaN where a pixel does not count.
    #[inline(always)]
    pub(super) fn read(&self, channel: usize, y: usize, line: &mut [f32]) {
        self.picture.read(channel, [0, y as isize], 0.0, line);
        if !Picture::<T>::IS_WHOLE {
            line.iter_mut().for_each(|value| {
                *value = if value.abs() <= MAX_MAGNITUDE { *value } else { f32::NAN }
            });
        }
        let mask = self.mask.map_or(&[][..], |mask| &mask[y * line.len()..]);
        line.iter_mut()
            .zip(mask)
            .for_each(|(value, &counts)| *value = if counts { *value } else { f32::NAN });
    }
}

impl<'a, T> From<Picture<'a, T>> for MaskedPicture<'a, T> {
    fn from(picture: Picture<'a, T>) -> Self {
        Self { picture, mask: None }
    }
}

impl<T: Intensity> std::fmt::Debug for MaskedPicture<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MaskedPicture").field("size", &self.size()).finish_non_exhaustive()
    }
}
