//! Percentiles of a histogram, which stay on the GPU.

use upsweep_gpu::plan::{Player, Scratch, Shape, Span, Steps};

use super::Bins;
use crate::runtime::kernels::program;
use crate::shaders::histogram::percentiles::{Args, Kernel};
use crate::{Element, Error, Result};

/// The most percentiles of a plan. Each takes a workgroup, which reads all the bins.
const MOST: usize = 1024;

pub(super) struct Percentiles {
    kernel: Kernel,
    pub table: Scratch,
    bins: usize,
    pub count: usize,
}

impl Percentiles {
    /// The bins must have been checked.
    pub fn new<T: Element>(gpu: &dyn Player, bins: &Bins, percents: &[f32]) -> Result<Self> {
        let invalid = |reason: String| Err(Error::invalid("percentiles", reason));
        if let Some(percent) = percents.iter().find(|percent| !(0.0..=100.0).contains(*percent)) {
            return invalid(format!("{percent} is not from 0 to 100"));
        }
        if percents.len() > MOST {
            return invalid(format!("a plan takes at most {MOST}, not {}", percents.len()));
        }
        let edges =
            Vec::from_iter(bins.unclamped_edges::<T>(None).into_iter().map(|edge| edge as f32));
        if bins.spans_data() || !edges.iter().all(|edge| edge.is_finite()) {
            return invalid(
                "they need bins with a given range, and edges that are finite as `f32`".into(),
            );
        }
        let fractions = percents.iter().map(|percent| percent / 100.0);
        let table = Vec::from_iter(edges.iter().copied().chain(fractions).map(f32::to_bits));
        Ok(Self {
            kernel: program(gpu, Shape::new(256, 1)).compile()?,
            table: Scratch::with_words(gpu, "edges and percentiles", &table)?,
            bins: edges.len() - 1,
            count: percents.len(),
        })
    }

    /// `values` has room for those of every channel.
    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, counts: Span<'a>, values: Span<'a>) {
        let (table, bins, percentiles) = (self.table.span(), self.bins as u32, self.count as u32);
        steps.dispatch(
            &self.kernel,
            values.len(),
            Args { counts, table, values, bins, percentiles },
        );
    }
}
