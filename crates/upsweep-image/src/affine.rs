//! The change of matrix, range and depth between two formats, in integers, so that every device
//! gives the same samples.

use upsweep::{Error, Result};

use crate::{Format, Matrix, Range};

/// The fraction bits of a factor.
pub(crate) const PRECISION: u32 = 13;

/// For each component of the target: a factor for each of the source, and an offset.
///
/// It takes samples shifted up to 16 bits less 2^15, and gives them shifted up to 16 + [`PRECISION`]
/// bits, with the half that rounds them.
pub(crate) struct Affine(pub [[i32; 5]; 4]);

impl Affine {
    pub fn between(source: &Format, target: &Format) -> Result<Self> {
        let [from, to] = [source, target].map(|format| f64::from(1 << (16 - format.depth)));
        let is_grey = |format: &Format| format.layout.components() < 3;
        let same_model = is_grey(source)
            || source.layout.is_yuv()
                && !target.layout.is_rgb()
                && source.colour.matrix == target.colour.matrix;
        // Any matrix will do where it is undone again, even one that is not known here.
        let weights = |format: &Format| match same_model || format.layout.is_rgb() {
            true => weights_of(Matrix::BT601),
            false => weights_of(format.colour.matrix),
        };
        let (source_weights, target_weights) = (weights(source)?, weights(target)?);
        let convert = |centred: [f64; 4]| {
            let rgba =
                to_rgba(source, source_weights, centred.map(|value| (value + 32768.0) / from));
            from_rgba(target, target_weights, rgba).map(|sample| sample * to)
        };
        let (origin, scale) = (convert([0.0; 4]), f64::from(1 << PRECISION));
        let moved = [0, 1, 2, 3].map(|axis| convert([0, 1, 2, 3].map(|at| f64::from(at == axis))));
        Ok(Self(std::array::from_fn(|row| {
            let [a, b, c, d] = moved.map(|moved| moved[row] - origin[row]);
            [a, b, c, d, origin[row] + to / 2.0].map(|term| (term * scale).round() as i32)
        })))
    }
}

/// The shares of red and blue in luma.
fn weights_of(matrix: Matrix) -> Result<[f64; 2]> {
    match matrix.0 {
        1 => Ok([0.2126, 0.0722]),
        2 | 5 | 6 => Ok([0.299, 0.114]),
        9 => Ok([0.2627, 0.0593]),
        code => Err(Error::invalid(
            "matrix",
            format!("code {code} is none of BT.601, BT.709 and BT.2020"),
        )),
    }
}

/// The sample that stands for 0 in a component, and how far it is from there to 1.
fn span(format: &Format, component: usize) -> (f64, f64) {
    let (layout, unit) = (format.layout, f64::from(1 << (format.depth - 8)));
    let is_alpha = layout.has_alpha() && component == layout.components() - 1;
    let is_chroma = layout.is_yuv() && matches!(component, 1 | 2);
    let range = format.colour.range;
    let is_limited = range == Range::Limited || range == Range::Unspecified && layout.is_yuv();
    match (is_limited && !is_alpha, is_chroma) {
        (true, true) => (128.0 * unit, 224.0 * unit),
        (true, false) => (16.0 * unit, 219.0 * unit),
        (false, true) => (128.0 * unit, 256.0 * unit - 1.0),
        (false, false) => (0.0, 256.0 * unit - 1.0),
    }
}

fn to_rgba(format: &Format, [red, blue]: [f64; 2], samples: [f64; 4]) -> [f64; 4] {
    let values = [0, 1, 2, 3].map(|component| {
        let (zero, length) = span(format, component);
        (samples[component] - zero) / length
    });
    let ([first, second, third, _], layout) = (values, format.layout);
    let alpha = if layout.has_alpha() { values[layout.components() - 1] } else { 1.0 };
    if layout.is_yuv() {
        let (r, b) = (first + 2.0 * (1.0 - red) * third, first + 2.0 * (1.0 - blue) * second);
        return [r, (first - red * r - blue * b) / (1.0 - red - blue), b, alpha];
    }
    if layout.is_rgb() { [first, second, third, alpha] } else { [first, first, first, alpha] }
}

fn from_rgba(format: &Format, [red, blue]: [f64; 2], [r, g, b, alpha]: [f64; 4]) -> [f64; 4] {
    let luma = red * r + (1.0 - red - blue) * g + blue * b;
    let values = match format.layout {
        layout if layout.is_rgb() => [r, g, b, alpha],
        layout if layout.is_yuv() => {
            [luma, (b - luma) / (2.0 - 2.0 * blue), (r - luma) / (2.0 - 2.0 * red), alpha]
        }
        _ => [luma, alpha, 0.0, 0.0],
    };
    std::array::from_fn(|component| {
        let (zero, length) = span(format, component);
        zero + values[component] * length
    })
}
