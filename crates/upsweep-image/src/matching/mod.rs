//! Template matching.
//!
//! Every method follows from three things about a window: its means, its spread, and its zncc with the
//! template. The numerator of that comes from a correlation of tiles that have lost their means. Where a
//! tile dwarfs a window, its rounding would show, and that window is computed from its own samples.

#[cfg(feature = "gpu")]
mod chunked;
mod cpu;
#[cfg(feature = "gpu")]
pub(crate) mod gpu;
mod method;
mod outliers;
mod outline;
mod peaks;
mod scaled;
mod spectral_sums;
mod template;
mod ties;
mod windows;

use upsweep::runtime::blocking::blocking;
use upsweep::runtime::cpu::Cpu;
use upsweep::{Device, Error, Result};

pub use self::method::MatchMethod;
use self::outline::Outline;
pub use self::scaled::ScaledPlace;
pub use self::template::{MAX_TEMPLATE_SIDE, Template};
use crate::{Intensity, Picture, Size, Surface};

/// The least norm of a window, as a share of its tile's, at which the correlation's rounding stays out of sight.
const LEAST_SHARE: f32 = 2e-3;

/// Where a template was found, by its top left corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Place {
    /// The column of the score.
    pub column: u32,
    /// The row of the score.
    pub row: u32,
    /// Within half a pixel of `column`: the top of the scores around it. A perfect match is not moved.
    pub x: f32,
    /// The same for `row`.
    pub y: f32,
    /// By the method.
    pub score: f32,
}

/// Which places to find. The default is the best one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct FindOptions {
    top: usize,
    threshold: Option<f32>,
}

impl FindOptions {
    /// The best place, whatever its score.
    pub fn new() -> Self {
        Self { top: 1, threshold: None }
    }

    /// At most so many places, best first, none of which overlaps a better one.
    pub fn top(self, top: usize) -> Self {
        Self { top, ..self }
    }

    /// Only places that score this or better.
    pub fn threshold(self, threshold: f32) -> Self {
        Self { threshold: Some(threshold), ..self }
    }

    fn check(&self) -> Result<()> {
        if self.threshold.is_some_and(f32::is_nan) {
            return Err(Error::invalid("threshold", "it is NaN"));
        }
        Ok(())
    }

    /// The threshold, signed so that higher is better.
    fn least(&self, method: MatchMethod) -> f32 {
        self.threshold.map_or(f32::MIN, |threshold| threshold * method.sign())
    }
}

impl Default for FindOptions {
    fn default() -> Self {
        Self::new()
    }
}

/// Looks for one template in pictures in host memory. What it prepares is kept while their size stays the same.
///
/// Normalised scores are within 1e-4 of their values in f64. A template of one colour with a mask, such as an icon, is
/// flat, so [`MatchMethod::Zncc`] and [`MatchMethod::Ccoeff`] look for its outline instead.
///
/// ```
/// use upsweep_image::{Device, FindOptions, MatchMethod, Matcher, Picture, Size, Template};
///
/// let template = Template::new(Picture::new(&[1_u8, 9, 2], Size::new(3, 1, 1))?)?;
/// let mut matcher = Matcher::new(&Device::auto(), &template, MatchMethod::Zncc);
///
/// let picture = Picture::new(&[5_u8, 5, 5, 11, 19, 12, 5], Size::new(7, 1, 1))?;
/// let places = matcher.find(picture, FindOptions::new().top(10).threshold(0.9))?;
/// assert_eq!((places.len(), places[0].x), (1, 3.0));
/// # Ok::<(), upsweep_image::Error>(())
/// ```
pub struct Matcher {
    device: Device,
    /// What is scored, which for an outline is its transparency.
    template: Template,
    /// With the size of the template that has it.
    outline: Option<(Outline, Size)>,
    method: MatchMethod,
    on_cpu: Option<(Size, cpu::Scorer)>,
    #[cfg(feature = "gpu")]
    on_gpu: chunked::OnGpu,
}

impl Matcher {
    /// [`Device::auto`] starts on the CPU, and moves to a GPU once the pictures so far would have paid for
    /// opening it.
    pub fn new(device: &Device, template: &Template, method: MatchMethod) -> Self {
        let is_blind_to_flat = matches!(method, MatchMethod::Zncc | MatchMethod::Ccoeff);
        match template.0.outline.clone().filter(|_| is_blind_to_flat) {
            Some(outline) => {
                let of_samples = Self::of_samples(device, &outline.transparency, method);
                Self { outline: Some((outline, template.size())), ..of_samples }
            }
            None => Self::of_samples(device, template, method),
        }
    }

    fn of_samples(device: &Device, template: &Template, method: MatchMethod) -> Self {
        Self {
            device: device.clone(),
            template: template.clone(),
            outline: None,
            method,
            on_cpu: None,
            #[cfg(feature = "gpu")]
            on_gpu: Default::default(),
        }
    }

    /// The best places among what [`Matcher::scores`] gave. Unlike [`Matcher::find`], it cannot tell that two
    /// windows are equal where their scores are rounded differently.
    pub fn find_in(&self, scores: &Surface, options: FindOptions) -> Result<Vec<Place>> {
        options.check()?;
        Size::new(scores.width, scores.height, 1).check_filled_by("scores", scores.values.len())?;
        peaks::best(Cpu::of(&self.device), scores, &self.template.0, self.method, options)
    }

    /// The score of every place where the template fits whole.
    #[blocking]
    pub async fn scores_async<T: Intensity>(&mut self, picture: Picture<'_, T>) -> Result<Surface> {
        match self.distances(picture)? {
            Some((distances, size)) => self.scores_of(Picture::trusted(&distances, size)).await,
            None => self.scores_of(picture).await,
        }
    }

    /// What an outline is looked for in.
    fn distances<T: Intensity>(&self, picture: Picture<T>) -> Result<Option<(Vec<f32>, Size)>> {
        let Some((outline, size)) = &self.outline else { return Ok(None) };
        size.check_channels("template", picture.size())?;
        Ok(Some((outline.distances(picture)?, Size { channels: 1, ..picture.size() })))
    }

    async fn scores_of<T: Intensity>(&mut self, picture: Picture<'_, T>) -> Result<Surface> {
        self.template.0.places_in(picture.size())?;
        #[cfg(feature = "gpu")]
        if let Some(blocks) =
            self.on_gpu.get(&self.device, &self.template, self.method, picture).await?
            && let Some(Some(scores)) = self.device.recover(blocks.scores(picture).await)?
        {
            return Ok(scores);
        }
        self.scores_on_cpu(picture)
    }

    /// The best places, with equal ones in reading order. On a GPU, the scores stay there.
    #[blocking]
    pub async fn find_async<T: Intensity>(
        &mut self,
        picture: Picture<'_, T>,
        options: FindOptions,
    ) -> Result<Vec<Place>> {
        match self.distances(picture)? {
            Some((distances, size)) => {
                self.places_in(Picture::trusted(&distances, size), options).await
            }
            None => self.places_in(picture, options).await,
        }
    }

    async fn places_in<T: Intensity>(
        &mut self,
        picture: Picture<'_, T>,
        options: FindOptions,
    ) -> Result<Vec<Place>> {
        let template = self.template.clone();
        let ties = ties::Ties { template: &template.0, method: self.method };
        let mut places = self.search(picture, options.top(options.top.saturating_add(1))).await?;
        if let Some(wider) = ties.wider_search(&places, options.top) {
            places = self.search(picture, wider).await?;
        }
        ties.settle(picture, &mut places)?;
        places.truncate(options.top);
        Ok(places)
    }

    /// The best places by their scores as they are rounded.
    async fn search<T: Intensity>(
        &mut self,
        picture: Picture<'_, T>,
        options: FindOptions,
    ) -> Result<Vec<Place>> {
        options.check()?;
        self.template.0.places_in(picture.size())?;
        #[cfg(feature = "gpu")]
        if let Some(blocks) =
            self.on_gpu.get(&self.device, &self.template, self.method, picture).await?
            && let Some(places) = self.device.recover(blocks.find(picture, options).await)?
        {
            if let Some(places) = places {
                return Ok(places);
            }
            if let Some(Some(scores)) = self.device.recover(blocks.scores(picture).await)? {
                return self.find_in(&scores, options);
            }
        }
        // `scores_async` would count the picture a second time towards opening a GPU.
        let scores = self.scores_on_cpu(picture)?;
        self.find_in(&scores, options)
    }

    fn scores_on_cpu<T: Intensity>(&mut self, picture: Picture<T>) -> Result<Surface> {
        let (size, places) = (picture.size(), self.template.0.places_in(picture.size())?);
        let scorer = match self.on_cpu.take() {
            Some((known, scorer)) if known == size => scorer,
            _ => cpu::Scorer::new(Cpu::of(&self.device), &self.template, self.method, places)?,
        };
        self.on_cpu.insert((size, scorer)).1.scores(picture)
    }
}

impl std::fmt::Debug for Matcher {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Matcher")
            .field("template", &self.template)
            .field("method", &self.method)
            .finish_non_exhaustive()
    }
}
