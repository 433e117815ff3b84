//! The dispatches of a correlation, by the direct kernel or by transforms of tiles.

use upsweep::{Gpu, Result};
use upsweep_gpu::kernel::Kernel;
use upsweep_gpu::program::Program;
use upsweep_gpu::scratch::{Scratch, max_bytes};
use upsweep_gpu::span::Span;
use upsweep_gpu::steps::{Call, Steps};
use upsweep_gpu::tuning::{Shape, Tuning};

use super::Sweep;
use crate::fft::gpu::{FACTORS, Fft, Hooks, Planes};
use crate::fft::{Cut, LONGEST_LINE, lengths};
use crate::gpu::picture::{Source, dispatches};
use crate::gpu::trusted;

const DIRECT_SHAPE: Shape = Shape::new(256, 8);
const DIRECT_TILE: [usize; 2] = [64, 32];
/// The spectra of a batch of tiles take at most so many f32 copies of the picture, or else those of one tile.
const COPIES: usize = 3;

#[derive(Debug)]
pub(crate) struct Correlator {
    pub sweep: Sweep,
    /// The outputs of a tile.
    tile: [usize; 2],
    way: Way,
}

#[derive(Debug)]
enum Way {
    Direct(Kernel),
    Fft(Box<Transforms>),
}

#[derive(Debug)]
struct Transforms {
    fft: Fft,
    piece: [usize; 2],
    /// Of one piece of the mask.
    spectra: Scratch,
    /// Tiles that go through at once.
    batch: usize,
}

/// The buffers of one correlation.
#[derive(Clone, Copy)]
pub(crate) struct Arguments<'a> {
    pub base: Source<'a>,
    /// Of f32.
    pub mask: Span<'a>,
    /// Whether [`Correlator::prepare`] has run with this mask.
    pub is_prepared: bool,
    /// A vector for each tile, to take from each of its pixels.
    pub anchors: Option<Span<'a>>,
    /// Of [`Correlator::room_words`].
    pub room: Span<'a>,
    pub output: Span<'a>,
}

/// Adds `corner_of()`, which [`Correlator::set_tiling`] feeds.
pub(crate) fn with_tiling(program: Program) -> Program {
    let params = ["tiles_across", "tile_width", "tile_height", "outputs_across", "outputs_down"];
    program.params(&params).include(include_str!("tile.wgsl"))
}

fn with_tile_in(program: Program) -> Program {
    let program = Source::declare(with_tiling(program)).typed("anchors", "vec4<f32>");
    program.params(&["left", "top", "centred", "first_tile"]).include(include_str!("tile_in.wgsl"))
}

impl Correlator {
    pub fn new(gpu: &Gpu, sweep: Sweep) -> Result<Self> {
        let (Sweep { base, mask, outputs, .. }, tuning) = (sweep, Tuning::of(gpu));
        if mask.width.next_multiple_of(4) * mask.height <= tuning.direct_area as usize {
            let program = with_tile_in(trusted(gpu, "correlate directly", DIRECT_SHAPE))
                .typed("mask", "f32")
                .typed("output", "f32")
                .params(&["mask_width", "mask_height"])
                .constant("QUAD", 4)
                .include(include_str!("direct.wgsl"));
            return Ok(Self { sweep, tile: DIRECT_TILE, way: Way::Direct(program.compile()?) });
        }

        let (planes, most_words) = (base.channels.div_ceil(2), (max_bytes(gpu) / 4) as usize);
        let together = [if base.channels == 1 { 2 } else { 1 }, 1];
        let cuts = [0, 1].map(|axis| {
            let side = mask.sides()[axis];
            let wanted = (tuning.fft_line as usize).max(3 * side).min(LONGEST_LINE);
            let longest = wanted.min((most_words / (2 * planes)).isqrt());
            Cut::best(&lengths(&FACTORS, longest), side, outputs[axis], together[axis])
        });
        let hooks = Hooks {
            load: |program| {
                with_tile_in(program)
                    .params(&["span", "twin"])
                    .include(include_str!("planes_in.wgsl"))
            },
            product: |program| program.include(include_str!("product.wgsl")),
            store: |program| {
                let program = with_tiling(program).typed("output", "f32").params(&[
                    "first_tile",
                    "twin",
                    "adds",
                ]);
                program.include(include_str!("planes_out.wgsl"))
            },
        };
        let fft = Fft::new(gpu, cuts.map(|cut| cut.length), hooks)?;
        let (tile, tile_words) =
            ([0, 1].map(|axis| together[axis] * cuts[axis].outputs()), planes * fft.plane_words());
        let tiles = outputs[0].div_ceil(tile[0]) * outputs[1].div_ceil(tile[1]);
        let batch =
            (base.samples().saturating_mul(COPIES).min(most_words) / tile_words).clamp(1, tiles);
        let spectra = Scratch::new(gpu, "the mask's spectrum", tile_words)?;
        let transforms = Transforms { fft, piece: cuts.map(|cut| cut.piece), spectra, batch };
        Ok(Self { sweep, tile, way: Way::Fft(Box::new(transforms)) })
    }

    pub fn tile_count(&self) -> usize {
        self.sweep.outputs[0].div_ceil(self.tile[0]) * self.sweep.outputs[1].div_ceil(self.tile[1])
    }

    /// The sides of all that is read for a tile.
    pub fn footprint(&self) -> [usize; 2] {
        [0, 1].map(|axis| {
            self.tile[axis] + self.sweep.mask.sides()[axis].next_multiple_of(self.piece()[axis]) - 1
        })
    }

    pub fn room_words(&self) -> usize {
        self.transforms().map_or(0, |by| by.batch * by.spectra.span().len())
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.transforms().map_or(0, |by| by.spectra.bytes() + by.fft.scratch_bytes())
    }

    pub fn set_tiling<'a, 'c>(&self, call: &'c mut Call<'a>) -> &'c mut Call<'a> {
        let ([across, down], [width, height]) = (self.sweep.outputs, self.tile);
        call.set_sizes([
            ("outputs_across", across),
            ("outputs_down", down),
            ("tiles_across", across.div_ceil(width)),
        ])
        .set_sizes([("tile_width", width), ("tile_height", height)])
    }

    /// Adds what can be done once for a mask.
    pub fn prepare<'a>(&'a self, steps: &mut Steps<'a>, mask: Span<'a>) {
        if let Some(by) = self.transforms() {
            self.transform_piece(steps, by, mask, [0; 2]);
        }
    }

    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, arguments: Arguments<'a>) {
        let mask = self.sweep.mask;
        match &self.way {
            Way::Direct(kernel) => {
                for (tiles, is_heavy) in
                    dispatches(self.tile_count(), self.tile[0] * self.tile[1] * mask.samples())
                {
                    self.set_base(steps.call(kernel, tiles.len()), arguments, tiles.start, [0; 2])
                        .heavy(is_heavy)
                        .bind_all([("mask", arguments.mask), ("output", arguments.output)])
                        .set_sizes([("mask_width", mask.width), ("mask_height", mask.height)]);
                }
            }
            Way::Fft(by) => {
                for y in (0..mask.height).step_by(by.piece[1]) {
                    (0..mask.width)
                        .step_by(by.piece[0])
                        .for_each(|x| self.add_piece(steps, by, arguments, [x, y]));
                }
            }
        }
    }

    fn transforms(&self) -> Option<&Transforms> {
        if let Way::Fft(by) = &self.way { Some(by) } else { None }
    }

    fn piece(&self) -> [usize; 2] {
        self.transforms().map_or(self.sweep.mask.sides(), |by| by.piece)
    }

    fn set_base<'a, 'c>(
        &self,
        call: &'c mut Call<'a>,
        arguments: Arguments<'a>,
        first_tile: usize,
        piece: [usize; 2],
    ) -> &'c mut Call<'a> {
        let [left, top] = [0, 1].map(|axis| (self.sweep.first[axis] + piece[axis] as isize) as u32);
        self.set_tiling(arguments.base.bind(call))
            .bind("anchors", arguments.anchors)
            .set_all([("left", left), ("top", top), ("first_tile", first_tile as u32)])
            .set("centred", arguments.anchors.is_some().into())
    }

    fn transform_piece<'a>(
        &self,
        steps: &mut Steps<'a>,
        by: &'a Transforms,
        mask: Span<'a>,
        [x, y]: [usize; 2],
    ) {
        let planes = self.sweep.mask.channels.div_ceil(2);
        let planes = Planes { spectra: by.spectra.span(), tiles: 1, planes, rows: by.piece[1] };
        let call = Source::of(mask, self.sweep.mask, 4).bind(by.fft.rows(steps, planes));
        self.set_tiling(call).set_sizes([("left", x), ("top", y), ("span", by.piece[0])]);
        by.fft.spectrum(steps, planes);
    }

    fn add_piece<'a>(
        &self,
        steps: &mut Steps<'a>,
        by: &'a Transforms,
        arguments: Arguments<'a>,
        piece: [usize; 2],
    ) {
        let Sweep { base, mask, first, outputs } = self.sweep;
        if !arguments.is_prepared || by.piece != mask.sides() {
            self.transform_piece(steps, by, arguments.mask, piece);
        }
        let twin = if base.channels == 1 { self.tile[0] / 2 } else { 0 };
        let rows = by.fft.sides[1].min(base.height + first[1].unsigned_abs());
        let kept_rows = self.tile[1].min(outputs[1]);
        for first_tile in (0..self.tile_count()).step_by(by.batch) {
            let tiles = by.batch.min(self.tile_count() - first_tile);
            let planes =
                Planes { spectra: arguments.room, tiles, planes: base.channels.div_ceil(2), rows };
            self.set_base(by.fft.rows(steps, planes), arguments, first_tile, piece)
                .set_sizes([("span", by.fft.sides[0]), ("twin", twin)]);
            by.fft.product(steps, planes, by.spectra.span(), kept_rows);
            self.set_tiling(by.fft.rows_back(steps, Planes { rows: kept_rows, ..planes }))
                .bind("output", arguments.output)
                .set_sizes([
                    ("first_tile", first_tile),
                    ("twin", twin),
                    ("adds", (piece != [0; 2]).into()),
                ]);
        }
    }
}
