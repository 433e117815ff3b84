//! Registration by phase correlation.
//!
//! Both pictures are summed over their channels and sharpened, which takes off offsets and slopes. A first round
//! finds the shift. Later ones fade both out around just the part that they share, and take the shift so far
//! out of the spectrum, so that neither the edges nor the fit of the peak can pull at the result.

mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
mod grey;

use upsweep::runtime::blocking::blocking;
#[cfg(feature = "gpu")]
use upsweep::runtime::cost::{Job, Workload};
use upsweep::runtime::cpu::Cpu;
use upsweep::{Device, Error, Result};

use self::grey::Grey;
use crate::fft::{LONGEST_LINE, lengths};
use crate::{Intensity, Picture, Size};

/// For each round, the power of its magnitude that the spectrum is divided by. A fixed slope does the rest of
/// the whitening: all of it by magnitude would let a smooth picture's rounding outvote the picture.
const WHITENING: [f32; 4] = [0.5, 0.25, 0.25, 0.25];
/// The width of the peak in pixels. A narrower one would trust frequencies that resampling distorts.
const PEAK_WIDTH: f32 = 1.5;
/// The share of a side over which each edge fades.
const TAPER: f32 = 0.25;

/// How far a picture's content has moved from the reference, in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Shift {
    /// To the right.
    pub dx: f32,
    /// Down.
    pub dy: f32,
    /// How well the phases agree: 1 for a clean shift, under about 0.3 for unrelated pictures, and 0 for a flat one.
    pub score: f32,
}

/// The sides of the transforms for pictures of these sides, where none may be above `longest`.
fn transform_sides(sides: [usize; 2], longest: usize) -> [usize; 2] {
    let lengths = lengths(&[1, 3], longest);
    sides.map(|side| {
        lengths[lengths.partition_point(|&length| length < side).min(lengths.len() - 1)]
    })
}

/// Finds how far pictures in host memory have moved from one reference, which is prepared once.
///
/// A clean shift of up to about a third of each side is found to 0.05 pixel. A picture above 2,048 pixels a side
/// is registered at a lower resolution first, and then by the middle of what the two share.
///
/// ```
/// use upsweep_image::{Device, Picture, Registrar, Size};
///
/// let scene = |x: usize, y: usize| ((x * x + 7 * y * y + x * y) % 251) as u8;
/// let view = |left: usize| (0..64 * 64).map(|at| scene(left + at % 64, at / 64)).collect::<Vec<_>>();
/// let (first, second, size) = (view(5), view(2), Size::new(64, 64, 1));
///
/// let mut registrar = Registrar::new(&Device::auto(), Picture::new(&first, size)?)?;
/// let shift = registrar.register(Picture::new(&second, size)?)?;
/// assert!((shift.dx - 3.0).abs() < 0.05 && shift.dy.abs() < 0.05 && shift.score > 0.9);
/// # Ok::<(), upsweep_image::Error>(())
/// ```
pub struct Registrar {
    device: Device,
    size: Size,
    reference: Grey,
    /// For the reference, at the lower resolution if it is large.
    prepared: Option<Prepared>,
    #[cfg(feature = "gpu")]
    workload: Workload,
}

enum Prepared {
    Cpu(cpu::Reference),
    #[cfg(feature = "gpu")]
    Gpu(Box<gpu::Register<f32>>),
}

/// Where one picture is registered.
enum Site {
    Cpu(Cpu),
    #[cfg(feature = "gpu")]
    Gpu(upsweep::Gpu),
}

impl Registrar {
    /// [`Device::auto`] starts on the CPU, and moves to a GPU once the pictures so far would have paid for
    /// opening it.
    pub fn new<T: Intensity>(device: &Device, reference: Picture<T>) -> Result<Self> {
        Ok(Self {
            device: device.clone(),
            size: reference.size(),
            reference: Grey::of(reference)?,
            prepared: None,
            #[cfg(feature = "gpu")]
            workload: Default::default(),
        })
    }

    /// `moving` has the reference's size.
    #[blocking]
    pub async fn register_async<T: Intensity>(&mut self, moving: Picture<'_, T>) -> Result<Shift> {
        if moving.size() != self.size {
            let [own, other] = [moving.size(), self.size]
                .map(|size| format!("{}x{}x{}", size.width, size.height, size.channels));
            let what =
                if moving.size().sides() == self.size.sides() { "channels" } else { "sizes" };
            return Err(Error::invalid(
                "picture",
                format!("the {what} differ: it is {own}, and the reference {other}"),
            ));
        }
        let moving = Grey::of(moving)?;
        #[cfg(feature = "gpu")]
        if let Some(gpu) =
            self.workload.gpu_for(&self.device, Job::REGISTER, moving.samples.len()).await?
        {
            let outcome = self.register_on(Site::Gpu(gpu.clone()), &moving).await;
            if let Some(shift) = self.device.recover(outcome)? {
                return Ok(shift);
            }
        }
        self.register_on(Site::Cpu(Cpu::of(&self.device)), &moving).await
    }

    async fn register_on(&mut self, site: Site, moving: &Grey) -> Result<Shift> {
        let (sides, longest) = (self.size.sides(), site.longest());
        let steps = sides.map(|side| side.div_ceil(longest));
        let prepared = match self.prepared.take() {
            Some(prepared) if prepared.is_on(&site) => prepared,
            _ => site.prepare(&*self.reference.reduced(steps)?).await?,
        };
        let coarse = self.prepared.insert(prepared).register(&*moving.reduced(steps)?).await?;
        if steps == [1; 2] {
            return Ok(coarse);
        }

        let whole =
            [0, 1].map(|axis| ([coarse.dx, coarse.dy][axis] * steps[axis] as f32).round() as isize);
        let whole = [0, 1]
            .map(|axis| whole[axis].clamp(1 - sides[axis] as isize, sides[axis] as isize - 1));
        let shared = [0, 1].map(|axis| (sides[axis] - whole[axis].unsigned_abs()).min(longest));
        let corner = |sign: isize| {
            [0, 1].map(|axis| {
                let own = ((sides[axis] - shared[axis]) as isize - whole[axis]) / 2;
                (own + sign * whole[axis]) as usize
            })
        };
        let part = site.prepare(&self.reference.cut(corner(0), shared)?).await?;
        let fine = part.register(&moving.cut(corner(1), shared)?).await?;
        Ok(Shift {
            dx: whole[0] as f32 + fine.dx,
            dy: whole[1] as f32 + fine.dy,
            score: fine.score,
        })
    }
}

impl std::fmt::Debug for Registrar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Registrar").field("size", &self.size).finish_non_exhaustive()
    }
}

impl Site {
    fn longest(&self) -> usize {
        match self {
            Self::Cpu(_) => LONGEST_LINE,
            #[cfg(feature = "gpu")]
            Self::Gpu(gpu) => gpu::longest(gpu),
        }
    }

    async fn prepare(&self, reference: &Grey) -> Result<Prepared> {
        Ok(match self {
            Self::Cpu(cpu) => Prepared::Cpu(cpu::Reference::new(*cpu, reference)?),
            #[cfg(feature = "gpu")]
            Self::Gpu(gpu) => {
                Prepared::Gpu(Box::new(gpu::Register::with_reference(gpu, reference).await?))
            }
        })
    }
}

impl Prepared {
    fn is_on(&self, site: &Site) -> bool {
        matches!(self, Self::Cpu(_)) == matches!(site, Site::Cpu(_))
    }

    async fn register(&self, moving: &Grey) -> Result<Shift> {
        match self {
            Self::Cpu(reference) => reference.register(moving),
            #[cfg(feature = "gpu")]
            Self::Gpu(plan) => plan.register(moving).await,
        }
    }
}
