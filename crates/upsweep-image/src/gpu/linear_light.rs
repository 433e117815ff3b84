//! Between half floats in linear light and the PQ signals of SMPTE ST 2084.

use upsweep::{Error, Result};
use upsweep_gpu::plan::{Player, Scratch, Shape, Span, Steps};

use super::program;
use crate::shaders::frame::linear_light::{
    Args, DARKEST, ENTRIES_IN_OCTAVE, Kernel, OCTAVES, SIGNAL_STRIDE,
};
use crate::{Format, Primaries, Transfer};

const SHAPE: Shape = Shape::new(256, 1);

/// What the values of a texture of half floats stand for. The default is scRGB, which is what swap chains of that
/// format have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LinearLight {
    /// The cd/m² of a value of 1.
    pub white: f32,
    pub primaries: Primaries,
}

impl Default for LinearLight {
    fn default() -> Self {
        Self { white: 80.0, primaries: Primaries::BT709 }
    }
}

/// The kernel that rewrites a texture's rows, and its table.
#[derive(Debug)]
pub(super) struct Curve {
    kernel: Kernel,
    pub table: Scratch,
    makes_light: bool,
}

impl Curve {
    pub fn new(
        gpu: &dyn Player,
        format: &Format,
        light: LinearLight,
        makes_light: bool,
    ) -> Result<Self> {
        if format.colour.transfer != Transfer::PQ || format.depth < 10 {
            let (transfer, depth) = (format.colour.transfer.0, format.depth);
            let cause = format!(
                "linear light needs a format with the transfer PQ and 10 bits or more, \
                 and this has transfer {transfer} and {depth} bits"
            );
            return Err(Error::invalid("texture", cause));
        }
        if !(1.0..=10_000.0).contains(&light.white) {
            return Err(Error::invalid(
                "white",
                format!("{} is outside 1 to 10,000 cd/m²", light.white),
            ));
        }
        let (mut ends, peak) =
            ([light.primaries, format.colour.primaries], 1e4 / f64::from(light.white));
        let curve: Vec<u32> = if makes_light {
            ends.reverse();
            // A signal of 0 is no light, which has no logarithm to interpolate, so the first entry is a little above.
            let signals =
                (0..=(1 << 16) / SIGNAL_STRIDE).map(|at| f64::from((at * SIGNAL_STRIDE).max(1)));
            signals.map(|signal| ((peak * light_of(signal / 65535.0)) as f32).to_bits()).collect()
        } else {
            let first = (127 - DARKEST) << 23;
            let floats = (0..=OCTAVES * ENTRIES_IN_OCTAVE)
                .map(|at| first + at * ((1 << 23) / ENTRIES_IN_OCTAVE));
            let signal = |bits| signal_of(f64::from(f32::from_bits(bits)) / peak);
            floats.map(|bits| (65535.0 * signal(bits)).round() as u32).collect()
        };
        let matrix = matrix_between(ends)?;
        let matrix =
            matrix.as_flattened().iter().map(|factor| (factor * 32768.0).round() as i32 as u32);
        let table =
            Scratch::with_words(gpu, "the curve", &matrix.chain(curve).collect::<Vec<_>>())?;
        Ok(Self { kernel: program(gpu, SHAPE).compile()?, table, makes_light })
    }

    /// Rewrites whole rows, with their padding.
    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, texels: Span<'a>) {
        let (count, makes_light) = (texels.len() / 2, self.makes_light.into());
        let args = Args { texels, table: self.table.span(), count: count as u32, makes_light };
        steps.dispatch(&self.kernel, count.div_ceil(SHAPE.tile()), args);
    }
}

const M1: f64 = 2610.0 / 16384.0;
const M2: f64 = 2523.0 / 32.0;
const C1: f64 = 3424.0 / 4096.0;
const C2: f64 = 2413.0 / 128.0;
const C3: f64 = 2392.0 / 128.0;

/// Both run from 0 to 1, which is 10,000 cd/m².
fn signal_of(light: f64) -> f64 {
    ((C1 + C2 * light.powf(M1)) / (1.0 + C3 * light.powf(M1))).powf(M2)
}

fn light_of(signal: f64) -> f64 {
    let root = signal.powf(1.0 / M2);
    ((root - C1).max(0.0) / (C2 - C3 * root)).powf(1.0 / M1)
}

type Matrix = [[f64; 3]; 3];

/// From linear light in the first primaries to that in the second. Unspecified ones are taken to be the others.
fn matrix_between([from, to]: [Primaries; 2]) -> Result<Matrix> {
    if from == to || [from, to].contains(&Primaries::UNSPECIFIED) {
        return Ok([[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    }
    let (source, target) = (colours_of(from)?, colours_of(to)?);
    let columns = source.map(|colour| amounts_of(colour, target));
    Ok(std::array::from_fn(|row| columns.map(|column| column[row])))
}

/// The XYZ of red, green and blue, each as bright as it is in D65 white.
fn colours_of(primaries: Primaries) -> Result<Matrix> {
    let points = match primaries {
        Primaries::BT709 => [[0.64, 0.33], [0.3, 0.6], [0.15, 0.06]],
        Primaries::BT2020 => [[0.708, 0.292], [0.17, 0.797], [0.131, 0.046]],
        Primaries::P3 => [[0.68, 0.32], [0.265, 0.69], [0.15, 0.06]],
        Primaries(code) => {
            return Err(Error::invalid(
                "primaries",
                format!("code {code} is none of BT.709, BT.2020 and P3"),
            ));
        }
    };
    let xyz = |[x, y]: [f64; 2]| [x, y, 1.0 - x - y];
    let (colours, white) = (points.map(xyz), xyz([0.3127, 0.329]));
    let amounts = amounts_of(white, colours);
    Ok(std::array::from_fn(|at| colours[at].map(|part| part * amounts[at])))
}

/// How much of each of three colours makes `colour`, by Cramer's rule.
fn amounts_of(colour: [f64; 3], colours: Matrix) -> [f64; 3] {
    let determinant = |[a, b, c]: Matrix| {
        (0..3)
            .map(|at| {
                a[at] * (b[(at + 1) % 3] * c[(at + 2) % 3] - b[(at + 2) % 3] * c[(at + 1) % 3])
            })
            .sum::<f64>()
    };
    std::array::from_fn(|at| {
        let mut replaced = colours;
        replaced[at] = colour;
        determinant(replaced) / determinant(colours)
    })
}
