//! Similarity transforms, and resampling by them.

use rustfft::num_complex::Complex64 as Point;

use super::plane::Plane;

/// Takes a place in the reference to `linear × place + offset` in the moving picture. Places are complex numbers, with
/// the imaginary part going down, so one product turns and scales them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Warp {
    pub linear: Point,
    pub offset: Point,
}

/// The centre of a picture, where a pixel's place is its own centre.
pub(super) fn centre_of(sides: [usize; 2]) -> Point {
    Point::new(sides[0] as f64 - 1.0, sides[1] as f64 - 1.0) / 2.0
}

impl Warp {
    pub fn apply(self, place: Point) -> Point {
        self.linear * place + self.offset
    }

    /// For pictures of so many times the size.
    pub fn enlarged(self, factor: f64) -> Self {
        Self { offset: self.offset * factor, ..self }
    }

    pub fn inverse(self) -> Self {
        Self { linear: self.linear.inv(), offset: -self.offset / self.linear }
    }

    /// Fills `line` with what lies in `moving` under a row of the reference, and with NaN where nothing does.
    #[inline(always)]
    pub fn resample_row(self, moving: &Plane, y: usize, line: &mut [f32], scratch: &mut Vec<f32>) {
        let first = self.apply(Point::new(0.0, y as f64));
        if self.linear == Point::ONE {
            return shifted_row(moving, first, line, scratch);
        }
        for (x, value) in line.iter_mut().enumerate() {
            *value = interpolated(moving, first + self.linear * x as f64);
        }
    }
}

/// The first of six pixels around a place, and their weights. This is the kernel of fourth order from Keys, "Cubic
/// convolution interpolation for digital image processing" (1981). The usual one of four pixels shifts fine detail by
/// several hundredths of a pixel.
#[inline(always)]
fn taps(place: f64) -> (isize, [f32; 6]) {
    let near = |t: f32| (4.0 / 3.0 * t - 7.0 / 3.0) * t * t + 1.0;
    let middle = |t: f32| ((-7.0 * t + 15.0) * t - 8.0) * t * (1.0 / 12.0);
    let far = |t: f32| (t - 1.0) * (t - 1.0) * t * (1.0 / 12.0);
    let (t, u) = ((place - place.floor()) as f32, 1.0 - (place - place.floor()) as f32);
    let weights = [far(t), middle(t), near(t), near(u), middle(u), far(u)];
    (place.floor() as isize - 2, if t == 0.0 { [0.0, 0.0, 1.0, 0.0, 0.0, 0.0] } else { weights })
}

#[inline(always)]
fn is_inside(place: f64, side: usize) -> bool {
    (-0.5..=side as f64 - 0.5).contains(&place)
}

#[inline(always)]
fn interpolated(plane: &Plane, place: Point) -> f32 {
    if !is_inside(place.re, plane.sides[0]) || !is_inside(place.im, plane.sides[1]) {
        return f32::NAN;
    }
    let ((left, across), (top, down)) = (taps(place.re), taps(place.im));
    let mut columns = [0.0; 6];
    for (y, weight) in (top..).zip(down) {
        let row = plane.row(y);
        let clamped = || {
            std::array::from_fn(|x| {
                row[(left + x as isize).clamp(0, row.len() as isize - 1) as usize]
            })
        };
        let values: [f32; 6] = row
            .get(left as usize..)
            .and_then(<[f32]>::first_chunk)
            .copied()
            .unwrap_or_else(clamped);
        columns = std::array::from_fn(|x| columns[x] + weight * values[x]);
    }
    columns.iter().zip(across).map(|(column, weight)| column * weight).sum()
}

/// Under a shift, every pixel has the same weights, so the filter goes down and then across whole rows. A pixel with no
/// weight is left out, so that a whole shift does not widen a gap.
#[inline(always)]
fn shifted_row(plane: &Plane, first: Point, line: &mut [f32], columns: &mut Vec<f32>) {
    const PADDING: usize = 4;
    let width = plane.sides[0];
    let [start, end] = [(-0.5 - first.re).ceil(), (width as f64 + 0.5 - first.re).floor()]
        .map(|x| x.clamp(0.0, line.len() as f64) as usize);
    line.fill(f32::NAN);
    if start >= end || !is_inside(first.im, plane.sides[1]) {
        return;
    }
    let ((left, across), (top, down)) = (taps(first.re), taps(first.im));
    columns.clear();
    columns.resize(width + 2 * PADDING, 0.0);
    for (y, weight) in (top..).zip(down).filter(|&(_, weight)| weight != 0.0) {
        columns[PADDING..]
            .iter_mut()
            .zip(plane.row(y))
            .for_each(|(sum, value)| *sum += weight * value);
    }
    super::plane::repeat_ends(columns, PADDING);
    line[start..end].fill(0.0);
    for (x, weight) in
        (left + (start + PADDING) as isize..).zip(across).filter(|&(_, weight)| weight != 0.0)
    {
        line[start..end]
            .iter_mut()
            .zip(&columns[x as usize..])
            .for_each(|(sum, value)| *sum += weight * value);
    }
}
