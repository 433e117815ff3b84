//! A second pass over a picture without the samples that dwarf some of its windows, such as a border of −9999.
//!
//! A window's score does not depend on what is outside it. So one that the first pass left uncertain, and that has no
//! outlier of its own, takes its score from this one.

use upsweep::{Gpu, Result};
use upsweep_gpu::plan::{Scratch, Span, Steps};

use super::pass::{Buffers, Pass, SHAPE};
use crate::Size;
use crate::gpu::picture::Source;
use crate::gpu::program;
use crate::matching::{MatchMethod, Template};
use crate::shaders::matching::{replace_outliers, usual_range};

#[derive(Debug)]
pub(super) struct WithoutOutliers {
    usual_range: usual_range::Kernel,
    replace_outliers: replace_outliers::Kernel,
    usual: Scratch,
    samples: Scratch,
    numerators: Scratch,
    pass: Pass,
}

impl WithoutOutliers {
    pub fn new(
        gpu: &Gpu,
        template: &Template,
        method: MatchMethod,
        picture: Size,
        weights: Span,
    ) -> Result<Self> {
        let [across, down] = template.0.places_in(picture)?;
        Ok(Self {
            usual_range: program(gpu, SHAPE).compile()?,
            replace_outliers: program(gpu, SHAPE).compile()?,
            usual: Scratch::new(gpu, "the usual range", 8)?,
            samples: Scratch::new(gpu, "the picture without outliers", picture.samples())?,
            numerators: Scratch::new(gpu, "numerators", across * down)?,
            pass: Pass::new(gpu, template, method, (picture, size_of::<f32>()), weights)?,
        })
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.usual.bytes()
            + self.samples.bytes()
            + self.numerators.bytes()
            + self.pass.scratch_bytes()
    }

    /// `ranges` are those of the picture's cells, from the first pass.
    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, ranges: Span<'a>, buffers: Buffers<'a>) {
        let (usual, output, picture) = (self.usual.span(), self.samples.span(), buffers.picture);
        steps.dispatch(
            &self.usual_range,
            1,
            usual_range::Args { ranges, usual, cells: ranges.len() as u32 / 8 },
        );
        let groups = (picture.size.width * picture.size.height).div_ceil(SHAPE.workgroup as usize);
        let args = replace_outliers::Args {
            input: picture.span,
            usual,
            output,
            picture: picture.params(),
        };
        steps.dispatch(&self.replace_outliers, groups, args);
        let picture = Source::of(output, picture.size, size_of::<f32>());
        self.pass.add(steps, Buffers { picture, ..buffers }, Some(self.numerators.span()));
    }
}
