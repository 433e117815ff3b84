//! Resizing of frames.

#[cfg(feature = "gpu")]
mod chunked;
mod convolve;
mod cpu;
mod geometry;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "gpu")]
mod kernels;

use upsweep::runtime::blocking::blocking;
use upsweep::runtime::cpu::Cpu;
use upsweep::{Device, Result};

use self::geometry::Part;
use crate::{Format, Frame};

/// How new samples are made from old ones. All but `Nearest` widen as a picture shrinks, so it does not alias.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// The old sample under the new one's middle.
    Nearest,
    /// The mean of the area that it covers. Halving and quartering have fast paths.
    Area,
    /// A triangle.
    Bilinear,
    /// Lanczos with three lobes.
    #[default]
    Lanczos,
}

/// The settings that do not depend on a frame.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Method {
    filter: Filter,
    weighs_by_alpha: bool,
}

/// The formats of a pyramid below `format`: each half the last, rounding up, until there are `levels` or one is 1×1.
fn levels_below(format: Format, levels: usize) -> Vec<Format> {
    let halve = |&format: &Format| {
        let half =
            Format { width: format.width.div_ceil(2), height: format.height.div_ceil(2), ..format };
        (half != format).then_some(half)
    };
    std::iter::successors(halve(&format), halve).take(levels).collect()
}

/// Resizes frames in host memory. Devices agree within one level.
///
/// Chroma keeps its siting. Colours are weighted by alpha, so transparent pixels leave no fringe, and come
/// out black. Samples are filtered as they are stored, and all else in the format is kept.
///
/// ```
/// use upsweep_image::{Device, Filter, Format, Frame, Layout, Resizer};
///
/// let frame = Frame::new(Format::new(4, 2, Layout::Grey), vec![0, 2, 10, 10, 4, 6, 20, 20])?;
/// let mut resizer = Resizer::new(&Device::auto(), Filter::Area);
/// assert_eq!(resizer.resize(&frame, 2, 1)?.bytes(), [3, 15]);
/// assert_eq!(resizer.pyramid(&frame, usize::MAX)?[1].bytes(), [9]);
/// # Ok::<(), upsweep_image::Error>(())
/// ```
#[derive(Debug)]
pub struct Resizer {
    cpu: Cpu,
    #[cfg(feature = "gpu")]
    on_gpu: chunked::OnGpu,
    method: Method,
}

impl Resizer {
    /// [`Device::auto`] starts on the CPU, and moves to a GPU once the frames so far would have paid for
    /// opening it.
    pub fn new(device: &Device, filter: Filter) -> Self {
        Self {
            cpu: Cpu::of(device),
            #[cfg(feature = "gpu")]
            on_gpu: chunked::OnGpu::new(device),
            method: Method { filter, weighs_by_alpha: true },
        }
    }

    /// With `false`, the last of two or four components is resized like the others, and does not weigh them.
    /// That suits data such as a flow field, and colours that are premultiplied. The default is `true`.
    #[must_use]
    pub fn weigh_by_alpha(self, weighs_by_alpha: bool) -> Self {
        Self { method: Method { weighs_by_alpha, ..self.method }, ..self }
    }

    /// The same picture with other sides.
    #[blocking]
    pub async fn resize_async(
        &mut self,
        frame: &Frame<impl AsRef<[u8]>>,
        width: u32,
        height: u32,
    ) -> Result<Frame> {
        let frame = &frame.view();
        let mut resized = Frame::zeroed(Part::target(frame.format(), width, height)?)?;
        #[cfg(feature = "gpu")]
        if self.on_gpu.resize(frame, &mut resized, self.method).await?.is_some() {
            return Ok(resized);
        }
        for part in Part::all(&frame.format(), &resized.format(), self.method) {
            cpu::resize(self.cpu, &part, frame, &mut resized)?;
        }
        Ok(resized)
    }

    /// Half the frame, half of that, and so on: `levels` of them, or fewer if one is 1×1. Odd sides round up.
    #[blocking]
    pub async fn pyramid_async(
        &mut self,
        frame: &Frame<impl AsRef<[u8]>>,
        levels: usize,
    ) -> Result<Vec<Frame>> {
        let mut frames: Vec<Frame> = Vec::new();
        for level in levels_below(frame.format(), levels) {
            let above = frames.last().map_or(frame.view(), Frame::view);
            let resized = self.resize_async(&above, level.width, level.height).await?;
            frames.push(resized);
        }
        Ok(frames)
    }
}
