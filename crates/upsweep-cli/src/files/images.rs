//! Pictures and arrays as what correlation works on.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use upsweep_image::Size;

use super::input_name;
use super::limit::Limit;
use super::pages::{Alpha, Otherwise, Page, Pages, Wanted};
use crate::array::{Array, Data, mapped, typed};

#[derive(Clone)]
pub enum Samples {
    Bytes(Vec<u8>),
    Halves(Vec<u16>),
    Floats(Vec<f32>),
}

/// Its samples are checked, unless it was made [`Image::unchecked`].
#[derive(Clone)]
pub struct Image {
    pub samples: Samples,
    pub size: Size,
    /// The sample that is white, if it is known.
    pub white: Option<f32>,
    pub alpha: Alpha,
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
    /// One page. An error names the file.
    pub fn read(path: &Path, limit: Limit, wanted: Wanted) -> Result<Self> {
        let read = || Self::new(Self::pages(path, limit, wanted)?.first()?);
        read().with_context(|| input_name(path))
    }

    pub fn pages(path: &Path, limit: Limit, wanted: Wanted) -> Result<Pages> {
        Pages::open(path, Otherwise::Text { hint: "" }, limit, wanted)
    }

    /// Gives `each` the wanted pages one at a time, with their numbers if the file has several.
    pub fn for_each(
        pages: Pages,
        mut each: impl FnMut(Option<usize>, Self) -> Result<()>,
    ) -> Result<()> {
        pages.for_each(|number, page| each(number, Self::new(page)?))
    }

    fn new(page: Page) -> Result<Self> {
        let image = Self::unchecked(page)?;
        viewed!(image, _picture => Ok(()))?;
        Ok(image)
    }

    /// Its floats may be NaN. Other types than its three become floats.
    pub fn unchecked(Page { array: Array { data, shape }, white, alpha }: Page) -> Result<Self> {
        #[allow(clippy::unnecessary_cast, reason = "only for one of the types")]
        let samples = match data {
            Data::Bool(samples) | Data::U8(samples) => Samples::Bytes(samples),
            Data::U16(samples) => Samples::Halves(samples),
            Data::F16(samples) | Data::F32(samples) => Samples::Floats(samples),
            other => {
                Samples::Floats(typed!(other, samples => mapped(&samples, |sample| sample as f32)?))
            }
        };
        Ok(Self { samples, size: size_of(&shape)?, white: white.map(f32::from), alpha })
    }

    pub fn has_alpha(&self) -> bool {
        matches!(self.alpha, Alpha::Straight | Alpha::Premultiplied)
    }

    pub fn without_alpha(mut self) -> Self {
        fn keep_colours<T>(samples: &mut Vec<T>, channels: usize) {
            let mut is_colour = (1..=channels).map(|channel| channel < channels).cycle();
            samples.retain(|_| is_colour.next() == Some(true));
        }
        if !self.has_alpha() {
            return self;
        }
        let Size { width, height, channels, .. } = self.size;
        match &mut self.samples {
            Samples::Bytes(samples) => keep_colours(samples, channels),
            Samples::Halves(samples) => keep_colours(samples, channels),
            Samples::Floats(samples) => keep_colours(samples, channels),
        }
        Self { size: Size::new(width, height, channels - 1), alpha: Alpha::None, ..self }
    }

    pub fn floats(&self) -> Result<Vec<f32>> {
        match &self.samples {
            Samples::Bytes(samples) => mapped(samples, f32::from),
            Samples::Halves(samples) => mapped(samples, f32::from),
            Samples::Floats(samples) => mapped(samples, f32::from),
        }
    }

    /// Which pixels are not 0, or if some are transparent, which are not. It is for a template or a
    /// reference of `size`.
    pub fn read_mask(path: &Path, size: Size, limit: Limit, wanted: Wanted) -> Result<Vec<bool>> {
        let mask = Self::read(path, limit, wanted)?;
        let name = if matches!(limit, Limit::Template) { "template" } else { "reference" };
        let (Size { width, height, channels, .. }, samples) = (mask.size, mask.floats()?);
        ensure!(
            (width, height) == (size.width, size.height),
            "{}: the mask is {width}x{height}, and the {name} {}x{}",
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
