//! The dispatches that resize one part of a frame, a band of new rows at a time.

use std::ops::Range;

use upsweep::Result;
use upsweep_gpu::plan::{Player, Program, Scratch, Shape, Span, Steps};
use upsweep_gpu::shaders::util::input_bytes;

use super::geometry::{Alpha, Part};
use crate::shaders::resize::{across, average, down, samples};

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
    /// Each new pixel is the mean of a square with this side.
    Average(average::Kernel, usize),
    Filter(Box<(Pass<across::Kernel>, Pass<down::Kernel>)>),
}

/// Across, or down. Each new pixel or stack of rows takes from `taps` old ones.
#[derive(Debug)]
struct Pass<K> {
    kernel: K,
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

fn vectors(part: &Part) -> usize {
    (part.from.width * lanes(part)).div_ceil(4)
}

fn program<'a>(gpu: &'a dyn Player, part: &Part) -> Program<'a> {
    let (weighted, apart) = (part.alpha != Alpha::None, matches!(part.alpha, Alpha::Apart(..)));
    crate::gpu::program(gpu, SHAPE)
        .with(input_bytes::Constants { item_bytes: part.sample_len() as u32 })
        .with(samples::Constants { lanes: lanes(part) as u32, weighted, apart })
}

impl Pass<across::Kernel> {
    fn across(gpu: &dyn Player, part: &Part) -> Result<Self> {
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
        let firsts = all.iter().map(|&(first, _)| first as u32).collect();
        Self::new(gpu, program(gpu, part).compile()?, taps, firsts, &table)
    }
}

impl Pass<down::Kernel> {
    fn down(gpu: &dyn Player, part: &Part) -> Result<Self> {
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
        let firsts = reaches.iter().map(|&(first, _)| first as u32).collect();
        Self::new(gpu, program(gpu, part).compile()?, taps, firsts, &table)
    }
}

impl<K> Pass<K> {
    fn new(
        gpu: &dyn Player,
        kernel: K,
        taps: usize,
        first_taps: Vec<u32>,
        table: &[[f32; 4]],
    ) -> Result<Self> {
        Ok(Self {
            kernel,
            taps,
            firsts: Scratch::with_words(gpu, "the filter's places", &first_taps)?,
            weights: Scratch::with_words(gpu, "the filter's weights", bytemuck::cast_slice(table))?,
            first_taps,
        })
    }

    fn scratch_bytes(&self) -> u64 {
        self.firsts.bytes() + self.weights.bytes()
    }
}

impl PartKernels {
    pub fn new(gpu: &dyn Player, part: Part) -> Result<Self> {
        let band_bytes = gpu.profile().max_bytes.min(LARGEST_BAND) as usize;
        let side = part
            .box_side()
            .filter(|_| part.from.step != 3 && !matches!(part.alpha, Alpha::Apart(..)));
        let (way, band_rows) = match side {
            Some(side) => {
                let kernel =
                    program(gpu, &part).with(average::Constants { side: side as u32 }).compile()?;
                (
                    Way::Average(kernel, side),
                    (band_bytes / (side * part.row_len(&part.from))).max(1),
                )
            }
            None => {
                let stacks = band_bytes / STACK / (16 * vectors(&part)).max(part.row_len(&part.to));
                (
                    Way::Filter(Box::new((Pass::across(gpu, &part)?, Pass::down(gpu, &part)?))),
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
                    passes.1.first_taps[band.start / STACK..band.end.div_ceil(STACK)].iter();
                let (start, last) = firsts.fold((usize::MAX, 0), |(low, high), &at| {
                    (low.min(at as usize), high.max(at as usize))
                });
                start..self.part.from.height.min(last + passes.1.taps)
            }
        }
    }

    pub fn between_words(&self) -> usize {
        if let Way::Filter(_) = self.way {
            self.band_rows.next_multiple_of(STACK) * 4 * vectors(&self.part)
        } else {
            0
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        let Way::Filter(passes) = &self.way else { return 0 };
        passes.0.scratch_bytes() + passes.1.scratch_bytes()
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
        let (Part { from, to, .. }, threads) = (self.part, SHAPE.workgroup as usize);
        let (input, alpha, alpha_in_input) =
            match old.alpha.and_then(|alpha| old.samples.joined_with(alpha)) {
                Some((both, before)) => (both, Span::default(), before as u32),
                None => (old.samples, old.alpha.unwrap_or_default(), 0),
            };
        let part = samples::Part { alpha_in_input, ..self.part.params(&old.rows, band.len()) };
        let (across, down) = match &self.way {
            Way::Average(kernel, _) => {
                let words = (to.width * to.step).div_ceil(4) * band.len();
                steps.dispatch(
                    kernel,
                    words.div_ceil(threads),
                    average::Args { input, alpha, output, part },
                );
                return;
            }
            Way::Filter(passes) => &**passes,
        };
        let (needed, stacks) = (self.rows_for(band), band.len().div_ceil(STACK));
        let finishes = old.rows.end >= needed.end;
        let args = down::Args {
            input,
            alpha,
            firsts: down.firsts.span(),
            weights: down.weights.span(),
            between,
            part,
            taps: down.taps as u32,
            first_stack: (band.start / STACK) as u32,
            stacks: stacks as u32,
            resumes: (old.rows.start > needed.start).into(),
            finishes: finishes.into(),
        };
        steps.dispatch(&down.kernel, (stacks * vectors(&self.part)).div_ceil(threads), args);
        if finishes {
            let (firsts, weights) = (across.firsts.span(), across.weights.span());
            let [taps, old_width, new_width] =
                [across.taps, from.width, to.width].map(|size| size as u32);
            let args =
                across::Args { firsts, weights, between, output, part, taps, old_width, new_width };
            steps.dispatch(
                &across.kernel,
                stacks * (to.width * lanes(&self.part)).div_ceil(threads),
                args,
            );
        }
    }
}

impl Part {
    fn params(&self, old_rows: &Range<usize>, new_rows: usize) -> samples::Part {
        let ([alpha_width, alpha_height], [halved_across, halved_down]) = match self.alpha {
            Alpha::Apart(plane, halved) => ([plane.width as u32, plane.height as u32], halved),
            _ => Default::default(),
        };
        samples::Part {
            largest: self.largest().into(),
            neutral: self.neutral as u32,
            vectors: vectors(self) as u32,
            first_row: old_rows.start as u32,
            end_row: old_rows.end as u32,
            old_samples: (self.from.width * self.from.step) as u32,
            new_samples: (self.to.width * self.to.step) as u32,
            new_rows: new_rows as u32,
            alpha_in_input: 0,
            alpha_width,
            alpha_height,
            halved_across,
            halved_down,
        }
    }

    /// The bytes of a frame that are the alpha under some old rows.
    pub(super) fn alpha_bytes(&self, rows: &Range<usize>) -> Option<Range<usize>> {
        let Alpha::Apart(plane, [_, down]) = self.alpha else { return None };
        Some(self.bytes_of(&plane, rows.start << down..plane.height.min(rows.end << down)))
    }
}
