//! Correlation of one tile at a time with a prepared mask.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use rayon::prelude::*;
use upsweep::Result;
use upsweep::parts::{Cpu, allocate};

use super::Sweep;
use crate::fft::cpu::{BLOCK, Complex, Fft};
use crate::fft::{Cut, lengths};
use crate::picture::Tile;
use crate::{Intensity, Picture, Size, Surface};

/// The most pixels of a mask that is faster applied directly, on a Xeon with AVX-512.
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
    /// The conjugate spectrum of each channel, scaled for the way back.
    Fft(Fft, Vec<Vec<Complex>>),
}

/// Memory that a thread keeps from tile to tile.
#[derive(Default)]
pub(crate) struct Room {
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
        let size @ Size { width, height, channels } = mask.size();
        if width * height <= DIRECT_AREA {
            let mut planes = vec![0.0; size.samples()];
            for (index, line) in planes.chunks_mut(width).enumerate() {
                mask.read(index / height, [0, (index % height) as isize], 0.0, line);
            }
            return Ok(Self { cpu, mask: size, tile: DIRECT_TILE, way: Way::Direct(planes) });
        }
        let cuts = [0, 1].map(|axis| {
            let side = size.sides()[axis];
            // Longer lines leave the cache, and widen the error of a match.
            Cut::best(&lengths(&[1, 3, 5, 9], (3 * side).max(384)), side, outputs[axis], 1)
        });
        let fft = Fft::new(cuts.map(|cut| cut.length));
        let scale = 1.0 / (fft.sides[0] * fft.sides[1]) as f32;
        let spectrum = |channel| {
            let fill = |y: usize, line: &mut [f32]| {
                cpu.vectorized(
                    #[inline(always)]
                    || mask.read(channel, [0, y as isize], 0.0, line),
                )
            };
            let mut spectrum = fft.spectrum(height, &fill)?;
            spectrum.iter_mut().for_each(|value| *value = value.conj() * scale);
            Ok(spectrum)
        };
        let spectra = (0..channels).map(spectrum).collect::<Result<_>>()?;
        Ok(Self {
            cpu,
            mask: size,
            tile: cuts.map(|cut| cut.outputs()),
            way: Way::Fft(fft, spectra),
        })
    }

    /// Fills `tile`. What lies under it is 0 from row `rows` on.
    pub fn run(&self, fill: Fill, rows: usize, room: &mut Room, tile: &mut Tile) -> Result<()> {
        match &self.way {
            Way::Direct(mask) => self.directly(mask, fill, room, tile),
            Way::Fft(fft, spectra) => self.by_fft(fft, spectra, fill, rows, room, tile),
        }
    }

    fn directly(&self, mask: &[f32], fill: Fill, room: &mut Room, tile: &mut Tile) -> Result<()> {
        let [width, height] = tile.sides();
        let pitch = width.next_multiple_of(VECTORS * LANES) + self.mask.width - 1;
        let rows = height + self.mask.height - 1;
        let samples = at_least(&mut room.samples, self.mask.channels * rows * pitch)?;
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

    fn by_fft(
        &self,
        fft: &Fft,
        spectra: &[Vec<Complex>],
        fill: Fill,
        rows: usize,
        room: &mut Room,
        tile: &mut Tile,
    ) -> Result<()> {
        let (length, height) = (fft.sides[1], tile.rows.len());
        let plane_len = rows * fft.columns();
        let planes = at_least(&mut room.rows, spectra.len() * plane_len)?;
        for (channel, plane) in planes.chunks_mut(plane_len).enumerate() {
            fft.rows(plane, &|y, line| fill(channel, y, line));
        }

        // An odd pitch keeps the columns in different sets of the cache.
        let pitch = height | 1;
        let columns = at_least(&mut room.columns, fft.columns() * pitch)?;
        let buffers = || (vec![Complex::ZERO; 2 * BLOCK * length], fft.column_scratch());
        let blocks = columns.par_chunks_mut(BLOCK * pitch).enumerate().with_min_len(4);
        blocks.for_each_init(buffers, |(buffer, scratch), (index, kept)| {
            let len = kept.len() / pitch * length;
            let (sums, block) = buffer[..2 * len].split_at_mut(len);
            sums.fill(Complex::ZERO);
            for (plane, spectrum) in planes.chunks(plane_len).zip(spectra) {
                fft.column_block(plane, index * BLOCK, block, scratch);
                let terms = sums.iter_mut().zip(&*block).zip(&spectrum[index * BLOCK * length..]);
                self.cpu.vectorized(
                    #[inline(always)]
                    || {
                        for ((sum, own), other) in terms {
                            *sum += own * other
                        }
                    },
                );
            }
            fft.columns_back(sums, scratch);
            for (kept, column) in kept.chunks_mut(pitch).zip(sums.chunks(length)) {
                kept[..height].copy_from_slice(&column[..height]);
            }
        });
        fft.rows_back(columns, &mut tile.rows);
        Ok(())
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
    anchors: [f32; 4],
    mask: Picture<M>,
) -> Result<Surface> {
    let (correlator, mut surface) =
        (Correlator::new(cpu, mask, sweep.outputs)?, Surface::zeroed(sweep.outputs)?);
    surface.tiles(correlator.tile).par_iter_mut().try_for_each_init(
        Room::default,
        |room, tile| {
            let [x, y] = [0, 1].map(|axis| sweep.first[axis] + tile.corner[axis] as isize);
            if x >= sweep.base.width as isize || y >= sweep.base.height as isize {
                return Ok(());
            }
            let fill = |channel: usize, row: usize, line: &mut [f32]| {
                cpu.vectorized(
                    #[inline(always)]
                    || base.read(channel, [x, y + row as isize], anchors[channel], line),
                );
            };
            let rows = (tile.rows.len() + sweep.mask.height - 1)
                .min((sweep.base.height as isize - y) as usize);
            correlator.run(&fill, rows, room, tile)
        },
    )?;
    Ok(surface)
}
