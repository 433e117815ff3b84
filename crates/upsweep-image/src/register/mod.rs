//! Registration: how a picture's content has moved from a reference.
//!
//! Both pictures become pyramids of their details, with the contrast evened out (`plane.rs`). A search at one level
//! finds the warp to within a pixel (`search.rs`), and all the levels that show the scene then refine it (`refine.rs`).
//! The plan in `gpu.rs` is a simpler method for clean pictures, which needs no decisions from the host.

#[cfg(feature = "gpu")]
pub(crate) mod gpu;
mod masked;
mod plane;
mod refine;
mod search;
mod warp;

use rustfft::num_complex::Complex64 as Point;
use upsweep::runtime::blocking::blocking;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::allocate;
use upsweep::{Device, Error, Result};

pub use self::masked::MaskedPicture;
use self::plane::{Plane, Pyramid};
use self::refine::Pair;
use self::search::{Found, Search};
use self::warp::{Warp, centre_of};
use crate::{Intensity, Picture, Size};

/// With a score above this, a picture has not turned by more than refinement finds, so no other turns are tried.
const UNTURNED: f64 = 0.8;

/// How far a picture's content has moved from the reference, in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Shift {
    /// To the right.
    pub dx: f32,
    /// Down.
    pub dy: f32,
    /// How well the pictures agree: 1 for a clean shift, under about 0.3 for unrelated pictures, and 0 for a flat one.
    pub score: f32,
}

/// How a picture's content has moved from the reference. It has turned and grown about the reference's centre, and then
/// shifted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Motion {
    /// To the right, in pixels. Both pictures count from their top left corners.
    pub dx: f32,
    /// Down.
    pub dy: f32,
    /// In degrees anticlockwise, from −180 to 180.
    pub angle: f32,
    /// The content's size over its size in the reference.
    pub scale: f32,
    /// The correlation of the pictures' details, less what chance gives. It is 1 for a clean motion, and 0 for flat
    /// pictures. Below 0.3, do not trust the rest.
    pub score: f32,
}

/// Which motions are looked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Model {
    /// A shift.
    #[default]
    Shift,
    /// That, and any turn.
    Rigid,
    /// Those, and a change of scale of up to 1.5 times either way.
    Similarity,
}

/// How to register. The default looks for any shift.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct RegisterOptions {
    model: Model,
    max_shift: Option<f32>,
}

impl RegisterOptions {
    /// Looks for motions of this kind.
    pub fn new(model: Model) -> Self {
        Self { model, max_shift: None }
    }

    /// Neither `dx` nor `dy` is larger than this.
    pub fn max_shift(self, pixels: f32) -> Self {
        Self { max_shift: Some(pixels), ..self }
    }
}

/// Finds how pictures in host memory have moved from one reference, which is prepared once.
///
/// The two may differ in size, and may share as little as a tenth. A clean shift is found to 0.05 pixel. Noise, hot
/// pixels, fixed dust and uneven light do little harm.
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
    options: RegisterOptions,
    reference: Pyramid,
    search: Search,
}

impl Registrar {
    /// Looks for any shift.
    pub fn new<T: Intensity>(device: &Device, reference: Picture<T>) -> Result<Self> {
        Self::with_options(device, reference.into(), RegisterOptions::default())
    }

    /// If `device` is a GPU, it does the correlations that search for a shift. The rest is on the CPU.
    pub fn with_options<T: Intensity>(
        device: &Device,
        reference: MaskedPicture<T>,
        options: RegisterOptions,
    ) -> Result<Self> {
        if options.max_shift.is_some_and(|most| most.is_nan() || most < 0.0) {
            return Err(Error::invalid("max_shift", "it must be 0 or more"));
        }
        let (cpu, size) = (Cpu::of(device), reference.size());
        let reference = Plane::grey(cpu, reference)?.pyramid(cpu)?;
        Ok(Self { device: device.clone(), size, options, reference, search: Search::default() })
    }

    /// The shift and the score of [`Registrar::motion_of`].
    #[blocking]
    pub async fn register_async<T: Intensity>(&mut self, moving: Picture<'_, T>) -> Result<Shift> {
        let Motion { dx, dy, score, .. } = self.motion_of_async(moving.into()).await?;
        Ok(Shift { dx, dy, score })
    }

    /// `moving` has the reference's channels.
    #[blocking]
    pub async fn motion_of_async<T: Intensity>(
        &mut self,
        moving: MaskedPicture<'_, T>,
    ) -> Result<Motion> {
        if moving.size().channels != self.size.channels {
            let [own, other] = [moving.size().channels, self.size.channels];
            return Err(Error::invalid(
                "picture",
                format!("the channels differ: it has {own}, and the reference {other}"),
            ));
        }
        let (cpu, RegisterOptions { model, max_shift }) = (Cpu::of(&self.device), self.options);
        let moving = Plane::grey(cpu, moving)?.pyramid(cpu)?;
        let (pair, reach) = (
            Pair {
                cpu,
                model,
                reference: &self.reference.details,
                moving: &moving.details,
                blurred: [&self.reference.blurred, &moving.blurred],
            },
            max_shift.unwrap_or(f32::MAX),
        );
        let Found { level, warp, .. } = self.search.shift(pair, reach.into(), &self.device).await?;
        let (mut warp, mut score) = pair.refine(level, warp);

        if model != Model::Shift && score < UNTURNED {
            let finalists = search::turns(pair, reach.into())?.into_iter().map(|found| {
                let finer = found.level.saturating_sub(1);
                (finer, pair.fit(finer, pair.fit(found.level, found.warp).warp))
            });
            let best = finalists.max_by(|a, b| a.1.significance().total_cmp(&b.1.significance()));
            if let Some(turned) = best
                .map(|(level, fit)| pair.refine(level, fit.warp))
                .filter(|turned| turned.1 > score)
            {
                (warp, score) = turned;
            }
        }
        let centre = centre_of(self.size.sides());
        let shift = warp.apply(centre) - centre;
        let [dx, dy] = [shift.re, shift.im].map(|shift| (shift as f32).clamp(-reach, reach));
        // A motion that the bound has cut short by much is not the one that was scored.
        let score = if (shift - Point::new(dx.into(), dy.into())).norm() > 0.5 {
            0.0
        } else {
            score as f32
        };
        let scale = if model == Model::Similarity { warp.linear.norm() as f32 } else { 1.0 };
        Ok(Motion { dx, dy, angle: 0.0 - warp.linear.arg().to_degrees() as f32, scale, score })
    }

    /// `moving` with its motion undone: floats of the reference's sides, with the channels of `moving`. They are NaN
    /// where it has nothing, or near a pixel that does not count.
    pub fn undo<T: Intensity>(&self, moving: MaskedPicture<T>, motion: Motion) -> Result<Vec<f32>> {
        let (cpu, channels, centre) =
            (Cpu::of(&self.device), moving.size().channels, centre_of(self.size.sides()));
        let linear = Point::from_polar(motion.scale.into(), -f64::from(motion.angle).to_radians());
        let warp = Warp {
            linear,
            offset: centre - linear * centre + Point::new(motion.dx.into(), motion.dy.into()),
        };
        let (mut aligned, mut scratch) = (Vec::new(), Vec::new());
        for channel in 0..channels {
            let plane = Plane::by_rows(
                cpu,
                moving.size().sides(),
                #[inline(always)]
                |y, row| moving.read(channel, y, row),
            )?;
            let plane = Plane::by_rows(
                cpu,
                self.size.sides(),
                #[inline(always)]
                |y, row| warp.resample_row(&plane, y, row, &mut scratch),
            )?;
            if channels == 1 {
                return Ok(plane.values);
            } else if channel == 0 {
                aligned = allocate(plane.values.len() * channels)?;
            }
            aligned
                .chunks_mut(channels)
                .zip(plane.values)
                .for_each(|(pixel, value)| pixel[channel] = value);
        }
        Ok(aligned)
    }
}

impl std::fmt::Debug for Registrar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Registrar")
            .field("size", &self.size)
            .field("options", &self.options)
            .finish_non_exhaustive()
    }
}
