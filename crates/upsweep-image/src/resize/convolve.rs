//! A filter's two passes on the CPU, down and then across, through fast_image_resize.
//!
//! The library is compiled again for each type of pixel and of source. So a pass down, where channels do not
//! meet, takes each sample as a pixel, and a pass across takes the type of source that the library uses itself.

use std::cell::Cell;
use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::{F32, F32x2, F32x3, F32x4};
use fast_image_resize::pixels::{U8, U8x2, U8x3, U8x4, U16, U16x2, U16x3, U16x4};
use fast_image_resize::{FilterType, ImageView, PixelTrait, ResizeAlg, ResizeOptions, Resizer};
use upsweep::runtime::memory::allocate;
use upsweep::runtime::threads::OnThreads;
use upsweep::{Error, Result};

use super::Filter;
use super::geometry::{Axis, Part};

/// New rows that a thread makes at a time. It is fixed, since the library rounds each band's weights apart.
const BAND: usize = 64;

thread_local! {
    /// The filter and the scale of the pass on this thread. The library takes a filter as a plain function,
    /// and its own box picks samples where ours weighs their areas.
    static KERNEL: Cell<(Filter, f64)> = const { Cell::new((Filter::Area, 1.0)) };
}

type Across = fn(&Pass, &mut [u8], &mut [u8]) -> Result<()>;

pub(super) trait Level: Pod + Send + Sync + Into<f32> {
    type Pixel: PixelTrait;
    /// For one to four components.
    const ACROSS: [Across; 4];
}

impl Level for u8 {
    type Pixel = U8;
    const ACROSS: [Across; 4] = [across::<U8>, across::<U8x2>, across::<U8x3>, across::<U8x4>];
}

impl Level for u16 {
    type Pixel = U16;
    const ACROSS: [Across; 4] = [across::<U16>, across::<U16x2>, across::<U16x3>, across::<U16x4>];
}

impl Level for f32 {
    type Pixel = F32;
    const ACROSS: [Across; 4] = [across::<F32>, across::<F32x2>, across::<F32x3>, across::<F32x4>];
}

pub(super) fn both_passes<T: Level>(
    part: &Part,
    lanes: usize,
    from: &[T],
    clamp: impl Fn(&mut [T]),
    to: &mut [T],
) -> Result<()> {
    let ([horizontal, vertical], filter) = (part.axes, part.filter);
    let row_len = horizontal.from * lanes;
    let mut between = allocate::<T>(row_len * vertical.to)?;
    let padded = with_margins(from, vertical, row_len)?;
    let bands = between.chunks_mut(BAND * row_len).zip((0..).step_by(BAND));
    let outcomes = bands.map_on_threads(|(band, first)| {
        let new = first..first + band.len() / row_len;
        let pass = Pass { filter, is_across: false, axis: vertical, new, other: row_len };
        down::<T::Pixel>(&pass, cast_slice(padded.as_deref().unwrap_or(from)), cast_slice_mut(band))
    });
    outcomes.into_iter().collect::<Result<()>>()?;
    clamp(&mut between);

    // Each band computes all the weights again, so there is one for each thread, unless that
    // would keep a cancelled call going for long.
    let mut padded = with_margins(&between, horizontal, lanes)?.unwrap_or(between);
    let rows = vertical.to.div_ceil(rayon::current_num_threads()).clamp(BAND, 8 * BAND);
    let (old_len, new_len) = (padded.len() / vertical.to, horizontal.to * lanes);
    let bands = padded.chunks_mut(rows * old_len).zip(to.chunks_mut(rows * new_len));
    let outcomes = bands.map_on_threads(|(from, to)| {
        let (new, other) = (0..horizontal.to, to.len() / new_len);
        let pass = Pass { filter, is_across: true, axis: horizontal, new, other };
        T::ACROSS[lanes - 1](&pass, cast_slice_mut(from), cast_slice_mut(to))
    });
    outcomes.into_iter().collect()
}

/// Each line of `samples` is the axis's old places, each of `unit` samples. `None` if it needs no margins.
fn with_margins<T: Level>(samples: &[T], axis: Axis, unit: usize) -> Result<Option<Vec<T>>> {
    let [before, after] = axis.margins();
    if before + after == 0 {
        return Ok(None);
    }
    let places = before + axis.from + after;
    let mut padded = allocate(samples.len() / axis.from * places)?;
    for (padded, line) in padded.chunks_mut(places * unit).zip(samples.chunks(axis.from * unit)) {
        padded[before * unit..][..line.len()].copy_from_slice(line);
        for at in (0..before).chain(places - after..places) {
            padded[at * unit..][..unit].copy_from_slice(&line[axis.mirrored(at) * unit..][..unit]);
        }
    }
    Ok(Some(padded))
}

fn down<P: PixelTrait>(pass: &Pass, from: &[u8], to: &mut [u8]) -> Result<()> {
    let (width, height) = pass.sides(pass.old_places());
    pass.run(&TypedImageRef::<P>::from_buffer(width, height, from).map_err(refused)?, to)
}

fn across<P: PixelTrait>(pass: &Pass, from: &mut [u8], to: &mut [u8]) -> Result<()> {
    let (width, height) = pass.sides(pass.old_places());
    pass.run(&TypedImage::<P>::from_buffer(width, height, from).map_err(refused)?, to)
}

fn refused(cause: impl std::fmt::Display) -> Error {
    Error::invalid("frame", cause.to_string())
}

/// Makes the `new` places along one axis. The other has `other` places.
pub(super) struct Pass {
    filter: Filter,
    is_across: bool,
    axis: Axis,
    new: Range<usize>,
    other: usize,
}

impl Pass {
    fn old_places(&self) -> usize {
        self.axis.from + self.axis.margins().iter().sum::<usize>()
    }

    fn ordered<T>(&self, own: T, other: T) -> (T, T) {
        if self.is_across { (own, other) } else { (other, own) }
    }

    fn sides(&self, places: usize) -> (u32, u32) {
        self.ordered(places as u32, self.other as u32)
    }

    fn run<P: PixelTrait>(&self, from: &impl ImageView<Pixel = P>, to: &mut [u8]) -> Result<()> {
        let (width, height) = self.sides(self.new.len());
        let mut to = TypedImage::from_buffer(width, height, to).map_err(refused)?;
        KERNEL.set((self.filter, self.axis.scale()));
        Resizer::new().resize_typed(from, &mut to, &self.options()?).map_err(refused)
    }

    fn options(&self) -> Result<ResizeOptions> {
        let Self { filter, axis, ref new, other, .. } = *self;
        let [start, end] = [new.start, new.end]
            .map(|at| axis.margins()[0] as f64 + axis.start + at as f64 * axis.scale());
        let (left, top) = self.ordered(start, 0.0);
        let (wide, high) = self.ordered(end.min(self.old_places() as f64) - start, other as f64);
        let weight = |distance| KERNEL.get().0.weight(KERNEL.get().1, distance);
        let kernel =
            fast_image_resize::Filter::new("upsweep", weight, filter.support(axis.scale()));
        let algorithm = ResizeAlg::Convolution(FilterType::Custom(kernel.map_err(refused)?));
        Ok(ResizeOptions::new().resize_alg(algorithm).use_alpha(false).crop(left, top, wide, high))
    }
}
