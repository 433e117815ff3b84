//! An estimate of a frame's size at any step, from histograms of its coefficients. `survey.wesl` makes the same
//! histograms, and `search.wesl` the same estimate.
//!
//! A coefficient's bits follow the logarithm of its magnitude over its step. So once the magnitudes are divided by the
//! quantisation matrix and counted by their logarithms, another step only slides the histogram along one curve.

use crate::quantiser::scale;
use crate::{Preset, Stream, Tune};

/// Eight for each doubling. The first has all that is too small to count.
pub(crate) const BINS: usize = 192;
/// Magnitudes are in 1,024ths of their steps at this one.
pub(crate) const REFERENCE_STEP: u32 = 512;

/// The histogram of the 8×8 transforms' AC coefficients, and that of the differences between the means of
/// neighbouring blocks.
pub(crate) type Histograms = [[u32; BINS]; 2];

/// The histograms of two parts of a frame together.
pub(crate) fn sum(mut total: Histograms, part: Histograms) -> Histograms {
    let pairs = total.as_flattened_mut().iter_mut().zip(part.as_flattened());
    pairs.for_each(|(total, count)| *total += count);
    total
}

/// The curves, in sixteenths of a bit. Each histogram has three slopes: for the doubling that starts 1.5 doublings
/// below the step, for the next, and for all above. The last number is what a block costs.
///
/// They are least-squares fits to 23 photographs, renderings and screens, from 0.25 to 3 bits a pixel. No decoder
/// depends on them. The best preset's guess is rougher, because it will choose other transforms.
pub(crate) fn slopes(stream: &Stream) -> [u32; 7] {
    match (stream.preset(), stream.tune()) {
        (Preset::Fast, Tune::Psnr) => [51, 0, 23, 30, 0, 6, 46],
        (Preset::Fast, Tune::Visual) => [52, 3, 21, 44, 0, 10, 42],
        (Preset::Best, Tune::Psnr) => [33, 42, 11, 12, 0, 0, 24],
        (Preset::Best, Tune::Visual) => [40, 32, 14, 8, 12, 0, 35],
    }
}

/// The bits that are taken off each count, so that a frame's sum fits 32 bits.
pub(crate) fn count_shift(stream: &Stream) -> u32 {
    stream.geometry().values().ilog2().saturating_sub(19)
}

/// log2 in 1,024ths. A parabola between powers of two keeps it within a hundredth.
pub(crate) fn log2(value: u32) -> i32 {
    let whole = value.ilog2();
    let fraction = (value << (31 - whole) >> 21) - 1024;
    (1024 * whole + fraction + ((fraction * (1024 - fraction) * 355) >> 20)) as i32
}

/// log2 of the words that the frame's tiles are expected to take. It falls as the step grows.
pub(crate) fn estimate(stream: &Stream, histograms: &Histograms, step: u32) -> i32 {
    let (slopes, shift) = (slopes(stream), count_shift(stream));
    let [reference, own] = [REFERENCE_STEP, step].map(|step| log2(scale(step, stream.tune())));
    let blocks = ((stream.geometry().values() / 64) >> shift) as u32;
    // The histograms miss a little, such as the tiles' means. This stands for it, so that the step always matters.
    let mut total = 1 + blocks * (21 * 1024 - own) as u32 / 1024;
    for (counts, slopes) in histograms.iter().zip(slopes.chunks(3)) {
        for (bin, count) in (0..).zip(counts).skip(1) {
            let middle = log2(17 + 2 * (bin % 8)) + 1024 * (bin as i32 / 8 - 14);
            let above = middle + reference - own + 1536;
            let spans =
                [above.clamp(0, 1024), (above - 1024).clamp(0, 1024), (above - 2048).max(0)];
            let cost: u32 =
                spans.iter().zip(slopes).map(|(&span, slope)| span as u32 * slope).sum();
            total += ((count + (1 << shift >> 1)) >> shift) * ((cost + 512) >> 10);
        }
    }
    // A block that has anything has a cost of its own, which fades as the blocks empty.
    log2(total + (blocks * slopes[6]).min(2 * total)) + 1024 * (shift as i32 - 9)
}
