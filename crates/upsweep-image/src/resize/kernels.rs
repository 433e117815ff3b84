//! The dispatches that resize one part of a frame, a band of new rows at a time.

use std::ops::Range;

use upsweep::{Gpu, Result};
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::{Scratch, max_bytes};
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Call, Steps};
use upsweep_gpu::tuning::Shape;

use super::geometry::{Alpha, Part};
use crate::gpu::trusted;

const SHAPE: Shape = Shape::new(256, 4);
/// New rows that are filtered together, as one vector.
const STACK: usize = 4;
/// The most bytes of a band between the passes: about what a large GPU's cache holds.
const LARGEST_BAND: u64 = 32 << 20;

#[derive(Debug)]
pub(super) struct PartKernels {
    pub part: Part,
    /// The most new rows in a band.
    band_rows: usize,
    way: Way,
}

#[derive(Debug)]
enum Way {
    Average(Kernel, usize),
    Filter(Box<[Pass; 2]>),
}

/// Across, or down. Each new pixel or stack of rows takes from `taps` old ones.
#[derive(Debug)]
struct Pass {
    kernel: Kernel,
    taps: usize,
    first_taps: Vec<u32>,
    firsts: Scratch,
    weights: Scratch,
}

/// Some old rows of a part, and the rows of alpha that they cover.
#[derive(Clone)]
pub(super) struct Rows<'a> {
    pub rows: Range<usize>,
    pub samples: Span<'a>,
    pub alpha: Option<Span<'a>>,
}

fn lanes(part: &Part) -> usize {
    if let Alpha::Apart(..) = part.alpha { 2 } else { part.from.step }
}

fn quads(part: &Part) -> usize {
    (part.from.width * lanes(part)).div_ceil(4)
}

fn program<'a>(gpu: &'a Gpu, name: &'static str, part: &Part) -> Program<'a> {
    trusted(gpu, name, SHAPE)
        .with_bytes_in(part.sample_len())
        .with_bytes_out()
        .buffers(&["alpha"])
        .params(&[
            "largest",
            "neutral",
            "quads",
            "first_row",
            "end_row",
            "old_samples",
            "new_samples",
            "new_rows",
        ])
        .params(&["alpha_in_input", "alpha_width", "alpha_height", "halved_across", "halved_down"])
        .constant("LANES", lanes(part) as u32)
        .constant("QUAD", 4)
        .flag("WEIGHTED", part.alpha != Alpha::None)
        .flag("APART", matches!(part.alpha, Alpha::Apart(..)))
        .include(include_str!("samples.wgsl"))
}

impl Pass {
    fn across(gpu: &Gpu, part: &Part) -> Result<Self> {
        let all: Vec<_> = (0..part.to.width).map(|x| part.axes[0].taps(part.filter, x)).collect();
        let taps =
            all.iter().map(|(_, weights)| weights.len()).max().unwrap_or(0).next_multiple_of(4);
        // Neighbouring threads read neighbouring vectors.
        let mut table = vec![[0.0; 4]; taps / 4 * all.len()];
        for (x, (_, weights)) in all.iter().enumerate() {
            weights
                .iter()
                .enumerate()
                .for_each(|(tap, &weight)| table[tap / 4 * all.len() + x][tap % 4] = weight);
        }
        let program = program(gpu, "resize across", part).params(&["old_width", "new_width"]);
        let firsts = all.iter().map(|&(first, _)| first as u32).collect();
        Self::new(gpu, program.include(include_str!("across.wgsl")), taps, firsts, &table)
    }

    fn down(gpu: &Gpu, part: &Part) -> Result<Self> {
        let all: Vec<_> = (0..part.to.height).map(|y| part.axes[1].taps(part.filter, y)).collect();
        let reach = |stack: &[(usize, Vec<f32>)]| {
            stack.iter().fold((usize::MAX, 0), |(start, end), (first, weights)| {
                (start.min(*first), end.max(first + weights.len()))
            })
        };
        let reaches: Vec<_> = all.chunks(STACK).map(reach).collect();
        let taps = reaches.iter().map(|(start, end)| end - start).max().unwrap_or(0);
        let mut table = vec![[0.0; STACK]; taps * reaches.len()];
        for (y, (first, weights)) in all.iter().enumerate() {
            let entries = &mut table[y / STACK * taps + first - reaches[y / STACK].0..];
            entries.iter_mut().zip(weights).for_each(|(entry, &weight)| entry[y % STACK] = weight);
        }
        let program = program(gpu, "resize down", part)
            .params(&["first_stack", "stacks", "resumes", "finishes"])
            .constant("RUN", 3);
        let firsts = reaches.iter().map(|&(first, _)| first as u32).collect();
        Self::new(gpu, program.include(include_str!("down.wgsl")), taps, firsts, &table)
    }

    fn new(
        gpu: &Gpu,
        program: Program,
        taps: usize,
        first_taps: Vec<u32>,
        table: &[[f32; 4]],
    ) -> Result<Self> {
        let program = program
            .typed("between", "vec4<f32>")
            .typed("weights", "vec4<f32>")
            .buffers(&["firsts"]);
        Ok(Self {
            kernel: program.params(&["taps"]).compile()?,
            taps,
            firsts: Scratch::with_words(gpu, "the filter's places", &first_taps)?,
            weights: Scratch::with_words(gpu, "the filter's weights", bytemuck::cast_slice(table))?,
            first_taps,
        })
    }

    fn call<'a, 's>(
        &'a self,
        steps: &'s mut Steps<'a>,
        groups: usize,
        between: Span<'a>,
    ) -> &'s mut Call<'a> {
        let buffers = [
            ("between", between),
            ("weights", self.weights.span()),
            ("firsts", self.firsts.span()),
        ];
        steps.call(&self.kernel, groups).bind_all(buffers).set("taps", self.taps as u32)
    }
}

impl PartKernels {
    pub fn new(gpu: &Gpu, part: Part) -> Result<Self> {
        let room = max_bytes(gpu).min(LARGEST_BAND) as usize;
        let side = part
            .box_side()
            .filter(|_| part.from.step != 3 && !matches!(part.alpha, Alpha::Apart(..)));
        let (way, band_rows) = match side {
            Some(side) => {
                let program = program(gpu, "average squares", &part).constant("SIDE", side as u32);
                let kernel = program.include(include_str!("average.wgsl")).compile()?;
                (Way::Average(kernel, side), (room / (side * part.row_len(&part.from))).max(1))
            }
            None => {
                let stacks = room / STACK / (16 * quads(&part)).max(part.row_len(&part.to));
                (
                    Way::Filter(Box::new([Pass::across(gpu, &part)?, Pass::down(gpu, &part)?])),
                    stacks.max(1) * STACK,
                )
            }
        };
        Ok(Self { part, band_rows: band_rows.min(part.to.height), way })
    }

    /// The new rows of each.
    pub fn bands(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let (height, rows) = (self.part.to.height, self.band_rows);
        (0..height).step_by(rows).map(move |start| start..height.min(start + rows))
    }

    /// The old rows that a band takes from.
    pub fn rows_for(&self, band: &Range<usize>) -> Range<usize> {
        match &self.way {
            Way::Average(_, side) => band.start * side..band.end * side,
            Way::Filter(passes) => {
                let firsts =
                    passes[1].first_taps[band.start / STACK..band.end.div_ceil(STACK)].iter();
                let (start, last) = firsts.fold((usize::MAX, 0), |(low, high), &at| {
                    (low.min(at as usize), high.max(at as usize))
                });
                start..self.part.from.height.min(last + passes[1].taps)
            }
        }
    }

    pub fn between_words(&self) -> usize {
        if let Way::Filter(_) = self.way {
            self.band_rows.next_multiple_of(STACK) * 4 * quads(&self.part)
        } else {
            0
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        let Way::Filter(passes) = &self.way else { return 0 };
        passes.iter().map(|pass| pass.firsts.bytes() + pass.weights.bytes()).sum()
    }

    /// Adds what `old` gives to a band. Its rows must come in order, all at once for a mean of squares. The last
    /// write the band to `output`.
    pub fn add<'a>(
        &'a self,
        steps: &mut Steps<'a>,
        band: &Range<usize>,
        old: Rows<'a>,
        between: Span<'a>,
        output: Span<'a>,
    ) {
        let (Part { from, to, alpha, neutral, .. }, threads) =
            (self.part, SHAPE.workgroup as usize);
        let set = |call: &mut Call<'a>| {
            match old.alpha.and_then(|alpha| old.samples.joined_with(alpha)) {
                Some((both, before)) => {
                    call.bind("input", both).set("alpha_in_input", before as u32)
                }
                None => call.bind("input", old.samples).bind("alpha", old.alpha),
            };
            call.bind("output", output)
                .set_all([("largest", self.part.largest().into()), ("neutral", neutral as u32)])
                .set_sizes([
                    ("quads", quads(&self.part)),
                    ("first_row", old.rows.start),
                    ("end_row", old.rows.end),
                ])
                .set_sizes([
                    ("old_samples", from.width * from.step),
                    ("new_samples", to.width * to.step),
                    ("new_rows", band.len()),
                ]);
            if let Alpha::Apart(plane, [across, down]) = alpha {
                call.set_sizes([("alpha_width", plane.width), ("alpha_height", plane.height)])
                    .set_all([("halved_across", across), ("halved_down", down)]);
            }
        };
        let [across, down] = match &self.way {
            Way::Average(kernel, _) => {
                return set(steps.call(
                    kernel,
                    ((to.width * to.step).div_ceil(4) * band.len()).div_ceil(threads),
                ));
            }
            Way::Filter(passes) => &**passes,
        };
        let (needed, stacks) = (self.rows_for(band), band.len().div_ceil(STACK));
        let finishes = old.rows.end >= needed.end;
        set(down
            .call(steps, (stacks * quads(&self.part)).div_ceil(threads), between)
            .set_sizes([("first_stack", band.start / STACK), ("stacks", stacks)])
            .set_all([
                ("resumes", (old.rows.start > needed.start).into()),
                ("finishes", finishes.into()),
            ]));
        if finishes {
            let groups = stacks * (to.width * lanes(&self.part)).div_ceil(threads);
            set(across
                .call(steps, groups, between)
                .set_sizes([("old_width", from.width), ("new_width", to.width)]));
        }
    }
}

impl Part {
    /// The bytes of a frame that are the alpha under some old rows.
    pub(super) fn alpha_bytes(&self, rows: &Range<usize>) -> Option<Range<usize>> {
        let Alpha::Apart(plane, [_, down]) = self.alpha else { return None };
        Some(self.bytes_of(&plane, rows.start << down..plane.height.min(rows.end << down)))
    }
}
