//! Takes out of a tile the samples that dwarf some of its windows, such as a border of −9999 or hot pixels.
//!
//! A correlation's rounding error follows the norm of its whole tile. A window's score does not depend on what is outside
//! it, so one that has none of those samples can be scored again in a tile without them.

use upsweep::Result;
use upsweep::runtime::memory::{allocate, collect};

use super::windows::{Planes, Run};
use crate::Size;

/// The windows that are looked at, to find a typical one.
const LOOKED_AT: usize = 15;
/// A sample is kept if it is within so many times that window's range.
const REACH: f32 = 8.0;

pub(super) struct WithoutOutliers {
    /// As [`Planes`] has them.
    pub samples: Vec<f32>,
    /// The integral of the pixels that were replaced.
    replaced: Vec<u32>,
    pitch: usize,
}

impl WithoutOutliers {
    /// Keeps what is near a typical one of the windows at `places`, of which there is at least one. `turn` changes
    /// which are looked at.
    pub fn new(planes: &Planes, runs: &[Run], places: &[[usize; 2]], turn: usize) -> Result<Self> {
        let Size { width, height, channels } = planes.size;
        let ends_of = |[x, y]: [usize; 2]| -> [[f32; 2]; 4] {
            std::array::from_fn(|channel| {
                let rows = runs.iter().map(|run| {
                    &planes.row(channel % channels, y + run.y)[x + run.start..][..run.len]
                });
                rows.flatten().fold([f32::MAX, f32::MIN], |[low, high], &sample| {
                    [low.min(sample), high.max(sample)]
                })
            })
        };
        let range_of = |ends: &[[f32; 2]; 4]| {
            ends.iter().fold(0.0_f32, |range, [low, high]| range.max(high - low))
        };
        let mut windows: [_; LOOKED_AT] = std::array::from_fn(|at| {
            ends_of(places[(at * places.len() / LOOKED_AT + 7 * turn) % places.len()])
        });
        windows.sort_by(|a, b| range_of(a).total_cmp(&range_of(b)));
        let (typical, reach) = (windows[LOOKED_AT / 2], REACH * range_of(&windows[LOOKED_AT / 2]));

        let (mut samples, pitch) = (collect(planes.samples.iter().copied())?, width + 1);
        let (mut replaced, mut is_far) = (allocate(pitch * (height + 1))?, vec![false; width]);
        for y in 0..height {
            is_far.fill(false);
            for (channel, [low, high]) in typical.into_iter().take(channels).enumerate() {
                for (sample, is_far) in
                    samples[(channel * height + y) * width..].iter_mut().zip(&mut is_far)
                {
                    let is_near = (low - reach..=high + reach).contains(sample);
                    (*sample, *is_far) = (if is_near { *sample } else { low }, *is_far | !is_near);
                }
            }
            let ((above, own), mut in_row) = (replaced[y * pitch..].split_at_mut(pitch), 0);
            for ((count, above), &is_far) in own[1..].iter_mut().zip(&above[1..]).zip(&is_far) {
                in_row += u32::from(is_far);
                *count = *above + in_row;
            }
        }
        Ok(Self { samples, replaced, pitch })
    }

    /// Whether the window at this place is as it was.
    pub fn keeps(&self, [x, y]: [usize; 2], size: Size) -> bool {
        let row = |y: usize| {
            self.replaced[y * self.pitch + x + size.width] - self.replaced[y * self.pitch + x]
        };
        row(y + size.height) == row(y)
    }
}
