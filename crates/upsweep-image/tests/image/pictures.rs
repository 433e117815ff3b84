//! Seeded pictures and frames.

use upsweep_image::{Format, Frame, Intensity, Layout, Picture, Size};

pub const LAYOUTS: [Layout; 11] = {
    use Layout::*;
    [Grey, GreyAlpha, Rgb, Rgba, Yuv420, Yuv422, Yuv444, Yuva420, Yuva422, Yuva444, Nv12]
};

/// From 0 up to 1.
pub fn noise(seed: usize, x: usize, y: usize) -> f64 {
    let mut z = ((seed as u64) << 44 ^ (y as u64) << 22 ^ x as u64)
        .wrapping_add(1)
        .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    ((z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 11) as f64 / (1_u64 << 53) as f64
}

#[derive(Clone)]
pub struct Owned<T> {
    pub samples: Vec<T>,
    pub size: Size,
}

impl<T: Intensity> Owned<T> {
    /// `sample` takes x, y and the channel.
    pub fn new(size: Size, sample: impl Fn(usize, usize, usize) -> T) -> Self {
        let Size { width, channels, .. } = size;
        let samples = (0..size.samples())
            .map(|at| sample(at / channels % width, at / channels / width, at % channels));
        Self { samples: samples.collect(), size }
    }

    pub fn view(&self) -> Picture<'_, T> {
        Picture::new(&self.samples, self.size).unwrap()
    }

    pub fn sample(&self, x: usize, y: usize, channel: usize) -> T {
        self.samples[(y * self.size.width + x) * self.size.channels + channel]
    }

    pub fn at(&self, x: usize, y: usize, channel: usize) -> f64 {
        f64::from(self.sample(x, y, channel).into())
    }

    pub fn cut(&self, [left, top]: [usize; 2], [width, height]: [usize; 2]) -> Self {
        Self::new(Size::new(width, height, self.size.channels), |x, y, channel| {
            self.sample(left + x, top + y, channel)
        })
    }
}

pub fn noisy_bytes(seed: usize, size: Size) -> Owned<u8> {
    Owned::new(size, |x, y, channel| (256.0 * noise(4 * seed + channel, x, y)) as u8)
}

/// `level` takes the component, x and y, and gives a share of the largest sample.
pub fn frame(format: Format, level: impl Fn(usize, usize, usize) -> f64) -> Frame {
    let (mut frame, largest) = (Frame::zeroed(format).unwrap(), f64::from((1 << format.depth) - 1));
    for (component, plane) in format.planes().enumerate() {
        for (x, y) in places(plane.width, plane.height) {
            frame.set_sample(plane.index(x, y), (level(component, x, y) * largest).round() as u16);
        }
    }
    frame
}

pub fn samples(frame: &Frame) -> Vec<u16> {
    (0..frame.bytes().len() / frame.format().sample_len())
        .map(|index| frame.sample(index))
        .collect()
}

/// x and y, in reading order.
pub fn places(width: usize, height: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..height).flat_map(move |y| (0..width).map(move |x| (x, y)))
}
