//! Registration by phase correlation, as a plan.
//!
//! Both pictures are summed over their channels and sharpened, which takes off offsets and slopes. A first round
//! finds the shift. Later ones fade both out around just the part that they share, and take the shift so far
//! out of the spectrum, so that neither the edges nor the fit of the peak can pull at the result.

use std::marker::PhantomData;

use upsweep::runtime::plan::labelled;
use upsweep::runtime::plan::sized;
use upsweep::{Gpu, Len, Recorder, Reduce, Result, Slice};
use upsweep_gpu::plan::{Player, Scratch, Shape, Span, Steps, check_disjoint};

use super::Shift;
use crate::fft::gpu::{Axis, Fft, Planes};
use crate::fft::{LONGEST_LINE, lengths};
use crate::gpu::picture::Source;
use crate::gpu::program;
use crate::shaders::register::{cross_power, fit, forward_rows, inverse_rows, sharpen};
use crate::{Intensity, Size};

const SHAPE: Shape = Shape::new(256, 1);
/// For each round, the power of its magnitude that the spectrum is divided by. A fixed slope does the rest of
/// the whitening: all of it by magnitude would let a smooth picture's rounding outvote the picture.
const WHITENING: [f32; 4] = [0.5, 0.25, 0.25, 0.25];
/// The width of the peak in pixels. A narrower one would trust frequencies that resampling distorts.
const PEAK_WIDTH: f32 = 1.5;
/// The share of a side over which each edge fades.
const TAPER: f32 = 0.25;

/// The sides of the transforms for pictures of these sides, where none may be above `longest`.
fn transform_sides(sides: [usize; 2], longest: usize) -> [usize; 2] {
    let lengths = lengths(&[1, 3], longest);
    sides.map(|side| {
        lengths[lengths.partition_point(|&length| length < side).min(lengths.len() - 1)]
    })
}

/// A plan that finds how far pictures of `T` on the GPU have moved from a reference of their size.
///
/// It finds a clean shift of up to about a third of each side, to 0.05 pixel. [`crate::Registrar`] does more.
///
/// Nothing checks the samples. Floats must be numbers, with details between 1e-12 and 1e12.
///
/// ```
/// use upsweep_image::{Gpu, Register, Shift, Size};
///
/// let gpu = Gpu::new()?;
/// let plan = Register::<u8>::builder(Size::new(64, 64, 1)).build(&gpu)?;
/// let scene = |x: usize, y: usize| ((x * x + 7 * y * y + x * y) % 251) as u8;
/// let view = |top: usize| (0..64 * 64).map(|at| scene(at % 64, top + at / 64)).collect::<Vec<_>>();
/// let (first, second, shift) = (gpu.upload(&view(0))?, gpu.upload(&view(4))?, gpu.upload(&[Shift::default()])?);
///
/// let mut encoder = gpu.device().create_command_encoder(&Default::default());
/// plan.record_reference(&mut encoder, &first)?;
/// plan.record(&mut encoder, &second, &shift)?;
/// gpu.queue().submit([encoder.finish()]);
/// assert!((gpu.download::<Shift>(&shift)?[0].dy + 4.0).abs() < 0.05);
/// # Ok::<(), upsweep_image::Error>(())
/// ```
#[derive(Debug)]
pub struct Register<T> {
    gpu: Gpu,
    size: Size,
    /// The sides of the boxes that the first round takes for pixels.
    steps: [usize; 2],
    fft: Fft,
    sharpen: sharpen::Kernel,
    forward_rows: forward_rows::Kernel,
    cross_power: cross_power::Kernel,
    inverse_rows: inverse_rows::Kernel,
    argmax: Reduce<f32, u32>,
    fit: fit::Kernel,
    /// Of the reference, and of the moving picture.
    sharp: [Scratch; 2],
    /// The reference's for the first round; its own for a later one, and then the surface; the moving picture's.
    spectra: [Scratch; 3],
    highest: Scratch,
    sample: PhantomData<T>,
}

/// The settings of a [`Register`].
#[derive(Clone, Debug)]
#[must_use]
pub struct RegisterBuilder<T> {
    label: Option<String>,
    size: Size,
    sample: PhantomData<T>,
}

/// The longest side of a spectrum that fits a binding.
fn longest(gpu: &Gpu) -> usize {
    let most = ((gpu.profile().max_bytes / 8) as usize).isqrt().min(LONGEST_LINE);
    transform_sides([most; 2], most)[0]
}

impl<T: Intensity> RegisterBuilder<T> {
    upsweep::label_setting!();

    /// Compiles the kernels and allocates the scratch.
    pub fn build(&self, gpu: &Gpu) -> Result<Register<T>> {
        let gpu = &gpu.for_plan(self.label.as_deref());
        let Self { size, sample, .. } = *self;
        size.check_as("picture")?;
        let fft = Fft::new(gpu, transform_sides(size.sides(), longest(gpu)))?;
        let (rows, columns) = (fft.program(gpu, Axis::Rows), fft.program(gpu, Axis::Columns));
        let sharp = || Scratch::new(gpu, "a sharpened picture", size.width * size.height);
        let spectrum = || Scratch::new(gpu, "a spectrum", fft.plane_words());
        Ok(Register {
            gpu: gpu.clone(),
            size,
            steps: size.sides().map(|side| side.div_ceil(longest(gpu))),
            sharpen: program(gpu, SHAPE).compile()?,
            inverse_rows: rows.compile()?,
            forward_rows: rows.with(forward_rows::Constants { taper: TAPER }).compile()?,
            cross_power: columns
                .with(cross_power::Constants { peak_width: PEAK_WIDTH })
                .compile()?,
            argmax: Reduce::builder().argmax().capacity(fft.sides[0] * fft.sides[1]).build(gpu)?,
            fit: program(gpu, Shape::new(1, 1)).compile()?,
            sharp: [sharp()?, sharp()?],
            spectra: [spectrum()?, spectrum()?, spectrum()?],
            highest: Scratch::new(gpu, "the highest place", 1)?,
            fft,
            sample,
        })
    }
}

impl<T: Intensity> Register<T> {
    /// For pictures of this size.
    pub fn builder(size: Size) -> RegisterBuilder<T> {
        RegisterBuilder { label: None, size, sample: PhantomData }
    }

    /// Records the preparing of `reference`, which the plan then keeps. Until then it is flat.
    #[labelled]
    pub fn record_reference<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        reference: impl Into<Slice<'a, T>>,
    ) -> Result<()> {
        let (reference, mut steps) =
            (Source::new("reference", reference, self.size)?, Steps::default());
        self.add_sharpen(&mut steps, reference, false, self.steps);
        let planes = self.add_rows(&mut steps, false, None);
        self.fft.spectrum(&mut steps, planes);
        if self.steps != [1; 2] {
            self.add_sharpen(&mut steps, reference, false, [1; 2]);
        }
        Ok(steps.record(&self.gpu, encoder)?)
    }

    /// Records the finding of how far `moving` has moved, into the first element of `shift`.
    #[labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        moving: impl Into<Slice<'a, T>>,
        shift: impl Into<Slice<'a, Shift>>,
    ) -> Result<()> {
        let (moving, shift) =
            (Source::new("moving", moving, self.size)?, sized("shift", shift, 1)?);
        check_disjoint(&[shift], [moving.span])?;
        let ([across, down], surface) = (self.fft.sides, &self.spectra[1]);
        for (round, whitening) in WHITENING.into_iter().enumerate() {
            let (mut steps, so_far) = (Steps::default(), (round > 0).then_some(shift));
            let boxes = if round == 0 { self.steps } else { [1; 2] };
            if round == 0 || round == 1 && self.steps != boxes {
                self.add_sharpen(&mut steps, moving, true, boxes);
            }
            if round > 0 {
                let planes = self.add_rows(&mut steps, false, so_far);
                self.fft.spectrum(&mut steps, planes);
            }
            let planes = self.add_rows(&mut steps, true, so_far);
            let (roots, spectra, is_first) =
                (self.fft.roots(), planes.spectra, (round == 0).into());
            let (groups, fft) = self.fft.pass(Axis::Columns, planes);
            let args = cross_power::Args {
                roots,
                spectra,
                others: self.spectra[round.min(1)].span(),
                shift: so_far.unwrap_or_default(),
                fft,
                is_first,
                kept_rows: down as u32,
                whitening,
            };
            steps.dispatch(&self.cross_power, groups, args);
            let (groups, fft) = self.fft.pass(Axis::Rows, planes);
            steps.dispatch(
                &self.inverse_rows,
                groups,
                inverse_rows::Args { roots, spectra, surface: surface.span(), fft },
            );
            steps.record(&self.gpu, encoder)?;

            self.argmax.record(
                encoder,
                surface.buffer(),
                self.highest.buffer(),
                Len::Exactly(across * down),
            )?;
            let mut steps = Steps::default();
            let [[across, down], [width, height], [step_x, step_y]] =
                [self.fft.sides, self.size.sides(), boxes]
                    .map(|sides| sides.map(|side| side as u32));
            let (surface, highest) = (surface.span(), self.highest.span());
            let args = fit::Args {
                surface,
                highest,
                shift,
                is_first,
                across,
                down,
                width,
                height,
                step_x,
                step_y,
            };
            steps.dispatch(&self.fit, 1, args);
            steps.record(&self.gpu, encoder)?;
        }
        Ok(())
    }

    /// The device memory that the plan holds.
    pub fn scratch_bytes(&self) -> u64 {
        let own = self.sharp.iter().chain(&self.spectra).chain([&self.highest]);
        own.map(Scratch::bytes).sum::<u64>()
            + self.fft.scratch_bytes()
            + self.argmax.scratch_bytes()
    }

    fn add_sharpen<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        picture: Source<'a>,
        is_moving: bool,
        [x, y]: [usize; 2],
    ) {
        let pixels = (self.size.width / x) * (self.size.height / y);
        let (sharp, step_x, step_y) =
            (self.sharp[usize::from(is_moving)].span(), x as u32, y as u32);
        let args =
            sharpen::Args { input: picture.span, sharp, picture: picture.params(), step_x, step_y };
        steps.dispatch(&self.sharpen, pixels.div_ceil(SHAPE.tile()), args);
    }

    /// Without a shift so far, it is the first round.
    fn add_rows<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        is_moving: bool,
        so_far: Option<Span<'a>>,
    ) -> Planes<'a> {
        let spectra = self.spectra[if is_moving { 2 } else { so_far.is_some().into() }].span();
        let planes = Planes { spectra, tiles: 1, planes: 1, rows: self.fft.sides[1] };
        let [x, y] = if so_far.is_some() { [1; 2] } else { self.steps };
        let (groups, fft) = self.fft.pass(Axis::Rows, planes);
        let args = forward_rows::Args {
            roots: self.fft.roots(),
            spectra,
            sharp: self.sharp[usize::from(is_moving)].span(),
            shift: so_far.unwrap_or_default(),
            fft,
            is_first: so_far.is_none().into(),
            width: (self.size.width / x) as u32,
            height: (self.size.height / y) as u32,
            is_moving: is_moving.into(),
        };
        steps.dispatch(&self.forward_rows, groups, args);
        planes
    }
}
