//! Pictures and arrays as what correlation works on.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use image::ImageFormat;
use upsweep_image::Size;

use super::limit::Limit;
use super::pages::Pages;
use super::{Otherwise, input_name, npy};
use crate::array::{Array, Data, typed};

pub enum Samples {
    Bytes(Vec<u8>),
    Halves(Vec<u16>),
    Floats(Vec<f32>),
}

/// Its samples are checked.
pub struct Image {
    pub samples: Samples,
    pub size: Size,
    /// A picture file says which channel is alpha, and that its integers run from black to white.
    pub is_picture: bool,
}

/// Evaluates `$body` with `$picture` bound to the typed [`upsweep_image::Picture`] of an [`Image`].
macro_rules! viewed {
    ($image:expr, $picture:ident => $body:expr) => {{
        use upsweep_image::Picture;
        use $crate::files::images::Samples;
        match &$image.samples {
            Samples::Bytes(samples) => {
                Picture::new(samples, $image.size).and_then(|$picture| $body)
            }
            Samples::Halves(samples) => {
                Picture::new(samples, $image.size).and_then(|$picture| $body)
            }
            Samples::Floats(samples) => {
                Picture::new(samples, $image.size).and_then(|$picture| $body)
            }
        }
    }};
}
pub(crate) use viewed;

/// Height × width × channels. A flat array is one row.
pub fn size_of(shape: &[usize]) -> Result<Size> {
    Ok(match *shape {
        [width] => Size::new(width, 1, 1),
        [height, width] => Size::new(width, height, 1),
        [height, width, channels @ 0..=4] => Size::new(width, height, channels),
        _ => bail!("shape {shape:?} is not height × width, with 1 to 4 channels last"),
    })
}

impl Image {
    /// The first page, if it has several.
    pub fn read(path: &Path, limit: Limit) -> Result<Self> {
        super::with_file(path, |file| {
            let is_picture = !file.fill_buf()?.starts_with(npy::MAGIC);
            Self::new(super::decode(file, Otherwise::PictureOnly, limit)?, is_picture)
        })
    }

    /// Gives `each` the pages of a TIFF one at a time, numbered if there are several, or else the one picture.
    pub fn read_pages(
        path: &Path,
        mut each: impl FnMut(Option<usize>, Self) -> Result<()>,
    ) -> Result<()> {
        super::with_file(path, |file| {
            let is_picture = !file.fill_buf()?.starts_with(npy::MAGIC);
            if image::guess_format(file.fill_buf()?).is_ok_and(|format| format == ImageFormat::Tiff)
            {
                let mut pages = Pages::open(&mut *file, Limit::Picture)?;
                if pages.has_more() {
                    let mut one = |page| {
                        pages
                            .next()?
                            .map(|array| each(Some(page), Self::new(array, true)?))
                            .transpose()
                    };
                    let mut page = 0;
                    while one(page).with_context(|| format!("page {page}"))?.is_some() {
                        page += 1;
                    }
                    return Ok(());
                }
                file.rewind()?;
            }
            each(
                None,
                Self::new(
                    super::decode(file, Otherwise::PictureOnly, Limit::Picture)?,
                    is_picture,
                )?,
            )
        })
    }

    /// Other types than its three become floats.
    fn new(Array { data, shape }: Array, is_picture: bool) -> Result<Self> {
        #[allow(clippy::unnecessary_cast, reason = "only for one of the types")]
        let samples = match data {
            Data::Bool(samples) | Data::U8(samples) => Samples::Bytes(samples),
            Data::U16(samples) => Samples::Halves(samples),
            Data::F32(samples) => Samples::Floats(samples),
            other => Samples::Floats(
                typed!(other, samples => samples.iter().map(|&sample| sample as f32).collect()),
            ),
        };
        let image = Self { samples, size: size_of(&shape)?, is_picture };
        viewed!(image, _picture => Ok(()))?;
        Ok(image)
    }

    pub fn has_alpha(&self) -> bool {
        self.is_picture && self.size.channels.is_multiple_of(2)
    }

    pub fn without_alpha(self) -> Self {
        fn colours<T: Copy>(samples: &[T], channels: usize) -> Vec<T> {
            samples.chunks(channels).flat_map(|pixel| &pixel[..channels - 1]).copied().collect()
        }
        if !self.has_alpha() {
            return self;
        }
        let Size { width, height, channels, .. } = self.size;
        let samples = match &self.samples {
            Samples::Bytes(samples) => Samples::Bytes(colours(samples, channels)),
            Samples::Halves(samples) => Samples::Halves(colours(samples, channels)),
            Samples::Floats(samples) => Samples::Floats(colours(samples, channels)),
        };
        Self { samples, size: Size::new(width, height, channels - 1), ..self }
    }

    pub fn floats(&self) -> Box<dyn Iterator<Item = f32> + '_> {
        match &self.samples {
            Samples::Bytes(samples) => Box::new(samples.iter().map(|&sample| sample.into())),
            Samples::Halves(samples) => Box::new(samples.iter().map(|&sample| sample.into())),
            Samples::Floats(samples) => Box::new(samples.iter().copied()),
        }
    }

    /// The sample that is white, if it is known.
    pub fn white(&self) -> Option<f32> {
        match self.samples {
            Samples::Bytes(_) if self.is_picture => Some(u8::MAX.into()),
            Samples::Halves(_) if self.is_picture => Some(u16::MAX.into()),
            _ => None,
        }
    }

    /// Which pixels are not 0, or if some are transparent, which are not. It is for a template of `size`.
    pub fn read_mask(path: &Path, size: Size) -> Result<Vec<bool>> {
        let mask = Self::read(path, Limit::Template)?;
        let (Size { width, height, channels, .. }, samples) =
            (mask.size, mask.floats().collect::<Vec<_>>());
        ensure!(
            (width, height) == (size.width, size.height),
            "{}: the mask is {width}x{height}, and the template {}x{}",
            input_name(path),
            size.width,
            size.height
        );
        // OpenCV would take the values of a float mask as weights.
        let first = samples.iter().find(|&&sample| sample != 0.0);
        let is_weighted = matches!(mask.samples, Samples::Floats(_))
            && samples.iter().any(|sample| *sample != 0.0 && Some(sample) != first);
        ensure!(
            !is_weighted,
            "{}: a mask cannot weigh pixels: give 0 or 1 for each",
            input_name(path)
        );

        let colours = channels - usize::from(mask.has_alpha());
        let is_cut_out =
            mask.has_alpha() && samples.chunks(channels).any(|pixel| pixel[colours] == 0.0);
        let counts = |pixel: &[f32]| {
            if is_cut_out {
                pixel[colours] != 0.0
            } else {
                pixel[..colours].iter().any(|&sample| sample != 0.0)
            }
        };
        Ok(samples.chunks(channels).map(counts).collect())
    }
}
