//! Pictures in host memory through a GPU, in blocks that fit a binding.

use upsweep::runtime::memory::collect;
use upsweep::{Gpu, Result};
use upsweep_gpu::plan::{Player, Scratch};
use upsweep_gpu::submission::submit;

use super::Sweep;
use super::gpu::Correlate;
use crate::{Intensity, Picture, Surface};

/// The most samples of a block, where bindings are larger.
const LARGEST_BLOCK: usize = 1 << 26;

pub(super) async fn correlate<T: Intensity, M: Intensity>(
    gpu: &Gpu,
    sweep: &Sweep,
    base: Picture<'_, T>,
    dc_offsets: [f32; 4],
    mask: Picture<'_, M>,
) -> Result<Surface> {
    let half_side =
        (((gpu.profile().max_bytes / 4) as usize).min(LARGEST_BLOCK) / sweep.base.channels).isqrt()
            / 2;
    let piece = sweep.mask.sides().map(|side| side.min(half_side));
    let mut surface = Surface::zeroed(sweep.outputs)?;
    let corners = (0..sweep.mask.height).step_by(piece[1]);
    for corner in corners.flat_map(|y| (0..sweep.mask.width).step_by(piece[0]).map(move |x| [x, y]))
    {
        let sides = [0, 1].map(|axis| piece[axis].min(sweep.mask.sides()[axis] - corner[axis]));
        let weights = gpu.upload_async(&floats(mask, corner, sides, [0.0; 4])?).await?;
        for tile in surface.tiles(piece.map(|side| 2 * half_side - side + 1))? {
            let first =
                [0, 1].map(|axis| sweep.first[axis] + (tile.corner[axis] + corner[axis]) as isize);
            let clip =
                |axis: usize, at: isize| at.clamp(0, sweep.base.sides()[axis] as isize) as usize;
            let start = [0, 1].map(|axis| clip(axis, first[axis]));
            let reach = |axis: usize| first[axis] + (tile.sides()[axis] + sides[axis] - 1) as isize;
            let under = [0, 1].map(|axis| clip(axis, reach(axis)) - start[axis]);
            if under.contains(&0) {
                continue;
            }
            let block = Sweep {
                base: sweep.base.with_sides(under),
                mask: sweep.mask.with_sides(sides),
                first: [0, 1].map(|axis| first[axis] - start[axis] as isize),
                outputs: tile.sides(),
            };
            let plan = Correlate::<f32>::new(gpu, block)?;
            let samples = gpu.upload_async(&floats(base, start, under, dc_offsets)?).await?;
            let output = Scratch::new(gpu, "output", plan.output_size().samples())?;
            submit(gpu, |encoder| plan.record(encoder, &samples, &weights, output.buffer()))?;
            let found = gpu.download_async::<f32>(output.buffer()).await?;
            for (sums, found) in tile.rows.into_iter().zip(found.chunks(block.outputs[0])) {
                sums.iter_mut().zip(found).for_each(|(sum, found)| *sum += found);
            }
        }
    }
    Ok(surface)
}

fn floats<T: Intensity>(
    picture: Picture<T>,
    corner: [usize; 2],
    sides: [usize; 2],
    dc_offsets: [f32; 4],
) -> Result<Vec<f32>> {
    let (dc_offsets, samples) =
        (dc_offsets[..picture.size().channels].iter().cycle(), picture.cut(corner, sides)?);
    collect(samples.iter().zip(dc_offsets).map(|(&sample, dc_offset)| sample.into() - dc_offset))
}
