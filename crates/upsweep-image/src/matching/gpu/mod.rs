mod masked_sums;
mod outliers;
pub(super) mod pass;
pub(super) mod picker;
pub(super) mod scorer;

use std::marker::PhantomData;

use upsweep::runtime::plan::labelled;
use upsweep::runtime::plan::sized;
use upsweep::{Gpu, Recorder, Result, Slice};
use upsweep_gpu::plan::{Span, Steps, check_disjoint};

use self::picker::Picker;
use self::scorer::Scorer;
use super::{FindOptions, MatchMethod, Place, Template};
use crate::gpu::picture::Source;
use crate::{Intensity, Size};

/// A plan that looks for one template in pictures of `T` which are on the GPU. See [`crate::Matcher`].
///
/// If a sample is not a number within [`crate::MAX_MAGNITUDE`], all scores are NaN and no place is found.
///
/// ```
/// use upsweep_image::{FindOptions, Gpu, Match, Picture, Place, Size, Template};
///
/// let gpu = Gpu::new()?;
/// let template = Template::new(Picture::new(&[1_u8, 9, 2], Size::new(3, 1, 1))?)?;
/// let plan = Match::<u8>::builder(&template, Size::new(7, 1, 1)).build(&gpu)?;
/// let picture = gpu.upload(&[5_u8, 5, 5, 11, 19, 12, 5])?;
/// let scores = gpu.upload(&vec![0.0_f32; plan.output_size().samples()])?;
/// let (places, count) = (gpu.upload(&[Place::default()])?, gpu.upload(&[0_u32])?);
///
/// let mut encoder = gpu.device().create_command_encoder(&Default::default());
/// plan.record(&mut encoder, &picture, &scores)?;
/// plan.record_find(&mut encoder, &scores, FindOptions::new(), &places, &count)?;
/// gpu.queue().submit([encoder.finish()]);
/// assert_eq!(gpu.download::<Place>(&places)?[0].column, 3);
/// # Ok::<(), upsweep_image::Error>(())
/// ```
#[derive(Debug)]
pub struct Match<T> {
    gpu: Gpu,
    picture: Size,
    scorer: Scorer,
    picker: Picker,
    sample: PhantomData<T>,
}

/// The settings of a [`Match`].
#[derive(Clone, Debug)]
#[must_use]
pub struct MatchBuilder<T> {
    label: Option<String>,
    template: Template,
    picture: Size,
    method: MatchMethod,
    expects_outliers: bool,
    sample: PhantomData<T>,
}

impl<T: Intensity> MatchBuilder<T> {
    upsweep::label_setting!();

    /// The score. The default is [`MatchMethod::Zncc`].
    pub fn method(self, method: MatchMethod) -> Self {
        Self { method, ..self }
    }

    /// For pictures with samples that dwarf the rest, such as hot pixels or −9999 for no data. Each picture is then
    /// scored a second time without them. Scores are right either way, but otherwise such a picture may cost the
    /// template's area at every place.
    pub fn expect_outliers(self) -> Self {
        Self { expects_outliers: true, ..self }
    }

    /// Compiles the kernels and allocates the scratch. The template goes up through the queue, and its
    /// transform is submitted.
    pub fn build(&self, gpu: &Gpu) -> Result<Match<T>> {
        let gpu = &gpu.for_plan(self.label.as_deref());
        let Self { ref template, picture, method, sample, .. } = *self;
        let mut scorer = Scorer::new(gpu, template, method, picture, size_of::<T>())?;
        if self.expects_outliers {
            scorer.expect_outliers(gpu)?;
        }
        let picker = Picker::new(gpu, template, method, scorer.places())?;
        Ok(Match { gpu: gpu.clone(), picture, scorer, picker, sample })
    }
}

impl<T: Intensity> Match<T> {
    /// For pictures of this size.
    pub fn builder(template: &Template, picture: Size) -> MatchBuilder<T> {
        MatchBuilder {
            label: None,
            template: template.clone(),
            picture,
            method: MatchMethod::default(),
            expects_outliers: false,
            sample: PhantomData,
        }
    }

    /// The places where the template fits whole, with one channel.
    pub fn output_size(&self) -> Size {
        let [width, height] = self.scorer.places();
        Size::new(width, height, 1)
    }

    /// Records the scoring of every place. Samples of 8 and 16 bits are packed.
    #[labelled]
    pub fn record<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        picture: impl Into<Slice<'a, T>>,
        scores: impl Into<Slice<'a, f32>>,
    ) -> Result<()> {
        let (picture, scores) =
            (Source::new("picture", picture, self.picture)?, self.scores(scores.into())?);
        check_disjoint(&[scores], [picture.span])?;
        let mut steps = Steps::default();
        self.scorer.add_first_pass(&mut steps, picture, scores);
        self.scorer.add_second_pass(&mut steps, picture, scores);
        self.scorer.add_rescoring(&mut steps, picture, scores);
        Ok(steps.record(&self.gpu, encoder)?)
    }

    /// Records the finding of the best `places` among `scores`, and writes how many there are to the first
    /// element of `count`.
    #[labelled]
    pub fn record_find<'a>(
        &self,
        encoder: &mut dyn Recorder<impl Sized>,
        scores: impl Into<Slice<'a, f32>>,
        options: FindOptions,
        places: impl Into<Slice<'a, Place>>,
        count: impl Into<Slice<'a, u32>>,
    ) -> Result<()> {
        options.check()?;
        let (scores, mut steps) = (self.scores(scores.into())?, Steps::default());
        let (places, count) = (sized("places", places, options.top)?, sized("count", count, 1)?);
        check_disjoint(&[places, count], [scores])?;
        self.picker.add(&mut steps, scores, options, places, count);
        Ok(steps.record(&self.gpu, encoder)?)
    }

    /// The device memory that the plan holds.
    pub fn scratch_bytes(&self) -> u64 {
        self.scorer.scratch_bytes() + self.picker.scratch_bytes()
    }

    fn scores<'a>(&self, scores: Slice<'a, f32>) -> Result<Span<'a>> {
        sized("scores", scores, self.output_size().samples())
    }
}
