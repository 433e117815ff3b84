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

/// A pixel of a page of smoothed glyphs that repeat, in two inks, with a rule and a dithered margin.
pub fn page(component: usize, x: usize, y: usize) -> u16 {
    let (line, letter) = (y / 13, x / 7);
    if x % 230 >= 190 {
        return (30_000 + 9 * y + 40 * component + [0, 128, 192, 64][x % 2 + y % 2 * 2]) as u16;
    }
    let glyph = hash(line * 500 + letter) as usize % 9;
    let stroke = hash(glyph * 100 + x % 7 * 13 + y % 13 / 3) as usize;
    let is_inked = glyph > 0 && x % 7 < 5 && y % 13 < 9 && stroke % 5 < 3;
    let cover = if line % 5 == 4 && y % 13 == 11 {
        4
    } else if is_inked {
        1 + stroke / 5 % 4
    } else {
        0
    };
    let ink = if letter % 11 < 3 { [2000, 25_000, 65_535, 0][component] } else { 3000 * component };
    ((56_000 * (4 - cover) + ink * cover) / 4) as u16
}

/// `pixel` takes the component and a place in whole pixels, which chroma may have fewer of.
pub fn draw_pixels(format: Format, pixel: impl Fn(usize, usize, usize) -> u16) -> Frame {
    draw(format, |component, x, y| {
        let [across, down] = format.layout.subsampling(component);
        pixel(component, x << across, y << down)
    })
}

pub fn screen(format: Format) -> Frame {
    draw_pixels(format, page)
}

/// Smooth enough to be moved by fractions of a pixel.
pub fn landscape(component: usize, x: f64, y: f64) -> u16 {
    let wave = |number: usize| {
        let [across, down] =
            [0, 1].map(|axis| f64::from(hash(2 * number + axis) % 2001) / 1000.0 - 1.0);
        ((across * x + down * y) * 0.12 * number as f64 + component as f64).sin()
    };
    (32_768.0 + (1..9).map(wave).sum::<f64>() * 3500.0) as u16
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
