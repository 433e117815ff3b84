//! The dispatches that score a picture: a pass for all windows, perhaps a second without outliers, and then the windows
//! that are still uncertain, one by one.

use upsweep::runtime::memory::collect;
use upsweep::{Gpu, Result};
use upsweep_gpu::plan::{Scratch, Shape, Span, Steps};

use super::outliers::WithoutOutliers;
use super::pass::{Buffers, Pass};
use crate::Size;
use crate::gpu::picture::{Source, dispatches};
use crate::gpu::program;
use crate::matching::{MatchMethod, Template};
use crate::shaders::matching::rescore;

const RESCORE: Shape = Shape { groups: 4096, ..Shape::new(128, 1) };
/// The most pixels of a window that one thread rescores by itself.
const LARGEST_ALONE: usize = 512;
/// What a window costs a whole workgroup at the least, in samples.
const LEAST_TOGETHER: usize = 4096;

#[derive(Debug)]
pub(crate) struct Scorer {
    picture: Size,
    pass: Pass,
    without_outliers: Option<WithoutOutliers>,
    rescore: rescore::Kernel,
    weights: Scratch,
    /// Of the pixels that count.
    pixels: Scratch,
    /// The places whose scores rounding may have spoilt: their count, and then each.
    pub uncertain: Scratch,
}

impl Scorer {
    pub fn new(
        gpu: &Gpu,
        template: &Template,
        method: MatchMethod,
        picture: Size,
        sample_len: usize,
    ) -> Result<Self> {
        let Template(own) = template;
        let places = own.places_in(picture)?;
        let pixels = collect(own.pixels().map(|[x, y]| (y << 16 | x) as u32))?;
        let weights = Scratch::with_words(gpu, "the template", bytemuck::cast_slice(&own.weights))?;
        Ok(Self {
            picture,
            pass: Pass::new(gpu, template, method, (picture, sample_len), weights.span())?,
            without_outliers: None,
            rescore: program(gpu, RESCORE)
                .with(rescore::Constants { cooperates: own.area > LARGEST_ALONE })
                .compile()?,
            weights,
            pixels: Scratch::with_words(gpu, "the template's pixels", &pixels)?,
            uncertain: Scratch::new(gpu, "uncertain places", 1 + places[0] * places[1])?,
        })
    }

    /// After this, [`Scorer::add_second_pass`] adds one.
    pub fn expect_outliers(&mut self, gpu: &Gpu) -> Result<()> {
        if self.without_outliers.is_none() {
            let Pass { template, method, .. } = &self.pass;
            self.without_outliers = Some(WithoutOutliers::new(
                gpu,
                template,
                *method,
                self.picture,
                self.weights.span(),
            )?);
        }
        Ok(())
    }

    pub fn places(&self) -> [usize; 2] {
        self.pass.places()
    }

    pub fn scratch_bytes(&self) -> u64 {
        let own = [&self.weights, &self.pixels, &self.uncertain].map(Scratch::bytes);
        let second = self.without_outliers.as_ref().map_or(0, WithoutOutliers::scratch_bytes);
        own.iter().sum::<u64>() + self.pass.scratch_bytes() + second
    }

    fn buffers<'a>(&'a self, picture: Source<'a>, scores: Span<'a>) -> Buffers<'a> {
        Buffers { picture, weights: self.weights.span(), scores, uncertain: self.uncertain.span() }
    }

    pub fn add_first_pass<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        picture: Source<'a>,
        scores: Span<'a>,
    ) {
        self.pass.add(steps, self.buffers(picture, scores), None);
    }

    pub fn add_second_pass<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        picture: Source<'a>,
        scores: Span<'a>,
    ) {
        if let Some(second) = &self.without_outliers {
            second.add(steps, self.pass.ranges.span(), self.buffers(picture, scores));
        }
    }

    /// The host cannot know how many places are uncertain. The dispatches past the last of them end at once.
    pub fn add_rescoring<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        picture: Source<'a>,
        scores: Span<'a>,
    ) {
        let (area, [across, down]) = (self.pass.template.0.area, self.places());
        let (per_group, least) = if area <= LARGEST_ALONE {
            (RESCORE.workgroup as usize, 1)
        } else {
            (1, LEAST_TOGETHER)
        };
        for (places, is_heavy) in
            dispatches(across * down, (area * picture.size.channels).max(least))
        {
            let args = rescore::Args {
                input: picture.span,
                weights: self.weights.span(),
                pixels: self.pixels.span(),
                uncertain: self.uncertain.span(),
                scores,
                picture: picture.params(),
                scoring: self.pass.scoring(),
                first_place: places.start as u32,
                end_place: places.end as u32,
            };
            let groups = places.len().div_ceil(per_group).min(RESCORE.groups as usize);
            steps.dispatch(&self.rescore, groups, args).is_heavy = is_heavy;
        }
    }
}
