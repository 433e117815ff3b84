//! Histogram equalisation.

#[cfg(feature = "gpu")]
pub(crate) mod gpu;

use rayon::prelude::*;
use upsweep::runtime::blocking::{blocking, checkpoint};
use upsweep::runtime::memory::collect;
use upsweep::{Bins, Device, HistogramOptions, Result};

use crate::{Format, Frame, Range};

/// Which samples of a frame are equalised, and to which levels.
#[derive(Clone, Copy, Debug)]
struct Levels {
    /// They are among so many at its start.
    samples: usize,
    /// They are the first `colours` of every `step`.
    step: usize,
    colours: usize,
    largest: u32,
    black: u32,
    white: u32,
}

impl Levels {
    fn of(format: &Format) -> Self {
        let (step, largest) = (format.layout.beside(0).len(), (1 << format.depth) - 1);
        let is_limited = match format.colour.range {
            Range::Unspecified => format.layout.is_yuv(),
            range => range == Range::Limited,
        };
        let [black, white] = if is_limited {
            [16, 235].map(|level| level << (format.depth - 8))
        } else {
            [0, largest]
        };
        let colours = if format.layout.is_rgb() { 3 } else { 1 };
        Self {
            samples: format.width as usize * format.height as usize * step,
            step,
            colours,
            largest,
            black,
            white,
        }
    }

    /// The new level for each old one, from the cumulative counts of each channel. `table.wesl` is its twin.
    fn table(&self, counts: &[u64]) -> Vec<u16> {
        let (bins, total) =
            (counts.len() / self.step, (self.samples / self.step * self.colours) as u64);
        let up_to = |level: usize| match level < self.largest as usize {
            true => (0..self.colours).map(|channel| counts[channel * bins + level]).sum(),
            false => total,
        };
        let darkest = (0..bins).map(up_to).find(|&count| count > 0).unwrap_or(total);
        let new_level = |level: usize| {
            if darkest == total {
                return level.min(self.largest as usize) as u16;
            }
            let scaled = up_to(level).saturating_sub(darkest) * u64::from(self.white - self.black);
            (f64::from(self.black) + (scaled as f64 / (total - darkest) as f64).round_ties_even())
                as u16
        };
        (0..bins).map(new_level).collect()
    }
}

/// Spreads a frame's levels evenly from black to white, as OpenCV's `equalizeHist` does. Every device gives the
/// same samples.
///
/// Of YUV it takes luma, within its range. Red, green and blue share one curve, so greys stay grey. Chroma and
/// alpha are kept, and so is a flat frame.
///
/// ```
/// use upsweep_image::{Device, Format, Frame, Layout, equalize};
///
/// let frame = Frame::new(Format::new(4, 1, Layout::Grey), vec![50, 51, 52, 60])?;
/// assert_eq!(equalize(&Device::auto(), &frame)?.bytes(), [0, 85, 170, 255]);
/// # Ok::<(), upsweep_image::Error>(())
/// ```
#[blocking]
pub async fn equalize_async(device: &Device, frame: &Frame<impl AsRef<[u8]>>) -> Result<Frame> {
    #[cfg(feature = "gpu")]
    if let Some(equalized) = gpu::whole_frame(device, &frame.view()).await? {
        return Ok(equalized);
    }
    let (levels, sample_len) = (Levels::of(&frame.format()), frame.format().sample_len());
    let options = HistogramOptions::new(Bins::per_value()).channels(levels.step);
    let (mut equalized, len) = (Frame::zeroed(frame.format())?, levels.samples * sample_len);
    equalized.bytes_mut().copy_from_slice(frame.bytes());
    let bytes = &mut equalized.bytes_mut()[..len];
    let counts = if sample_len == 1 {
        device.histogram_async(bytes, options).await?
    } else {
        let samples = collect(bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)))?;
        device.histogram_async(&samples, options).await?
    };
    let table = levels.table(counts.cumulative().counts());
    bytes.par_chunks_mut(len / frame.format().height as usize).for_each(|row| {
        checkpoint();
        for first in 0..levels.colours {
            if sample_len == 1 {
                row[first..]
                    .iter_mut()
                    .step_by(levels.step)
                    .for_each(|byte| *byte = table[usize::from(*byte)] as u8);
            } else {
                for pair in row.as_chunks_mut().0[first..].iter_mut().step_by(levels.step) {
                    *pair = table[usize::from(u16::from_le_bytes(*pair))].to_le_bytes();
                }
            }
        }
    });
    Ok(equalized)
}
