//! The dispatches that score a picture.

use upsweep::runtime::memory::check_available;
use upsweep::{Gpu, Result};
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::Scratch;
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Call, Steps};
use upsweep_gpu::tuning::Shape;

use crate::correlate::kernels::{Arguments, Correlator, with_tiling};
use crate::correlate::{Extent, Sweep};
use crate::gpu::picture::{Source, dispatches};
use crate::gpu::trusted;
use crate::matching::template::Prepared;
use crate::matching::{LEAST_SHARE, MatchMethod, Template};
use crate::{MAX_MAGNITUDE, Size};

/// The bytes of an entry of the integrals, at the most.
pub(crate) const WIDE_ENTRY: usize = 16;

const SHAPE: Shape = Shape::new(256, 4);
const REPAIR: Shape = Shape { groups: 4096, ..Shape::new(128, 1) };
/// The side of the squares whose ranges are found.
const CELL: usize = 32;
/// The columns that one workgroup integrates.
const STRIP: usize = 8;
/// The most pixels of a window that one thread repairs by itself.
const LARGEST_ALONE: usize = 512;
/// What a window costs a whole workgroup at the least, in samples.
const LEAST_TOGETHER: usize = 4096;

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
    survey: Scratch,
    /// First for the tiles' spectra, and then for the integrals.
    room: Scratch,
    /// Their count, and then the places.
    doubts: Scratch,
}

#[derive(Debug)]
struct Kernels {
    ranges: Kernel,
    survey: Kernel,
    integrate_down: Kernel,
    integrate_across: Kernel,
    score: Kernel,
    repair: Kernel,
}

impl Kernels {
    fn new(gpu: &Gpu, is_narrow: bool, area: usize) -> Result<Self> {
        let program = |name, file| Source::declare(trusted(gpu, name, SHAPE)).include(file);
        let cells = |name, file| {
            let program =
                program(name, file).typed("ranges", "vec4<f32>").constant("CELL", CELL as u32);
            program
                .with_workgroup_scan()
                .real("LARGEST", MAX_MAGNITUDE)
                .include(include_str!("totals.wgsl"))
        };
        let with_survey = |program| {
            let program = with_tiling(program).typed("survey", "vec4<f32>").params(&["tiles"]);
            program.include(include_str!("surveyed.wgsl"))
        };
        let integrals = |name, file| {
            let (entry, sums) = match is_narrow {
                true => ("vec2<u32>", include_str!("sums_narrow.wgsl")),
                false => ("vec4<u32>", include_str!("sums_wide.wgsl")),
            };
            with_survey(program(name, file))
                .typed("integrals", entry)
                .params(&["bits"])
                .include(sums)
        };
        let survey = with_survey(cells("survey tiles", include_str!("survey.wgsl")));
        let down = integrals("integrate down", include_str!("integrate_down.wgsl"));
        let score = with_method(integrals("score", include_str!("score.wgsl")))
            .vectors("corners")
            .params(&["corner_quads", "first_row", "rows", "template_height", "first_pixel"])
            .real("LEAST_SHARE", LEAST_SHARE);
        let repair = with_method(Source::declare(trusted(gpu, "repair", REPAIR)))
            .include(include_str!("repair.wgsl"))
            .typed("weights", "f32")
            .buffers(&["pixels"])
            .params(&["first_doubt", "end_doubt"]);
        let repair = if area <= LARGEST_ALONE {
            repair.include(include_str!("team_of_one.wgsl"))
        } else {
            repair
                .with_workgroup_scan()
                .include(include_str!("totals.wgsl"))
                .include(include_str!("team_of_all.wgsl"))
        };
        Ok(Self {
            ranges: cells("find ranges", include_str!("ranges.wgsl")).compile()?,
            survey: survey
                .buffers(&["doubts"])
                .params(&["footprint_width", "footprint_height"])
                .compile()?,
            integrate_down: down.constant("STRIP", STRIP as u32).constant("RUN", 8).compile()?,
            integrate_across: integrals("integrate across", include_str!("integrate_across.wgsl"))
                .with_workgroup_scan()
                .compile()?,
            score: score.compile()?,
            repair: repair.compile()?,
        })
    }
}

const MEANS: [&str; 4] = ["mean0", "mean1", "mean2", "mean3"];

fn with_method(program: Program) -> Program {
    let program = program.typed("scores", "f32").atomics("doubts").params(&MEANS);
    program
        .params(&["method", "area", "spread", "template_width"])
        .include(include_str!("method.wgsl"))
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
        let room_words =
            correlator.room_words().max(entries * WIDE_ENTRY / if is_narrow { 8 } else { 4 });
        let cells = picture.width.div_ceil(CELL) * picture.height.div_ceil(CELL);
        let pixels =
            upsweep::runtime::memory::collect(own.pixels().map(|[x, y]| (y << 16 | x) as u32))?;
        let scorer = Self {
            template: template.clone(),
            method,
            room: Scratch::new(gpu, "the picture's integrals", room_words)?,
            kernels: Kernels::new(gpu, is_narrow, own.area)?,
            weights: Scratch::with_words(gpu, "the template", bytemuck::cast_slice(&own.weights))?,
            pixels: Scratch::with_words(gpu, "the template's pixels", &pixels)?,
            corners: Scratch::with_words(
                gpu,
                "the mask's corners",
                &corner_offsets(own, picture.width + 1)?,
            )?,
            ranges: Scratch::new(gpu, "ranges", 8 * cells)?,
            survey: Scratch::new(gpu, "the tiles' survey", 8 * (correlator.tile_count() + 1))?,
            doubts: Scratch::new(gpu, "doubts", 1 + places[0] * places[1])?,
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
            &self.survey,
            &self.room,
            &self.doubts,
        ];
        own.map(Scratch::bytes).iter().sum::<u64>() + self.correlator.scratch_bytes()
    }

    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, picture: Source<'a>, scores: Span<'a>) {
        self.survey(steps, picture);
        let (mask, anchors, room) =
            (self.weights.span(), Some(self.survey.span()), self.room.span());
        self.correlator.add(
            steps,
            Arguments { base: picture, mask, is_prepared: true, anchors, room, output: scores },
        );

        let Size { width, height, channels } = picture.size;
        self.set_integrals(
            steps.call(&self.kernels.integrate_down, channels * width.div_ceil(STRIP)),
            picture,
        );
        self.set_integrals(
            steps.call(&self.kernels.integrate_across, channels * (height + 1)),
            picture,
        );
        self.score(steps, picture, scores);
    }

    fn survey<'a>(&'a self, steps: &mut Steps<'a>, picture: Source<'a>) {
        let ranges = self.ranges.span();
        picture.bind(steps.call(&self.kernels.ranges, ranges.len() / 8)).bind("ranges", ranges);
        // Floats need the whole picture's range as well.
        let groups = self.correlator.tile_count() + usize::from(picture.sample_len == 4);
        let [width, height] = self.correlator.footprint();
        self.set_survey(steps.call(&self.kernels.survey, groups), picture)
            .bind_all([("ranges", ranges), ("doubts", self.doubts.span())])
            .set_sizes([("footprint_width", width), ("footprint_height", height)]);
    }

    fn score<'a>(&'a self, steps: &mut Steps<'a>, picture: Source<'a>, scores: Span<'a>) {
        let (Template(template), [across, down]) = (&self.template, self.places());
        let (corners, channels) = (self.corners.span(), picture.size.channels);
        let first_pixel = template.pixels().next().map_or(0, |[x, y]| y * picture.size.width + x);
        for (rows, is_heavy) in dispatches(down, 4 * across * corners.len() * channels) {
            let call = steps.call(
                &self.kernels.score,
                (across * rows.len()).div_ceil(SHAPE.workgroup as usize),
            );
            self.set_method(self.set_integrals(call, picture), scores)
                .heavy(is_heavy)
                .bind("corners", corners)
                .set_sizes([
                    ("corner_quads", corners.len() / 4),
                    ("first_row", rows.start),
                    ("rows", rows.len()),
                ])
                .set_sizes([
                    ("template_height", template.size.height),
                    ("first_pixel", first_pixel),
                ]);
        }
        // The host cannot know how many are in doubt. Dispatches past the last one end at once.
        let is_alone = template.area <= LARGEST_ALONE;
        let (teams, least) =
            if is_alone { (REPAIR.workgroup as usize, 1) } else { (1, LEAST_TOGETHER) };
        for (doubts, is_heavy) in dispatches(across * down, (template.area * channels).max(least)) {
            let call = steps.call(
                &self.kernels.repair,
                doubts.len().div_ceil(teams).min(REPAIR.groups as usize),
            );
            self.set_method(picture.bind(call), scores)
                .heavy(is_heavy)
                .bind_all([("weights", self.weights.span()), ("pixels", self.pixels.span())])
                .set_sizes([("first_doubt", doubts.start), ("end_doubt", doubts.end)]);
        }
    }

    fn set_survey<'a, 'c>(
        &'a self,
        call: &'c mut Call<'a>,
        picture: Source<'a>,
    ) -> &'c mut Call<'a> {
        let call = self.correlator.set_tiling(picture.bind(call));
        call.bind("survey", self.survey.span()).set("tiles", self.correlator.tile_count() as u32)
    }

    fn set_integrals<'a, 'c>(
        &'a self,
        call: &'c mut Call<'a>,
        picture: Source<'a>,
    ) -> &'c mut Call<'a> {
        // A window's sum of squares must fit 64 bits.
        let bits = ((63 - self.template.0.area.next_power_of_two().ilog2()) / 2).min(24);
        self.set_survey(call, picture).bind("integrals", self.room.span()).set("bits", bits)
    }

    fn set_method<'a, 'c>(&'a self, call: &'c mut Call<'a>, scores: Span<'a>) -> &'c mut Call<'a> {
        let Prepared { size, area, moments, .. } = *self.template.0;
        call.bind_all([("scores", scores), ("doubts", self.doubts.span())])
            .set_all(MEANS.into_iter().zip(moments.means.map(|mean| (mean as f32).to_bits())))
            .set_all([
                ("method", self.method as u32),
                ("spread", (moments.spread as f32).to_bits()),
            ])
            .set_sizes([("area", area), ("template_width", size.width)])
    }
}
