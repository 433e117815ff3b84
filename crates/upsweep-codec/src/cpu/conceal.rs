//! Fills the tiles of lost packets from the rows above and below. `store_frame.wesl` has its twin.

use super::pixels::Strip;
use crate::geometry::{Geometry, STRIP_ROWS};

/// `lost` has the strip's packets. A column with no good tile in the strip is mid-grey.
pub(super) fn interpolate(geometry: &Geometry, lost: &[bool], strip: &mut Strip) {
    if !lost.contains(&true) {
        return;
    }
    for component in 0..strip.planes.len() {
        let (_, plane) = strip.planes[component];
        let [width, height] = geometry
            .format
            .layout
            .subsampling(component)
            .map(|halved| 1 << geometry.tile_log >> halved);
        let rows = plane.height.div_ceil(height).min(STRIP_ROWS);
        for (row, column) in
            (0..rows).flat_map(|row| (0..geometry.across).map(move |column| (row, column)))
        {
            let is_good = |row: &usize| !lost[geometry.packet_of(row * geometry.across + column)];
            if is_good(&row) {
                continue;
            }
            let above = (0..row).rfind(is_good).map(|row| (row + 1) * height - 1);
            let below = (row..rows).find(is_good).map(|row| row * height);
            for y in row * height..plane.height.min((row + 1) * height) {
                for x in column * width..plane.width.min((column + 1) * width) {
                    let at = |y| strip.get(component, x, y);
                    let sample = match (above, below) {
                        (Some(top), Some(bottom)) => {
                            let (near, far) = ((y - top) as i32, (bottom - y) as i32);
                            (at(top) * far + at(bottom) * near + (near + far) / 2) / (near + far)
                        }
                        _ => above.or(below).map_or(1 << (geometry.format.depth - 1), at),
                    };
                    strip.set(component, x, y, sample);
                }
            }
        }
    }
}
