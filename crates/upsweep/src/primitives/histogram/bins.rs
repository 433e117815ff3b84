use std::ops::{Add, Div, Mul, Sub};

use crate::types::element::Kind;
use crate::{Element, Error, Result};

/// The bins of a histogram.
///
/// Bin `i` holds the samples with `edge[i] <= x < edge[i + 1]`, and the last bin also holds its upper
/// edge. NaN and samples outside the edges are dropped. Even edges are those of `numpy.histogram`
/// to the last bit, which for `f32` samples are `f32` numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct Bins {
    form: Form,
    clamps: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Form {
    PerValue,
    Even { count: usize, low: f64, high: f64 },
    Spanning { count: usize },
    Edges(Vec<f64>),
}

impl Bins {
    /// The most bins in a channel.
    pub const MAX: usize = 1 << 20;

    /// A bin for each value of an 8- or 16-bit type, from its lowest value up.
    pub fn per_value() -> Self {
        Self::of(Form::PerValue)
    }

    /// `count` bins of one width from `low` to `high`. If those are equal, they move 0.5 apart each.
    pub fn even(count: usize, low: f64, high: f64) -> Self {
        Self::of(Form::Even { count, low, high })
    }

    /// `count` bins of one width from the lowest finite sample to the highest, in any channel. If
    /// those are equal, they move 0.5 apart each; if there is none, they are 0 and 1.
    pub fn spanning(count: usize) -> Self {
        Self::of(Form::Spanning { count })
    }

    /// The bins between these edges, which never decrease and may be infinite.
    pub fn edges(edges: impl Into<Vec<f64>>) -> Self {
        Self::of(Form::Edges(edges.into()))
    }

    /// Counts the samples below and above [`Bins::even`] or [`Bins::edges`] in the first bin and the last, whose outer
    /// edges become infinite. NaN is still dropped.
    #[must_use]
    pub fn clamped(self) -> Self {
        Self { clamps: true, ..self }
    }

    fn of(form: Form) -> Self {
        Self { form, clamps: false }
    }

    pub(super) fn spans_data(&self) -> bool {
        matches!(self.form, Form::Spanning { .. })
    }

    #[cfg(feature = "_planning")]
    pub(super) fn is_per_value(&self) -> bool {
        self.form == Form::PerValue
    }

    /// Checks that the bins suit samples of type `T`, and returns how many there are.
    pub(super) fn check<T: Element>(&self) -> Result<usize> {
        let count = match &self.form {
            Form::PerValue | Form::Spanning { .. } if self.clamps => {
                return Err(Error::invalid("bins", "only bins with a given range can be clamped"));
            }
            Form::PerValue if T::WIDTH > 16 => {
                let reason = format!("a bin per value needs 8- or 16-bit samples, not {}", T::NAME);
                return Err(Error::invalid("bins", reason));
            }
            Form::PerValue => 1 << T::WIDTH,
            &Form::Even { low, high, .. } if !(low.is_finite() && high.is_finite()) => {
                return Err(Error::invalid("range", format!("[{low}, {high}] is not finite")));
            }
            &Form::Even { low, high, .. } if low > high => {
                let reason =
                    format!("[{low}, {high}] is inverted: its low end is above its high end");
                return Err(Error::invalid("range", reason));
            }
            &Form::Even { count, .. } | &Form::Spanning { count } => count,
            Form::Edges(edges) => {
                let in_order = |pair: &[f64]| pair[0] <= pair[1];
                if let Some(at) = edges.windows(2).position(|pair| !in_order(pair)) {
                    let (edge, next) = (edges[at], edges[at + 1]);
                    let reason = format!(
                        "edge {at} is {edge} and the next {next}, but they must not decrease"
                    );
                    return Err(Error::invalid("edges", reason));
                }
                edges.len().saturating_sub(1)
            }
        };
        if !(1..=Self::MAX).contains(&count) {
            let reason = format!("there must be 1 to {} bins, not {count}", Self::MAX);
            return Err(Error::invalid("bins", reason));
        }
        Ok(count)
    }

    /// The edges of checked bins. `range` is that of the finite samples, if the bins span them.
    pub(super) fn edges_for<T: Element>(&self, range: Option<[T; 2]>) -> Vec<f64> {
        let mut edges = self.unclamped_edges(range);
        if let ([first, .., last], true) = (&mut edges[..], self.clamps) {
            (*first, *last) = (f64::NEG_INFINITY, f64::INFINITY);
        }
        edges
    }

    pub(super) fn unclamped_edges<T: Element>(&self, range: Option<[T; 2]>) -> Vec<f64> {
        let single = T::KIND == Kind::Float && T::WIDTH == 32;
        let (count, [low, high]) = match (&self.form, range) {
            (Form::Edges(edges), _) => return edges.clone(),
            (Form::PerValue, _) => (1 << T::WIDTH, [T::LOWEST.as_f64(), T::HIGHEST.as_f64() + 1.0]),
            (&Form::Even { count, low, high }, _) => (count, [low, high]),
            (&Form::Spanning { count }, None) => (count, [0.0, 1.0]),
            // NumPy computes in the type of the range, which here is that of the samples.
            (&Form::Spanning { count }, Some(range)) if single => {
                let [low, high] = range.map(|end| end.as_f64() as f32);
                return even_edges(count, low, high, |index| index as f32);
            }
            (&Form::Spanning { count }, Some(range)) => (count, range.map(T::as_f64)),
        };
        let mut edges = even_edges(count, low, high, |index| index as f64);
        if single {
            edges.iter_mut().for_each(|edge| *edge = (*edge as f32).into());
        }
        edges
    }
}

/// `numpy.linspace`, rounding for rounding. `even_edges.wesl` is its twin.
fn even_edges<F>(count: usize, mut low: F, mut high: F, number: impl Fn(usize) -> F) -> Vec<f64>
where
    F: Copy + PartialOrd + Into<f64> + Add<Output = F> + Sub<Output = F>,
    F: Mul<Output = F> + Div<Output = F>,
{
    if low == high {
        let half = number(1) / number(2);
        (low, high) = (low - half, high + half);
    }
    // A width that overflows is computed at half scale, which changes no rounding.
    let scale = number(if (high - low).into().is_finite() { 1 } else { 2 });
    let step = (high / scale - low / scale) / number(count);
    let inner = (0..count).map(|index| ((number(index) * step + low / scale) * scale).into());
    inner.map(|edge: f64| edge.min(high.into())).chain([high.into()]).collect()
}
