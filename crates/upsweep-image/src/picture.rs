//! Borrowed pictures of any sample type, and the maps that correlation makes of them.

use std::ops::Range;

use upsweep::runtime::memory::{allocate, extend, reserve};
use upsweep::{Error, Result, Sample};

/// The most samples in a picture, or values in a [`Surface`].
pub const MAX_SAMPLES: usize = 1 << 30;
/// The largest magnitude of a float sample. The sums of larger ones could overflow.
pub const MAX_MAGNITUDE: f32 = 1e30;

/// The sample types of a [`Picture`]: `u8`, `u16` and `f32`. This trait is sealed.
pub trait Intensity: Sample + Into<f32> {}

impl Intensity for u8 {}
impl Intensity for u16 {}
impl Intensity for f32 {}

/// The sides of a picture, and the samples in each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Size {
    /// Pixels across.
    pub width: usize,
    /// Pixels down.
    pub height: usize,
    /// Samples side by side in a pixel, 1 to 4.
    pub channels: usize,
}

impl Size {
    /// A call that is given it checks it.
    pub const fn new(width: usize, height: usize, channels: usize) -> Self {
        Self { width, height, channels }
    }

    /// How many samples there are.
    pub const fn samples(&self) -> usize {
        self.width.saturating_mul(self.height).saturating_mul(self.channels)
    }

    pub(crate) fn sides(&self) -> [usize; 2] {
        [self.width, self.height]
    }

    pub(crate) fn with_sides(self, [width, height]: [usize; 2]) -> Self {
        Self { width, height, ..self }
    }

    /// Checks that it has 1 to 4 channels, and 1 to [`MAX_SAMPLES`] samples.
    pub fn check(&self) -> Result<()> {
        self.check_as("picture")
    }

    /// Errors call it `name`.
    pub(crate) fn check_as(&self, name: &'static str) -> Result<()> {
        let Self { width, height, channels } = *self;
        let fault = match self.samples() {
            _ if !(1..=4).contains(&channels) => format!("it has {channels} channels, not 1 to 4"),
            0 => format!("it is empty: its size is {width}x{height}"),
            1..=MAX_SAMPLES => return Ok(()),
            _ => format!("{width}x{height}x{channels} is above the limit of {MAX_SAMPLES} samples"),
        };
        Err(Error::invalid(name, fault))
    }

    pub(crate) fn check_filled_by(&self, name: &'static str, len: usize) -> Result<()> {
        self.check_as(name)?;
        let Self { width, height, channels } = *self;
        let fault = || {
            Error::invalid(name, format!("{len} samples do not make {width}x{height}x{channels}"))
        };
        (len == self.samples()).then_some(()).ok_or_else(fault)
    }

    /// Checks that this has the channels of `picture`.
    pub(crate) fn check_channels(&self, name: &'static str, picture: Self) -> Result<()> {
        let (own, other) = (self.channels, picture.channels);
        let fault = || {
            Error::invalid(
                name,
                format!("the channels differ: it has {own}, and the picture {other}"),
            )
        };
        (own == other).then_some(()).ok_or_else(fault)
    }

    /// How many places this has within `picture`, across and down.
    pub(crate) fn places_in(&self, name: &'static str, picture: Self) -> Result<[usize; 2]> {
        let Self { width, height, .. } = picture;
        if self.width > width || self.height > height {
            let own = format!("{}x{}", self.width, self.height);
            return Err(Error::invalid(
                name,
                format!("{own} is larger than the picture, {width}x{height}"),
            ));
        }
        Ok([width - self.width + 1, height - self.height + 1])
    }
}

/// Samples in host memory: rows from the top, without padding, and channels side by side.
#[derive(Clone, Copy)]
pub struct Picture<'a, T> {
    samples: &'a [T],
    size: Size,
}

impl<'a, T: Intensity> Picture<'a, T> {
    /// Checks that `samples` fill `size`, and that each is a number within [`MAX_MAGNITUDE`].
    pub fn new(samples: &'a [T], size: Size) -> Result<Self> {
        size.check_filled_by("picture", samples.len())?;
        let Size { width, channels, .. } = size;
        let is_sound = |&sample: &T| sample.into().abs() <= MAX_MAGNITUDE;
        // A loop that cannot stop early is vectorised.
        let all_sound = || samples.iter().fold(true, |all, sample| all & is_sound(sample));
        if !Self::IS_WHOLE && !all_sound() {
            let at = samples.iter().take_while(|sample| is_sound(sample)).count();
            let (x, y, value) = (at / channels % width, at / channels / width, samples[at].into());
            let limit = if value.is_finite() {
                format!(", above {MAX_MAGNITUDE:e}")
            } else {
                String::new()
            };
            return Err(Error::invalid(
                "picture",
                format!("the pixel at x {x}, y {y} is {value:e}{limit}"),
            ));
        }
        Ok(Self { samples, size })
    }

    /// Its sides and channels.
    pub fn size(&self) -> Size {
        self.size
    }

    /// Its samples.
    pub fn samples(&self) -> &'a [T] {
        self.samples
    }

    /// Whether the samples are integers.
    pub(crate) const IS_WHOLE: bool = size_of::<T>() < 4;

    /// For samples that the crate made itself.
    pub(crate) fn trusted(samples: &'a [T], size: Size) -> Self {
        Self { samples, size }
    }

    /// The samples of some pixels of a row.
    #[inline(always)]
    pub(crate) fn row(&self, y: usize, columns: Range<usize>) -> &'a [T] {
        let Size { width, channels, .. } = self.size;
        &self.samples[(y * width + columns.start) * channels..][..columns.len() * channels]
    }

    /// Fills `line` with one channel less `dc_offset`, from a place on. Outside the picture it is 0.
    #[inline(always)]
    pub(crate) fn read(
        &self,
        channel: usize,
        [x, y]: [isize; 2],
        dc_offset: f32,
        line: &mut [f32],
    ) {
        #[inline(always)]
        fn pick<T: Intensity, const N: usize>(
            row: &[T],
            channel: usize,
            dc_offset: f32,
            line: &mut [f32],
        ) {
            for (value, pixel) in line.iter_mut().zip(row.as_chunks::<N>().0) {
                *value = pixel[channel % N].into() - dc_offset;
            }
        }
        let Size { width, height, channels } = self.size;
        let [start, end] = [x, x + line.len() as isize].map(|x| x.clamp(0, width as isize));
        if start == end || !(0..height as isize).contains(&y) {
            return line.fill(0.0);
        }
        let (before, rest) = line.split_at_mut((start - x) as usize);
        let (inside, after) = rest.split_at_mut((end - start) as usize);
        before.fill(0.0);
        after.fill(0.0);
        let row = self.row(y as usize, start as usize..end as usize);
        match channels {
            1 => pick::<T, 1>(row, channel, dc_offset, inside),
            2 => pick::<T, 2>(row, channel, dc_offset, inside),
            3 => pick::<T, 3>(row, channel, dc_offset, inside),
            _ => pick::<T, 4>(row, channel, dc_offset, inside),
        }
    }

    /// The samples of a rectangle.
    pub(crate) fn cut(
        &self,
        [x, y]: [usize; 2],
        [width, height]: [usize; 2],
    ) -> Result<std::borrow::Cow<'a, [T]>> {
        if width == self.size.width {
            return Ok(self.row(y, 0..width * height).into());
        }
        let mut samples = Vec::new();
        reserve(&mut samples, width * height * self.size.channels)?;
        (y..y + height).for_each(|y| samples.extend_from_slice(self.row(y, x..x + width)));
        Ok(samples.into())
    }

    /// The mean of each channel.
    pub(crate) fn means(&self) -> [f64; 4] {
        let (Size { width, height, channels }, mut sums) = (self.size, [0.0; 4]);
        for pixel in self.samples.chunks_exact(channels) {
            sums.iter_mut().zip(pixel).for_each(|(sum, &sample)| *sum += f64::from(sample.into()));
        }
        sums.map(|sum| sum / (width * height) as f64)
    }
}

impl<T> std::fmt::Debug for Picture<'_, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Picture").field("size", &self.size).finish_non_exhaustive()
    }
}

/// A value for each place: a correlation, or the scores of a template.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Surface {
    /// Places across.
    pub width: usize,
    /// Places down.
    pub height: usize,
    /// Rows from the top.
    pub values: Vec<f32>,
}

/// A part of a [`Surface`], for one thread to fill.
pub(crate) struct Tile<'a> {
    pub corner: [usize; 2],
    pub rows: Vec<&'a mut [f32]>,
}

impl Tile<'_> {
    pub fn sides(&self) -> [usize; 2] {
        [self.rows[0].len(), self.rows.len()]
    }
}

impl Surface {
    pub(crate) fn zeroed([width, height]: [usize; 2]) -> Result<Self> {
        Ok(Self { width, height, values: allocate(width * height)? })
    }

    /// All of it, in tiles of at most these sides.
    pub(crate) fn tiles(&mut self, [width, height]: [usize; 2]) -> Result<Vec<Tile<'_>>> {
        let (across, mut tiles) = (self.width.div_ceil(width), Vec::new());
        for (y, row) in self.values.chunks_mut(self.width).enumerate() {
            if y % height == 0 {
                extend(
                    &mut tiles,
                    (0..across).map(|x| Tile { corner: [x * width, y], rows: Vec::new() }),
                )?;
            }
            let band = tiles[y / height * across..].iter_mut();
            band.zip(row.chunks_mut(width))
                .try_for_each(|(tile, part)| extend(&mut tile.rows, [part]))?;
        }
        Ok(tiles)
    }
}
