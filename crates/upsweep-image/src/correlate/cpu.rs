//! Correlation of one tile at a time with a prepared mask.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rayon::prelude::*;
use upsweep::Result;
use upsweep::runtime::blocking::checkpoint;
use upsweep::runtime::cpu::Cpu;
use upsweep::runtime::memory::allocate;

use super::Sweep;
use crate::fft::cpu::{BLOCK, Complex, Fft};
use crate::fft::{Cut, lengths};
use crate::picture::Tile;
use crate::{Intensity, Picture, Size, Surface};

/// The most pixels of a mask that is faster applied directly, on an EPYC with AVX2.
const DIRECT_AREA: usize = 100;
const DIRECT_TILE: [usize; 2] = [512, 64];
/// Sums that the direct loop keeps in vectors: enough to hide their latency.
const VECTORS: usize = 4;
/// The most lanes that a vector has.
const LANES: usize = 16;

/// Fills a line with a channel and a row of what lies under a tile.
pub(crate) type Fill<'a> = &'a (dyn Fn(usize, usize, &mut [f32]) + Sync);

pub(crate) struct Correlator {
    cpu: Cpu,
    mask: Size,
    /// The most outputs of a tile.
    pub tile: [usize; 2],
    way: Way,
}

enum Way {
    /// The mask, a channel at a time.
    Direct(Vec<f32>),
    /// The spectrum of each channel, once it is prepared.
    Fft(Fft, Vec<Vec<Complex>>),
}

/// Memory that a thread keeps from tile to tile.
#[derive(Default)]
pub(crate) struct Workspace {
    samples: Vec<f32>,
    rows: Vec<Complex>,
    columns: Vec<Complex>,
}

/// The start of `buffer`, which is replaced if it is too short.
pub(crate) fn at_least<T: bytemuck::Zeroable>(buffer: &mut Vec<T>, len: usize) -> Result<&mut [T]> {
    if buffer.len() < len {
        *buffer = allocate(len)?;
    }
    Ok(&mut buffer[..len])
}

impl Correlator {
    pub fn new<M: Intensity>(cpu: Cpu, mask: Picture<M>, outputs: [usize; 2]) -> Result<Self> {
        let mut correlator = Self::unprepared(cpu, mask, outputs);
        correlator.prepare(mask)?;
        Ok(correlator)
    }

    fn unprepared<M: Intensity>(cpu: Cpu, mask: Picture<M>, outputs: [usize; 2]) -> Self {
        let size @ Size { width, height, .. } = mask.size();
        if width * height <= DIRECT_AREA {
            let mut planes = vec![0.0; size.samples()];
            for (index, line) in planes.chunks_mut(width).enumerate() {
                mask.read(index / height, [0, (index % height) as isize], 0.0, line);
            }
            return Self { cpu, mask: size, tile: DIRECT_TILE, way: Way::Direct(planes) };
        }
        let cuts = [0, 1].map(|axis| {
            let side = size.sides()[axis];
            // Longer lines leave the cache, and widen the error of a match.
            Cut::best(&lengths(&[1, 3, 5, 9], (3 * side).max(384)), side, outputs[axis], 1)
        });
        let fft = Fft::new(cuts.map(|cut| cut.length));
        Self {
            cpu,
            mask: size,
            tile: cuts.map(|cut| cut.outputs()),
            way: Way::Fft(fft, Vec::new()),
        }
    }

    fn prepare<M: Intensity>(&mut self, mask: Picture<M>) -> Result<()> {
        let (Way::Fft(fft, spectra), fill) =
            (&mut self.way, fill_from(self.cpu, mask, [0; 2], [0.0; 4]))
        else {
            return Ok(());
        };
        for channel in 0..self.mask.channels {
            spectra.push(fft.spectrum(self.mask.height, &|y, line| fill(channel, y, line))?);
        }
        Ok(())
    }

    /// Fills `tile`. What lies under it is 0 from row `rows` on. A mask that is not prepared comes with it.
    pub fn run(
        &self,
        fill: Fill,
        rows: usize,
        mask: Option<Fill>,
        workspace: &mut Workspace,
        tile: &mut Tile,
    ) -> Result<()> {
        let (fft, spectra) = match &self.way {
            Way::Direct(mask) => return self.directly(mask, fill, workspace, tile),
            Way::Fft(fft, spectra) => (fft, spectra),
        };
        let (block_len, scale) = (BLOCK * fft.sides[1], 1.0 / (fft.sides[0] * fft.sides[1]) as f32);
        let mask_rows = mask.map_or(0, |_| self.mask.height);
        let (own, other) = at_least(&mut workspace.rows, (rows + mask_rows) * fft.columns())?
            .split_at_mut(rows * fft.columns());
        let sums = at_least(&mut workspace.columns, fft.columns() * fft.sides[1])?;
        for channel in 0..self.mask.channels {
            fft.rows(own, &|y, line| fill(channel, y, line));
            mask.inspect(|mask| fft.rows(other, &|y, line| mask(channel, y, line)));
            let buffers = || (vec![Complex::ZERO; 2 * block_len], fft.column_scratch());
            let blocks = sums.par_chunks_mut(block_len).enumerate().with_min_len(4);
            blocks.for_each_init(buffers, |(buffer, scratch), (index, sums)| {
                checkpoint();
                let (block, other_block) = buffer[..2 * sums.len()].split_at_mut(sums.len());
                fft.column_block(own, index * BLOCK, block, scratch);
                mask.inspect(|_| fft.column_block(other, index * BLOCK, other_block, scratch));
                let others = spectra
                    .get(channel)
                    .map_or(&*other_block, |spectrum| &spectrum[index * block_len..]);
                if channel == 0 {
                    sums.fill(Complex::ZERO);
                }
                let terms = sums.iter_mut().zip(&*block).zip(others);
                self.cpu.vectorized(
                    #[inline(always)]
                    || {
                        for ((sum, own), other) in terms {
                            *sum += own * (other.conj() * scale)
                        }
                    },
                );
                if channel + 1 == self.mask.channels {
                    fft.columns_back(sums, scratch);
                }
            });
        }
        fft.rows_back(sums, &mut tile.rows);
        Ok(())
    }

    fn directly(
        &self,
        mask: &[f32],
        fill: Fill,
        workspace: &mut Workspace,
        tile: &mut Tile,
    ) -> Result<()> {
        let [width, height] = tile.sides();
        let pitch = width.next_multiple_of(VECTORS * LANES) + self.mask.width - 1;
        let rows = height + self.mask.height - 1;
        let samples = at_least(&mut workspace.samples, self.mask.channels * rows * pitch)?;
        for (index, line) in samples.chunks_mut(pitch).enumerate() {
            fill(index / rows, index % rows, line);
        }
        for (y, output) in tile.rows.iter_mut().enumerate() {
            let terms = mask.chunks(self.mask.width).enumerate().map(|(index, weights)| {
                let (channel, down) = (index / self.mask.height, index % self.mask.height);
                (&samples[(channel * rows + y + down) * pitch..][..pitch], weights)
            });
            let terms: Vec<_> = terms.collect();
            dispatch!(self.cpu.level, simd => weighted_sums(simd, &terms, output));
        }
        Ok(())
    }
}

fn fill_from<T: Intensity>(
    cpu: Cpu,
    picture: Picture<T>,
    [x, y]: [isize; 2],
    dc_offsets: [f32; 4],
) -> impl Fn(usize, usize, &mut [f32]) + Sync {
    move |channel, row, line| {
        cpu.vectorized(
            #[inline(always)]
            || picture.read(channel, [x, y + row as isize], dc_offsets[channel], line),
        )
    }
}

/// Each term is a line of samples, and the weights that slide along it.
#[inline(always)]
fn weighted_sums<S: Simd>(simd: S, terms: &[(&[f32], &[f32])], output: &mut [f32]) {
    let lanes = S::f32s::LEN;
    for (start, output) in (0..).step_by(VECTORS * lanes).zip(output.chunks_mut(VECTORS * lanes)) {
        let mut sums = [S::f32s::splat(simd, 0.0); VECTORS];
        for (line, weights) in terms {
            for (samples, &weight) in line[start..].windows(VECTORS * lanes).zip(*weights) {
                for (index, sum) in sums.iter_mut().enumerate() {
                    *sum = S::f32s::from_slice(simd, &samples[index * lanes..][..lanes])
                        .mul_add(weight, *sum);
                }
            }
        }
        for (output, sum) in output.chunks_mut(lanes).zip(sums) {
            output.copy_from_slice(&sum.as_slice()[..output.len()]);
        }
    }
}

pub(super) fn correlate<T: Intensity, M: Intensity>(
    cpu: Cpu,
    sweep: &Sweep,
    base: Picture<T>,
    dc_offsets: [f32; 4],
    mask: Picture<M>,
) -> Result<Surface> {
    let (mut correlator, mut surface) =
        (Correlator::unprepared(cpu, mask, sweep.outputs), Surface::zeroed(sweep.outputs)?);
    let (mut tiles, mask_fill) =
        (surface.tiles(correlator.tile)?, fill_from(cpu, mask, [0; 2], [0.0; 4]));
    // For one tile, first touching the memory of its spectra would take a third of the time.
    let unprepared = (tiles.len() == 1).then_some(&mask_fill as Fill);
    if unprepared.is_none() {
        correlator.prepare(mask)?;
    }
    tiles.par_iter_mut().try_for_each_init(Workspace::default, |workspace, tile| {
        checkpoint();
        let [x, y] = [0, 1].map(|axis| sweep.first[axis] + tile.corner[axis] as isize);
        if x >= sweep.base.width as isize || y >= sweep.base.height as isize {
            return Ok(());
        }
        let rows = (tile.rows.len() + sweep.mask.height - 1)
            .min((sweep.base.height as isize - y) as usize);
        correlator.run(&fill_from(cpu, base, [x, y], dc_offsets), rows, unprepared, workspace, tile)
    })?;
    Ok(surface)
}
