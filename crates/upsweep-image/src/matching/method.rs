//! All six scores, from the moments of a window and of the template. `method.wesl` is their twin.

use super::template::Prepared;

/// How a window `I` of the picture is scored against the template `T`, as in OpenCV. Sums run over all
/// channels, and over the pixels that count.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MatchMethod {
    /// `Σ (I − T)²`. Lower is better.
    Ssd,
    /// That over `√(Σ I² · Σ T²)`, not clipped. If just one of them is all 0, it is 1.
    SsdNormed,
    /// `Σ I·T`.
    Ccorr,
    /// That over `√(Σ I² · Σ T²)`. If either is all 0, it is 0.
    CcorrNormed,
    /// `Σ I·T`, once each has lost the mean of each channel.
    Ccoeff,
    /// That, normalised to −1 to 1. If either is flat, it is 0.
    #[default]
    Zncc,
}

#[derive(Clone, Copy)]
pub(super) struct Moments {
    pub means: [f64; 4],
    /// The root of a pixel's mean squared distance from the means.
    pub spread: f64,
}

impl MatchMethod {
    /// Whether the best place is the one with the lowest score.
    pub fn is_distance(self) -> bool {
        matches!(self, Self::Ssd | Self::SsdNormed)
    }

    /// What a score is multiplied by, for higher to be better.
    pub(super) fn sign(self) -> f32 {
        if self.is_distance() { -1.0 } else { 1.0 }
    }

    #[inline(always)]
    pub(super) fn score(self, template: &Prepared, window: Moments, zncc: f64) -> f32 {
        let (own, area) = (template.moments, template.area as f64);
        let dot = |a: [f64; 4], b: [f64; 4]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
        let energy = |Moments { means, spread }| spread * spread + dot(means, means);
        let covariance = zncc * window.spread * own.spread;
        let product = covariance + dot(window.means, own.means);
        let gap = std::array::from_fn(|channel| window.means[channel] - own.means[channel]);
        let unlike = 2.0 * window.spread * own.spread * (1.0 - zncc);
        let distance = (window.spread - own.spread).powi(2) + unlike + dot(gap, gap);
        let scale = || (energy(window) * energy(own)).sqrt();
        (match self {
            Self::Ssd => area * distance,
            Self::SsdNormed if scale() == 0.0 => f64::from(distance > 0.0),
            Self::SsdNormed => distance / scale(),
            Self::Ccorr => area * product,
            Self::CcorrNormed if scale() == 0.0 => 0.0,
            Self::CcorrNormed => (product / scale()).clamp(-1.0, 1.0),
            Self::Ccoeff => area * covariance,
            Self::Zncc => zncc,
        } as f32)
            .clamp(f32::MIN, f32::MAX)
    }

    /// The score of the template against itself, and how far rounding may move that.
    pub(super) fn perfect(self, template: &Prepared) -> [f32; 2] {
        let [exact, nearly] =
            [1.0, 1.0 - 1e-5].map(|zncc| self.score(template, template.moments, zncc));
        [exact, (exact - nearly).abs() + 4.0 * f32::EPSILON * exact.abs()]
    }
}
