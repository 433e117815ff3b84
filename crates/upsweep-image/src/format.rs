//! The size of a frame, and where each of its samples lies.

use upsweep::{Error, Result};

use crate::{Colour, Matrix};

/// The most pixels across or down a frame.
pub const MAX_SIDE: u32 = 16384;

/// Which components a frame has, and how they are stored. Rows have no padding, and the sizes of
/// subsampled chroma round up. Alpha is not premultiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// One plane.
    Grey,
    /// Grey and alpha, side by side in each pixel.
    GreyAlpha,
    /// Red, green and blue, side by side in each pixel.
    Rgb,
    /// Red, green, blue and alpha, side by side in each pixel.
    Rgba,
    /// Planes of Y, Cb and Cr, with chroma halved both ways. Also called I420.
    Yuv420,
    /// Planes of Y, Cb and Cr, with chroma halved across.
    Yuv422,
    /// Planes of Y, Cb and Cr.
    Yuv444,
    /// [`Layout::Yuv420`] and a plane of alpha.
    Yuva420,
    /// [`Layout::Yuv422`] and a plane of alpha.
    Yuva422,
    /// [`Layout::Yuv444`] and a plane of alpha.
    Yuva444,
    /// A plane of Y, then Cb and Cr side by side, halved both ways.
    Nv12,
}

impl Layout {
    /// How many components there are, alpha included.
    pub const fn components(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::GreyAlpha => 2,
            Self::Rgb | Self::Yuv420 | Self::Yuv422 | Self::Yuv444 | Self::Nv12 => 3,
            Self::Rgba | Self::Yuva420 | Self::Yuva422 | Self::Yuva444 => 4,
        }
    }

    /// Whether the last component is alpha.
    pub const fn has_alpha(self) -> bool {
        self.components().is_multiple_of(2)
    }

    /// Whether the components are red, green and blue.
    pub const fn is_rgb(self) -> bool {
        matches!(self, Self::Rgb | Self::Rgba)
    }

    /// Whether the components are Y, Cb and Cr.
    pub const fn is_yuv(self) -> bool {
        self.components() > 2 && !self.is_rgb()
    }

    /// How many times a component is halved, across and down.
    pub const fn subsampling(self, component: usize) -> [u32; 2] {
        match (self, component) {
            (Self::Yuv420 | Self::Yuva420 | Self::Nv12, 1 | 2) => [1, 1],
            (Self::Yuv422 | Self::Yuva422, 1 | 2) => [1, 0],
            _ => [0, 0],
        }
    }

    /// The components that are stored side by side with this one.
    pub(crate) fn beside(self, component: usize) -> std::ops::Range<usize> {
        match self {
            Self::Nv12 if component > 0 => 1..3,
            _ if self.is_yuv() => component..component + 1,
            _ => 0..self.components(),
        }
    }
}

/// A fraction, such as a frame rate. The default, 0:0, stands for unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Ratio(pub u32, pub u32);

/// Whether a frame holds two fields, and which is shown first. It is carried along, and never applied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interlacing {
    /// All rows are of one moment.
    #[default]
    Progressive,
    /// The top field comes first.
    TopFirst,
    /// The bottom field comes first.
    BottomFirst,
    /// It is not known, or varies.
    Unknown,
}

/// All about a frame but its samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Format {
    /// Pixels across, 1 to [`MAX_SIDE`].
    pub width: u32,
    /// Pixels down, 1 to [`MAX_SIDE`].
    pub height: u32,
    /// Which components there are, and how they are stored.
    pub layout: Layout,
    /// Bits in a sample, 8 to 16. Above 8, a sample is the low bits of two little-endian bytes.
    pub depth: u32,
    /// What the samples mean.
    pub colour: Colour,
    /// A pixel's width to its height.
    pub aspect: Ratio,
    /// Whether it holds two fields.
    pub interlacing: Interlacing,
}

/// Where one component's samples lie in a frame. All is counted in samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Plane {
    /// The first sample.
    pub start: usize,
    /// From one sample to the next across.
    pub step: usize,
    /// Samples across. A row takes `width * step`.
    pub width: usize,
    /// Samples down.
    pub height: usize,
}

impl Plane {
    /// Which sample of the frame is at this place.
    #[inline]
    pub fn index(&self, x: usize, y: usize) -> usize {
        self.start + (y * self.width + x) * self.step
    }
}

impl Format {
    /// With 8 bits, and all else unspecified. A call that is given it checks it.
    pub fn new(width: u32, height: u32, layout: Layout) -> Self {
        let (colour, aspect, interlacing) = Default::default();
        Self { width, height, layout, depth: 8, colour, aspect, interlacing }
    }

    /// The same with another depth.
    #[must_use]
    pub fn with_depth(self, depth: u32) -> Self {
        Self { depth, ..self }
    }

    /// The same with another layout.
    #[must_use]
    pub fn with_layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// The same with the matrix that video players take untagged YUV to have: BT.709 above 576 rows.
    ///
    /// Conversions take an unspecified matrix as BT.601 at any size, so call this on video from elsewhere.
    #[must_use]
    pub fn with_matrix_as_played(mut self) -> Self {
        if self.colour.matrix == Matrix::UNSPECIFIED && self.layout.is_yuv() && self.height > 576 {
            self.colour.matrix = Matrix::BT709;
        }
        self
    }

    /// Checks that the size and the depth are within their limits.
    pub fn check(&self) -> Result<()> {
        let Self { width, height, depth, .. } = *self;
        if ![width, height].iter().all(|side| (1..=MAX_SIDE).contains(side)) {
            let reason = format!("{width}x{height} is outside 1x1 to {MAX_SIDE}x{MAX_SIDE}");
            return Err(Error::invalid("size", reason));
        }
        if !(8..=16).contains(&depth) {
            return Err(Error::invalid("depth", format!("{depth} bits are outside 8 to 16")));
        }
        Ok(())
    }

    /// The bytes of one sample.
    pub fn sample_len(&self) -> usize {
        if self.depth > 8 { 2 } else { 1 }
    }

    /// The bytes of one frame.
    pub fn frame_len(&self) -> usize {
        self.samples_before(self.layout.components()).saturating_mul(self.sample_len())
    }

    /// Where each component lies, in the order of the layout's name.
    pub fn planes(&self) -> impl Iterator<Item = Plane> + use<> {
        let format = *self;
        (0..self.layout.components()).map(move |component| {
            let ([width, height], beside) =
                (format.size_of(component), format.layout.beside(component));
            let start =
                format.samples_before(beside.start).saturating_add(component - beside.start);
            Plane { start, step: beside.len(), width, height }
        })
    }

    fn size_of(&self, component: usize) -> [usize; 2] {
        let [across, down] = self.layout.subsampling(component);
        [self.width.div_ceil(1 << across) as usize, self.height.div_ceil(1 << down) as usize]
    }

    fn samples_before(&self, component: usize) -> usize {
        let sizes = (0..component).map(|earlier| self.size_of(earlier));
        sizes.fold(0, |sum, [width, height]| sum.saturating_add(width.saturating_mul(height)))
    }
}
