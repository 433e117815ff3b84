//! The dispatches that score a picture.

use upsweep::runtime::memory::check_available;
use upsweep::{Gpu, Result};
use upsweep_gpu::plan::{Player, Scratch, Shape, Span, Steps};
use upsweep_gpu::same_constants;

use crate::correlate::kernels::{Arguments, Correlator};
use crate::correlate::{Extent, Sweep};
use crate::gpu::picture::{Source, dispatches};
use crate::gpu::program;
use crate::matching::template::Prepared;
use crate::matching::{LEAST_SHARE, MatchMethod, Template};
use crate::shaders::matching::method::{self, Scoring};
use crate::shaders::matching::{
    cell_ranges, integrate_across, integrate_down, rescore, score, statistics, sums,
    tile_statistics,
};
use crate::{MAX_MAGNITUDE, Size};

/// The bytes of an entry of the integrals, at the most.
pub(crate) const WIDE_ENTRY: usize = 16;

const SHAPE: Shape = Shape::new(256, 4);
const RESCORE: Shape = Shape { groups: 4096, ..Shape::new(128, 1) };
/// The side of the squares whose ranges are found.
const CELL: usize = statistics::CELL as usize;
/// The columns that one workgroup integrates.
const STRIP: usize = integrate_down::STRIP as usize;
/// The most pixels of a window that one thread rescores by itself.
const LARGEST_ALONE: usize = 512;
/// What a window costs a whole workgroup at the least, in samples.
const LEAST_TOGETHER: usize = 4096;

same_constants!(method:
    SSD = MatchMethod::Ssd,
    SSD_NORMED = MatchMethod::SsdNormed,
    CCORR = MatchMethod::Ccorr,
    CCORR_NORMED = MatchMethod::CcorrNormed,
    CCOEFF = MatchMethod::Ccoeff,
    ZNCC = MatchMethod::Zncc,
);

#[derive(Debug)]
pub(crate) struct Scorer {
    template: Template,
    method: MatchMethod,
    correlator: Correlator,
    kernels: Kernels,
    weights: Scratch,
    /// Of the pixels that count.
    pixels: Scratch,
    corners: Scratch,
    ranges: Scratch,
    statistics: Scratch,
    /// First for the tiles' spectra, and then for the integrals.
    scratch: Scratch,
    /// The places whose scores rounding may have spoilt: their count, and then each.
    uncertain: Scratch,
}

#[derive(Debug)]
struct Kernels {
    cell_ranges: cell_ranges::Kernel,
    tile_statistics: tile_statistics::Kernel,
    integrate_down: integrate_down::Kernel,
    integrate_across: integrate_across::Kernel,
    score: score::Kernel,
    rescore: rescore::Kernel,
}

impl Kernels {
    fn new(gpu: &dyn Player, narrow_sums: bool, area: usize) -> Result<Self> {
        let cells = program(gpu, SHAPE).with(statistics::Constants { largest: MAX_MAGNITUDE });
        let integrals = cells.clone().with(sums::Constants { narrow_sums });
        Ok(Self {
            cell_ranges: cells.compile()?,
            tile_statistics: cells.compile()?,
            integrate_down: integrals.compile()?,
            integrate_across: integrals.compile()?,
            score: integrals.with(score::Constants { least_share: LEAST_SHARE }).compile()?,
            rescore: program(gpu, RESCORE)
                .with(rescore::Constants { cooperates: area > LARGEST_ALONE })
                .compile()?,
        })
    }
}

/// Where each corner is in the integrals, by fours: two that are added, and two that are taken away.
fn corner_offsets(template: &Prepared, pitch: usize) -> Result<Vec<u32>> {
    let corners = template.corners()?;
    check_available(size_of_val(&corners[..]))?;
    let [added, taken] = [1, -1].map(|sign| {
        let offsets = corners.iter().flat_map(|corner| {
            std::iter::repeat_n(
                (corner.y * pitch + corner.x) as u32,
                (sign * corner.sign).max(0) as usize,
            )
        });
        let mut offsets: Vec<_> = offsets.collect();
        offsets.resize(offsets.len().next_multiple_of(2), 0);
        offsets
    });
    Ok(added
        .chunks(2)
        .zip(taken.chunks(2))
        .flat_map(|(added, taken)| [added[0], added[1], taken[0], taken[1]])
        .collect())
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
        let is_narrow = sample_len == 1 && own.area as u64 * 255 * 255 <= u32::MAX.into();
        let entries = (picture.width + 1) * (picture.height + 1) * picture.channels;
        let correlator = Correlator::new(gpu, Sweep::new(picture, own.size, Extent::Valid)?)?;
        let scratch_words =
            correlator.scratch_words().max(entries * WIDE_ENTRY / if is_narrow { 8 } else { 4 });
        let cells = picture.width.div_ceil(CELL) * picture.height.div_ceil(CELL);
        let pixels =
            upsweep::runtime::memory::collect(own.pixels().map(|[x, y]| (y << 16 | x) as u32))?;
        let scorer = Self {
            template: template.clone(),
            method,
            scratch: Scratch::new(gpu, "the picture's integrals", scratch_words)?,
            kernels: Kernels::new(gpu, is_narrow, own.area)?,
            weights: Scratch::with_words(gpu, "the template", bytemuck::cast_slice(&own.weights))?,
            pixels: Scratch::with_words(gpu, "the template's pixels", &pixels)?,
            corners: Scratch::with_words(
                gpu,
                "the mask's corners",
                &corner_offsets(own, picture.width + 1)?,
            )?,
            ranges: Scratch::new(gpu, "ranges", 8 * cells)?,
            statistics: Scratch::new(
                gpu,
                "the tiles' statistics",
                8 * (correlator.tile_count() + 1),
            )?,
            uncertain: Scratch::new(gpu, "uncertain places", 1 + places[0] * places[1])?,
            correlator,
        };
        let mut steps = Steps::default();
        scorer.correlator.prepare(&mut steps, scorer.weights.span());
        steps.submit(gpu)?;
        Ok(scorer)
    }

    pub fn places(&self) -> [usize; 2] {
        self.correlator.sweep.outputs
    }

    pub fn scratch_bytes(&self) -> u64 {
        let own = [
            &self.weights,
            &self.pixels,
            &self.corners,
            &self.ranges,
            &self.statistics,
            &self.scratch,
            &self.uncertain,
        ];
        own.map(Scratch::bytes).iter().sum::<u64>() + self.correlator.scratch_bytes()
    }

    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, picture: Source<'a>, scores: Span<'a>) {
        self.add_statistics(steps, picture);
        let (mask, statistics, scratch) =
            (self.weights.span(), self.statistics.span(), self.scratch.span());
        let arguments = Arguments {
            base: picture,
            mask,
            is_prepared: true,
            dc_offsets: Some(statistics),
            scratch,
            output: scores,
        };
        self.correlator.add(steps, arguments);

        let Size { width, height, channels } = picture.size;
        let args = integrate_down::Args {
            input: picture.span,
            statistics,
            integrals: scratch,
            picture: picture.params(),
            tiles: self.correlator.tile_count() as u32,
            level_bits: self.level_bits(),
        };
        steps.dispatch(&self.kernels.integrate_down, channels * width.div_ceil(STRIP), args);
        let args = integrate_across::Args { integrals: scratch, picture: picture.params() };
        steps.dispatch(&self.kernels.integrate_across, channels * (height + 1), args);
        self.add_scores(steps, picture, scores);
        self.add_rescoring(steps, picture, scores);
    }

    fn add_statistics<'a>(&'a self, steps: &mut Steps<'a>, source: Source<'a>) {
        let (ranges, picture, tiles) =
            (self.ranges.span(), source.params(), self.correlator.tile_count());
        let args = cell_ranges::Args { input: source.span, ranges, picture };
        steps.dispatch(&self.kernels.cell_ranges, ranges.len() / 8, args);
        let [footprint_width, footprint_height] =
            self.correlator.footprint().map(|side| side as u32);
        let args = tile_statistics::Args {
            ranges,
            statistics: self.statistics.span(),
            uncertain: self.uncertain.span(),
            picture,
            tiling: self.correlator.tiling(),
            tiles: tiles as u32,
            footprint_width,
            footprint_height,
        };
        // Floats need the whole picture's range as well.
        steps.dispatch(
            &self.kernels.tile_statistics,
            tiles + usize::from(source.sample_len == 4),
            args,
        );
    }

    fn add_scores<'a>(&'a self, steps: &mut Steps<'a>, picture: Source<'a>, scores: Span<'a>) {
        let (Template(template), [across, down]) = (&self.template, self.places());
        let (corners, channels) = (self.corners.span(), picture.size.channels);
        let first_pixel = template.pixels().next().map_or(0, |[x, y]| y * picture.size.width + x);
        for (rows, is_heavy) in dispatches(down, 4 * across * corners.len() * channels) {
            let args = score::Args {
                input: picture.span,
                statistics: self.statistics.span(),
                integrals: self.scratch.span(),
                corners,
                scores,
                uncertain: self.uncertain.span(),
                picture: picture.params(),
                tiling: self.correlator.tiling(),
                scoring: self.scoring(),
                tiles: self.correlator.tile_count() as u32,
                level_bits: self.level_bits(),
                corner_vectors: corners.len() as u32 / 4,
                first_row: rows.start as u32,
                rows: rows.len() as u32,
                template_height: template.size.height as u32,
                first_pixel: first_pixel as u32,
            };
            let groups = (across * rows.len()).div_ceil(SHAPE.workgroup as usize);
            steps.dispatch(&self.kernels.score, groups, args).is_heavy = is_heavy;
        }
    }

    /// The host cannot know how many places are uncertain. The dispatches past the last of them end at once.
    fn add_rescoring<'a>(&'a self, steps: &mut Steps<'a>, picture: Source<'a>, scores: Span<'a>) {
        let (area, [across, down]) = (self.template.0.area, self.places());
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
                scoring: self.scoring(),
                first_place: places.start as u32,
                end_place: places.end as u32,
            };
            let groups = places.len().div_ceil(per_group).min(RESCORE.groups as usize);
            steps.dispatch(&self.kernels.rescore, groups, args).is_heavy = is_heavy;
        }
    }

    /// The bits that a sample is rounded to, so that a window's sum of squares fits 64 bits.
    fn level_bits(&self) -> u32 {
        ((63 - self.template.0.area.next_power_of_two().ilog2()) / 2).min(24)
    }

    fn scoring(&self) -> Scoring {
        let Prepared { size, area, moments, .. } = *self.template.0;
        Scoring {
            means: moments.means.map(|mean| mean as f32),
            spread: moments.spread as f32,
            area: area as u32,
            template_width: size.width as u32,
            method: self.method as u32,
        }
    }
}
