//! The dispatches of a correlation, by the direct kernel or by transforms of tiles.

use upsweep::Result;
use upsweep_gpu::plan::{Player, Scratch, Shape, Span, Steps};

use super::Sweep;
use crate::fft::gpu::{Axis, FACTORS, Fft, Planes};
use crate::fft::{Cut, LONGEST_LINE, lengths};
use crate::gpu::picture::{Source, dispatches};
use crate::gpu::program;
use crate::shaders::correlate::tiles::{Tiling, Window};
use crate::shaders::correlate::{direct, forward_rows, inverse_rows, product};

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
    Direct(direct::Kernel),
    Fft(Box<Transforms>),
}

#[derive(Debug)]
struct Transforms {
    fft: Fft,
    forward_rows: forward_rows::Kernel,
    product: product::Kernel,
    inverse_rows: inverse_rows::Kernel,
    /// The sides of the part of the mask that one transform takes.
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
    pub dc_offsets: Option<Span<'a>>,
    /// Of [`Correlator::scratch_words`].
    pub scratch: Span<'a>,
    pub output: Span<'a>,
}

impl Correlator {
    pub fn new(gpu: &dyn Player, sweep: Sweep) -> Result<Self> {
        let (Sweep { base, mask, outputs, .. }, tuning) = (sweep, gpu.tuning());
        if mask.width.next_multiple_of(4) * mask.height <= tuning.direct_area as usize {
            return Ok(Self {
                sweep,
                tile: DIRECT_TILE,
                way: Way::Direct(program(gpu, DIRECT_SHAPE).compile()?),
            });
        }

        let (planes, most_words) =
            (base.channels.div_ceil(2), (gpu.profile().max_bytes / 4) as usize);
        let together = [if base.channels == 1 { 2 } else { 1 }, 1];
        let cuts = [0, 1].map(|axis| {
            let side = mask.sides()[axis];
            let wanted = (tuning.fft_line as usize).max(3 * side).min(LONGEST_LINE);
            let longest = wanted.min((most_words / (2 * planes)).isqrt());
            Cut::best(&lengths(&FACTORS, longest), side, outputs[axis], together[axis])
        });
        let fft = Fft::new(gpu, cuts.map(|cut| cut.length))?;
        let (tile, tile_words) =
            ([0, 1].map(|axis| together[axis] * cuts[axis].outputs()), planes * fft.plane_words());
        let tiles = outputs[0].div_ceil(tile[0]) * outputs[1].div_ceil(tile[1]);
        let batch =
            (base.samples().saturating_mul(COPIES).min(most_words) / tile_words).clamp(1, tiles);
        let transforms = Transforms {
            forward_rows: fft.program(gpu, Axis::Rows).compile()?,
            product: fft.program(gpu, Axis::Columns).compile()?,
            inverse_rows: fft.program(gpu, Axis::Rows).compile()?,
            fft,
            piece: cuts.map(|cut| cut.piece),
            spectra: Scratch::new(gpu, "the mask's spectrum", tile_words)?,
            batch,
        };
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

    pub fn scratch_words(&self) -> usize {
        self.transforms().map_or(0, |by| by.batch * by.spectra.span().len())
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.transforms().map_or(0, |by| by.spectra.bytes() + by.fft.scratch_bytes())
    }

    pub fn tiling(&self) -> Tiling {
        let [outputs_across, outputs_down] = self.sweep.outputs.map(|side| side as u32);
        let [tile_width, tile_height] = self.tile.map(|side| side as u32);
        Tiling {
            tiles_across: outputs_across.div_ceil(tile_width),
            tile_width,
            tile_height,
            outputs_across,
            outputs_down,
        }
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
                    let args = direct::Args {
                        input: arguments.base.span,
                        dc_offsets: arguments.dc_offsets.unwrap_or_default(),
                        mask: arguments.mask,
                        output: arguments.output,
                        picture: arguments.base.params(),
                        tiling: self.tiling(),
                        window: self.window(arguments, tiles.start, [0; 2]),
                        mask_width: mask.width as u32,
                        mask_height: mask.height as u32,
                    };
                    steps.dispatch(kernel, tiles.len(), args).is_heavy = is_heavy;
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

    fn window(&self, arguments: Arguments, first_tile: usize, piece: [usize; 2]) -> Window {
        let [left, top] = [0, 1].map(|axis| (self.sweep.first[axis] + piece[axis] as isize) as u32);
        Window {
            left,
            top,
            first_tile: first_tile as u32,
            has_dc_offsets: arguments.dc_offsets.is_some().into(),
        }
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
        let (mask, (groups, fft)) =
            (Source::of(mask, self.sweep.mask, 4), by.fft.pass(Axis::Rows, planes));
        let args = forward_rows::Args {
            roots: by.fft.roots(),
            spectra: planes.spectra,
            input: mask.span,
            fft,
            picture: mask.params(),
            tiling: self.tiling(),
            window: Window { left: x as u32, top: y as u32, ..Window::default() },
            row_len: by.piece[0] as u32,
            ..Default::default()
        };
        steps.dispatch(&by.forward_rows, groups * planes.planes, args);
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
        let pair_distance = if base.channels == 1 { self.tile[0] as u32 / 2 } else { 0 };
        let rows = by.fft.sides[1].min(base.height + first[1].unsigned_abs());
        let kept_rows = self.tile[1].min(outputs[1]);
        let (roots, spectra, tiling) = (by.fft.roots(), arguments.scratch, self.tiling());
        for first_tile in (0..self.tile_count()).step_by(by.batch) {
            let tiles = by.batch.min(self.tile_count() - first_tile);
            let planes = Planes { spectra, tiles, planes: base.channels.div_ceil(2), rows };

            let (groups, fft) = by.fft.pass(Axis::Rows, planes);
            let args = forward_rows::Args {
                roots,
                spectra,
                input: arguments.base.span,
                dc_offsets: arguments.dc_offsets.unwrap_or_default(),
                fft,
                picture: arguments.base.params(),
                tiling,
                window: self.window(arguments, first_tile, piece),
                row_len: by.fft.sides[0] as u32,
                pair_distance,
            };
            steps.dispatch(&by.forward_rows, groups * planes.planes, args);

            let (groups, fft) = by.fft.pass(Axis::Columns, planes);
            let args = product::Args {
                roots,
                spectra,
                others: by.spectra.span(),
                fft,
                kept_rows: kept_rows as u32,
            };
            steps.dispatch(&by.product, groups, args);

            let (groups, fft) = by.fft.pass(Axis::Rows, Planes { rows: kept_rows, ..planes });
            let (output, first_tile, accumulates) =
                (arguments.output, first_tile as u32, (piece != [0; 2]).into());
            let args = inverse_rows::Args {
                roots,
                spectra,
                output,
                fft,
                tiling,
                first_tile,
                pair_distance,
                accumulates,
            };
            steps.dispatch(&by.inverse_rows, groups, args);
        }
    }
}
