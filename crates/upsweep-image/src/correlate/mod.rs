//! Cross-correlation of pictures, summed over their channels.

#[cfg(feature = "gpu")]
mod chunked;
pub(crate) mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
#[cfg(feature = "gpu")]
pub(crate) mod kernels;

use upsweep::runtime::blocking::blocking;
use upsweep::runtime::cpu::Cpu;
use upsweep::{Device, Error, Result};

use crate::{Intensity, Picture, Size, Surface};

/// The offsets at which a mask is laid on a picture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Extent {
    /// The mask's top left corner is on each pixel in turn, so the overlap shrinks as the offset grows.
    #[default]
    Forward,
    /// As `Forward`, but so many offsets.
    Offsets {
        /// Down.
        rows: usize,
        /// Across.
        columns: usize,
    },
    /// Wherever the two overlap, as in `scipy.signal.correlate`.
    Full,
    /// The middle of `Full`, of the picture's size.
    Same,
    /// Wherever the mask fits whole.
    Valid,
}

/// A checked correlation. Pairs are across, then down.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sweep {
    pub base: Size,
    pub mask: Size,
    /// Where the mask's corner is for the first output.
    pub first: [isize; 2],
    pub outputs: [usize; 2],
}

impl Sweep {
    pub fn new(base: Size, mask: Size, extent: Extent) -> Result<Self> {
        base.check_as("picture")?;
        mask.check_as("mask")?;
        mask.check_channels("mask", base)?;
        let (lead, outputs) = match extent {
            Extent::Forward => ([0; 2], base.sides()),
            Extent::Offsets { rows, columns } => ([0; 2], [columns, rows]),
            Extent::Full => {
                let lead = mask.sides().map(|side| side - 1);
                (lead, [base.width + lead[0], base.height + lead[1]])
            }
            Extent::Same => (mask.sides().map(|side| side / 2), base.sides()),
            Extent::Valid => ([0; 2], mask.places_in("mask", base)?),
        };
        Size::new(outputs[0], outputs[1], 1).check_as("extent")?;
        Ok(Self { base, mask, first: lead.map(|lead| -(lead as isize)), outputs })
    }

    fn stays_inside(&self) -> bool {
        let ends = |axis: usize| {
            self.outputs[axis] + self.mask.sides()[axis] - 1 <= self.base.sides()[axis]
        };
        self.first == [0; 2] && ends(0) && ends(1)
    }
}

/// `R[y, x] = Σ base[y + r, x + c, channel] · mask[r, c, channel]`, over the overlap.
///
/// Small masks are applied directly, and others through Fourier transforms of tiles. The error is within
/// 1e-5 of the largest value, unless nearly all of every sum cancels.
///
/// ```
/// use upsweep_image::{Device, Extent, Picture, Size, correlate};
///
/// let base = Picture::new(&[1_u8, 2, 3, 4], Size::new(4, 1, 1))?;
/// let mask = Picture::new(&[1.0_f32, 10.0], Size::new(2, 1, 1))?;
/// let found = correlate(&Device::auto(), base, mask, Extent::Forward)?;
/// assert_eq!(found.values, [21.0, 32.0, 43.0, 4.0]);
/// # Ok::<(), upsweep_image::Error>(())
/// ```
#[blocking]
pub async fn correlate_async<T: Intensity, M: Intensity>(
    device: &Device,
    base: Picture<'_, T>,
    mask: Picture<'_, M>,
    extent: Extent,
) -> Result<Surface> {
    let sweep = Sweep::new(base.size(), mask.size(), extent)?;
    // With no edge to meet, a mask that sums to 0 cancels an offset, and would leave only its rounding.
    let dc_offset = |mean: f64| if Picture::<T>::IS_WHOLE { mean.round() } else { mean } as f32;
    let (dc_offsets, mut offset) = (sweep.stays_inside().then(|| base.means().map(dc_offset)), 0.0);
    if let Some(dc_offsets) = dc_offsets {
        let means = dc_offsets
            .iter()
            .zip(mask.means())
            .map(|(&dc_offset, mean)| f64::from(dc_offset) * mean);
        offset = means.sum::<f64>() * (sweep.mask.width * sweep.mask.height) as f64;
    }
    let mut surface = centred(device, &sweep, base, dc_offsets.unwrap_or_default(), mask).await?;
    let mut is_finite = true;
    for value in &mut surface.values {
        *value += offset as f32;
        is_finite &= value.is_finite();
    }
    is_finite.then_some(surface).ok_or_else(|| Error::invalid("mask", "the sums overflow f32"))
}

async fn centred<T: Intensity, M: Intensity>(
    device: &Device,
    sweep: &Sweep,
    base: Picture<'_, T>,
    dc_offsets: [f32; 4],
    mask: Picture<'_, M>,
) -> Result<Surface> {
    #[cfg(feature = "gpu")]
    {
        use upsweep::runtime::cost::Job;
        if let Some(gpu) = device.gpu_for(Job::CORRELATE, sweep.base.samples()).await?
            && let Some(surface) =
                device.recover(chunked::correlate(gpu, sweep, base, dc_offsets, mask).await)?
        {
            return Ok(surface);
        }
    }
    cpu::correlate(Cpu::of(device), sweep, base, dc_offsets, mask)
}
