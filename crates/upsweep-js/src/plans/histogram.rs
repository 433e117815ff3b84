//! Histograms of slices and of textures.

use upsweep::planning::{Code, HistogramKernels, HistogramSettings};
use upsweep::{Bins, Error, HistogramOptions, Result};
use upsweep_gpu::plan::{Player, Steps};

use super::{AnyPlan, Input, Planned};
use crate::fields::{Fields, missing};
use crate::numbers::{Type, with_type};

struct Histogram(Input, HistogramKernels);

fn bins(fields: &Fields) -> Result<Bins> {
    let bins = if let Some(edges) = fields.numbers::<f64>("edges", "a number")? {
        Bins::edges(edges)
    } else {
        let count = fields.needed_count("count")?;
        match fields.numbers("range", "a number")?.as_deref() {
            None => Bins::spanning(count),
            Some(&[low, high]) => Bins::even(count, low, high),
            Some(_) => return Err(Error::invalid("range", "it must be a low end and a high end")),
        }
    };
    Ok(if fields.flag("clamped")? { bins.clamped() } else { bins })
}

pub(super) fn build(gpu: &dyn Player, fields: &Fields, code: &Code) -> Result<Planned> {
    let bins = fields.object("bins")?.map_or_else(|| Ok(Bins::per_value()), bins)?;
    let mut options = HistogramOptions::new(bins).channels(fields.count("channels")?.unwrap_or(1));
    if let Some(rows) = fields.object("rows")? {
        options = options.rows(rows.needed_count("width")?, rows.needed_count("stride")?);
    }
    let percents = fields.numbers("percentiles", "a number")?.unwrap_or_default();
    let settings = HistogramSettings {
        options,
        cumulative: fields.flag("cumulative")?,
        texture: None,
        percents,
    };
    let number = Type::optional(fields, "type")?.ok_or_else(|| missing("type"))?;
    let input = Input::new(gpu, fields, number.bytes, code)?;
    Ok(Box::new(Histogram(
        input,
        with_type!(number, T => HistogramKernels::new::<T>(gpu, &settings, code))?,
    )))
}

impl AnyPlan for Histogram {
    fn add<'a>(&'a self, steps: &mut Steps<'a>, given: &'a Fields) -> Result<()> {
        let (Self(_, kernels), (length, [input])) = (self, self.0.resolve(given)?);
        let (range, percentiles) =
            (given.optional_span("range", 4)?, given.optional_span("percentiles", 4)?);
        let outputs = kernels.outputs(given.span("counts", 4)?, range, percentiles)?;
        kernels.check(input, outputs, length)?;
        kernels.add(steps, input, outputs, length);
        Ok(())
    }
}
