//! Made-up frames, and measures of them.

use upsweep_codec::{Format, Frame, Layout};

pub const LAYOUTS: [Layout; 11] = [
    Layout::Grey,
    Layout::GreyAlpha,
    Layout::Rgb,
    Layout::Rgba,
    Layout::Yuv420,
    Layout::Yuv422,
    Layout::Yuv444,
    Layout::Yuva420,
    Layout::Yuva422,
    Layout::Yuva444,
    Layout::Nv12,
];

pub fn hash(number: usize) -> u32 {
    let z = (number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((z ^ (z >> 29)).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
}

/// `sample` takes the component and the place, and gives 16 bits.
pub fn draw(format: Format, sample: impl Fn(usize, usize, usize) -> u16) -> Frame {
    let mut frame = Frame::zeroed(format).unwrap();
    for (component, plane) in format.planes().enumerate() {
        for (x, y) in (0..plane.height).flat_map(|y| (0..plane.width).map(move |x| (x, y))) {
            frame.set_sample(plane.index(x, y), sample(component, x, y) >> (16 - format.depth));
        }
    }
    frame
}

pub fn noise(format: Format) -> Frame {
    draw(format, |component, x, y| hash((y * 20_000 + x) * 4 + component) as u16)
}

/// Squares of black and white, of 2^`log` samples.
pub fn checkerboard(format: Format, log: usize) -> Frame {
    draw(
        format,
        |component, x, y| if ((x ^ y) >> log ^ component).is_multiple_of(2) { 0 } else { u16::MAX },
    )
}

/// Patches that are flat, smooth, grainy and sharp, so that every size of transform has its place.
pub fn patchwork(format: Format) -> Frame {
    draw(format, |component, x, y| {
        let grain = hash((y * 20_000 + x) * 4 + component) as usize;
        let wave =
            |at: usize, period: usize| (at % (2 * period)).abs_diff(period) * 16_000 / period;
        let smooth = 9000 + wave(x + 7 * component, 53) + wave(x + 2 * y, 89) + grain % 600;
        (match hash(x / 44 + y / 37 * 1000) % 5 {
            0 => 20_000 + 5000 * component,
            1 => smooth,
            2 => smooth + grain % 9000,
            3 => smooth + wave(3 * x + y, 11),
            _ => smooth + if hash(x / 3 + y / 5 * 1000).is_multiple_of(7) { 22_000 } else { 0 },
        }) as u16
    })
}

/// One component's samples, in rows.
pub fn samples(frame: &Frame, component: usize) -> Vec<i32> {
    let plane = frame.format().planes().nth(component).unwrap();
    (0..plane.width * plane.height)
        .map(|at| frame.sample(plane.index(at % plane.width, at / plane.width)).into())
        .collect()
}

pub fn errors(found: &Frame, given: &Frame) -> Vec<i32> {
    let pairs = |component| samples(found, component).into_iter().zip(samples(given, component));
    (0..given.format().layout.components()).flat_map(pairs).map(|(a, b)| (a - b).abs()).collect()
}

pub fn psnr(found: &Frame, given: &Frame) -> f64 {
    let errors = errors(found, given);
    let mean =
        errors.iter().map(|&error| f64::from(error).powi(2)).sum::<f64>() / errors.len() as f64;
    10.0 * (f64::from((1 << given.format().depth) - 1).powi(2) / mean).log10()
}
