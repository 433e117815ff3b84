//! One pass over a picture, which scores every window whose score rounding leaves sound, and lists the others.

use upsweep::runtime::memory::check_available;
use upsweep::{Gpu, Result};
use upsweep_gpu::plan::{Player, Scratch, Shape, Span, Steps};
use upsweep_gpu::same_constants;

use super::masked_sums::MaskedSums;
use crate::correlate::kernels::{Arguments, Correlator};
use crate::correlate::{Extent, Sweep};
use crate::gpu::picture::{Source, dispatches};
use crate::gpu::program;
use crate::matching::template::Prepared;
use crate::matching::{LEAST_SHARE, MatchMethod, Template};
use crate::shaders::matching::method::{self, Scoring};
use crate::shaders::matching::{
    cell_ranges, integrate_across, integrate_down, score, statistics, sums, tile_statistics,
};
use crate::{MAX_MAGNITUDE, Size};

/// The bytes of an entry of the integrals, at the most.
pub(crate) const WIDE_ENTRY: usize = 16;

pub(super) const SHAPE: Shape = Shape::new(256, 4);
/// The side of the squares whose ranges are found.
const CELL: usize = statistics::CELL as usize;
/// The columns that one workgroup integrates.
const STRIP: usize = integrate_down::STRIP as usize;

same_constants!(method:
    SSD = MatchMethod::Ssd,
    SSD_NORMED = MatchMethod::SsdNormed,
    CCORR = MatchMethod::Ccorr,
    CCORR_NORMED = MatchMethod::CcorrNormed,
    CCOEFF = MatchMethod::Ccoeff,
    ZNCC = MatchMethod::Zncc,
);

#[derive(Debug)]
pub(super) struct Pass {
    pub template: Template,
    pub method: MatchMethod,
    correlator: Correlator,
    kernels: Kernels,
    corners: Scratch,
    masked_sums: Option<MaskedSums>,
    pub ranges: Scratch,
    statistics: Scratch,
    /// First for the tiles' spectra, and then for the integrals.
    scratch: Scratch,
}

/// What all the passes over a picture share.
#[derive(Clone, Copy)]
pub(super) struct Buffers<'a> {
    pub picture: Source<'a>,
    pub weights: Span<'a>,
    pub scores: Span<'a>,
    pub uncertain: Span<'a>,
}

/// What a kernel needs to turn samples into integer levels.
#[derive(Clone, Copy)]
pub(super) struct Levels<'a> {
    pub statistics: Span<'a>,
    pub tiles: u32,
    pub bits: u32,
}

#[derive(Debug)]
struct Kernels {
    cell_ranges: cell_ranges::Kernel,
    tile_statistics: tile_statistics::Kernel,
    integrate_down: integrate_down::Kernel,
    integrate_across: integrate_across::Kernel,
    score: score::Kernel,
}

impl Kernels {
    fn new(gpu: &dyn Player, narrow_sums: bool) -> Result<Self> {
        let cells = program(gpu, SHAPE).with(statistics::Constants { largest: MAX_MAGNITUDE });
        let integrals = cells.clone().with(sums::Constants { narrow_sums });
        Ok(Self {
            cell_ranges: cells.compile()?,
            tile_statistics: cells.compile()?,
            integrate_down: integrals.compile()?,
            integrate_across: integrals.compile()?,
            score: integrals.with(score::Constants { least_share: LEAST_SHARE }).compile()?,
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

/// The bits that a float is rounded to, so that a window's sum of squares fits 64 bits.
fn level_bits(template: &Prepared) -> u32 {
    ((63 - template.area.next_power_of_two().ilog2()) / 2).min(24)
}

impl Pass {
    /// For pictures of this size, with samples of so many bytes.
    pub fn new(
        gpu: &Gpu,
        template: &Template,
        method: MatchMethod,
        (picture, sample_len): (Size, usize),
        weights: Span,
    ) -> Result<Self> {
        let Template(own) = template;
        let corners = corner_offsets(own, picture.width + 1)?;
        // The highest float may round up to one bit more.
        let bits = if sample_len == 4 { level_bits(own) + 1 } else { 8 * sample_len as u32 };
        let masked_sums = MaskedSums::new(gpu, own, corners.len(), picture, bits)?;
        let is_narrow = sample_len == 1
            && own.area as u64 * 255 * 255 <= u32::MAX.into()
            && masked_sums.is_none();
        let entries = (picture.width + 1) * (picture.height + 1) * picture.channels;
        let correlator = Correlator::new(gpu, Sweep::new(picture, own.size, Extent::Valid)?)?;
        let scratch_words =
            correlator.scratch_words().max(entries * WIDE_ENTRY / if is_narrow { 8 } else { 4 });
        let cells = picture.width.div_ceil(CELL) * picture.height.div_ceil(CELL);
        let pass = Self {
            template: template.clone(),
            method,
            scratch: Scratch::new(gpu, "the picture's integrals", scratch_words)?,
            kernels: Kernels::new(gpu, is_narrow)?,
            corners: Scratch::with_words(gpu, "the mask's corners", &corners)?,
            masked_sums,
            ranges: Scratch::new(gpu, "ranges", 8 * cells)?,
            statistics: Scratch::new(
                gpu,
                "the tiles' statistics",
                8 * (correlator.tile_count() + 1),
            )?,
            correlator,
        };
        let mut steps = Steps::default();
        pass.correlator.prepare(&mut steps, weights);
        steps.submit(gpu)?;
        Ok(pass)
    }

    pub fn places(&self) -> [usize; 2] {
        self.correlator.sweep.outputs
    }

    pub fn scratch_bytes(&self) -> u64 {
        let own =
            [&self.corners, &self.ranges, &self.statistics, &self.scratch].map(Scratch::bytes);
        let masked_sums = self.masked_sums.as_ref().map_or(0, MaskedSums::scratch_bytes);
        own.iter().sum::<u64>() + self.correlator.scratch_bytes() + masked_sums
    }

    /// A second pass must keep the first one's scores, so it has a buffer of its own for its `numerators`.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        buffers: Buffers<'a>,
        numerators: Option<Span<'a>>,
    ) {
        let (picture, levels, scratch) = (buffers.picture, self.levels(), self.scratch.span());
        self.add_statistics(steps, buffers, numerators.is_some());
        let arguments = Arguments {
            base: picture,
            mask: buffers.weights,
            is_prepared: true,
            dc_offsets: Some(levels.statistics),
            scratch,
            output: numerators.unwrap_or(buffers.scores),
        };
        self.correlator.add(steps, arguments);

        let Size { width, height, channels } = picture.size;
        let args = integrate_down::Args {
            input: picture.span,
            statistics: levels.statistics,
            integrals: scratch,
            picture: picture.params(),
            tiles: levels.tiles,
            level_bits: levels.bits,
        };
        steps.dispatch(&self.kernels.integrate_down, channels * width.div_ceil(STRIP), args);
        let args = integrate_across::Args { integrals: scratch, picture: picture.params() };
        steps.dispatch(&self.kernels.integrate_across, channels * (height + 1), args);
        if let Some(masked_sums) = &self.masked_sums {
            masked_sums.add(steps, picture, levels);
        }
        self.add_scores(steps, buffers, numerators);
    }

    fn add_statistics<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        buffers: Buffers<'a>,
        is_second_pass: bool,
    ) {
        let source = buffers.picture;
        let (ranges, picture, tiles) =
            (self.ranges.span(), source.params(), self.correlator.tile_count());
        let args = cell_ranges::Args { input: source.span, ranges, picture };
        steps.dispatch(&self.kernels.cell_ranges, ranges.len() / 8, args);
        let [footprint_width, footprint_height] =
            self.correlator.footprint().map(|side| side as u32);
        let args = tile_statistics::Args {
            ranges,
            statistics: self.statistics.span(),
            uncertain: buffers.uncertain,
            picture,
            tiling: self.correlator.tiling(),
            tiles: tiles as u32,
            footprint_width,
            footprint_height,
            is_second_pass: is_second_pass.into(),
        };
        // Floats need the whole picture's range as well.
        steps.dispatch(
            &self.kernels.tile_statistics,
            tiles + usize::from(source.sample_len == 4),
            args,
        );
    }

    fn add_scores<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        buffers: Buffers<'a>,
        numerators: Option<Span<'a>>,
    ) {
        let (Buffers { picture, scores, uncertain, .. }, levels) = (buffers, self.levels());
        let (Template(template), [across, down]) = (&self.template, self.places());
        let (corners, channels) = (self.corners.span(), picture.size.channels);
        let masked_sums = self.masked_sums.as_ref().map(|masked| masked.sums.span());
        let reads = if masked_sums.is_some() { 1 } else { corners.len() };
        let first_pixel = template.pixels().next().map_or(0, |[x, y]| y * picture.size.width + x);
        for (rows, is_heavy) in dispatches(down, 4 * across * reads * channels) {
            let args = score::Args {
                input: picture.span,
                statistics: levels.statistics,
                integrals: self.scratch.span(),
                corners,
                scores,
                uncertain,
                masked_sums: masked_sums.unwrap_or_default(),
                numerators: numerators.unwrap_or_default(),
                picture: picture.params(),
                tiling: self.correlator.tiling(),
                scoring: self.scoring(),
                tiles: levels.tiles,
                level_bits: levels.bits,
                corner_vectors: reads as u32 / 4,
                is_second_pass: numerators.is_some().into(),
                first_row: rows.start as u32,
                rows: rows.len() as u32,
                template_height: template.size.height as u32,
                first_pixel: first_pixel as u32,
            };
            let groups = (across * rows.len()).div_ceil(SHAPE.workgroup as usize);
            steps.dispatch(&self.kernels.score, groups, args).is_heavy = is_heavy;
        }
    }

    fn levels(&self) -> Levels<'_> {
        let tiles = self.correlator.tile_count() as u32;
        Levels { statistics: self.statistics.span(), tiles, bits: level_bits(&self.template.0) }
    }

    pub fn scoring(&self) -> Scoring {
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
