//! From the bytes of a packet's screen tiles to their samples. Any bytes will do. `read_screen.wesl` is its twin.

use super::Group;
use super::model::{Column, ColumnMode, Model, Ramp};
use super::range_coder::RangeDecoder;
use crate::cpu::lanes_of;
use crate::cpu::pixels::Strip;
use crate::extension::{Extension, Mode};
use crate::geometry::{Geometry, STRIP_ROWS};

/// `step` is in sixteenths of a sample's unit.
pub(in crate::cpu) fn read(
    geometry: &Geometry,
    packet: usize,
    extension: &Extension<&[u8]>,
    step: u32,
    strip: &mut Strip,
) {
    let (screen, depth) = (extension.mask_of(Mode::Screen), geometry.format.depth);
    if screen == 0 {
        return;
    }
    let first_tile = geometry.tiles_of(packet).start % (STRIP_ROWS * geometry.across);
    let mut coders: Vec<_> = extension.bytes.iter().map(|bytes| RangeDecoder::new(bytes)).collect();
    for (number, group) in Group::all(geometry).iter().enumerate() {
        let (background, band_len) = (group.pick(extension.background), coders.len() * group.width);
        // The columns of other tiles stay 0, for a damaged copy to take.
        let mut columns: Vec<Column<u16>> = vec![Default::default(); group.bands * band_len];
        for lane in lanes_of(screen) {
            let (coder, ramps) = (&mut coders[lane], [Ramp::default(); 4]);
            let mut model = Model::start(coder, number, &background, [depth, step], ramps);
            let spacings = model.ramps.map(|ramp| ramp.spacing());
            for (band, columns) in columns.chunks_mut(band_len).enumerate() {
                model.start_band();
                let own = lane * group.width..(lane + 1) * group.width;
                for x in own.clone() {
                    match model.code_column(coder, x, ColumnMode::Coded, &[[0; 8]; 4]) {
                        ColumnMode::Copy(distance) => columns[x] = columns[x - distance],
                        _ => {
                            for at in 0..group.planes.len() {
                                let sample =
                                    |level| model.ramps[at].sample(level, spacings[at], depth);
                                columns[x][at] = model.levels[at].map(sample);
                            }
                        }
                    }
                }
                for (at, &plane) in group.planes.iter().enumerate() {
                    let [left, top] = geometry.corner(first_tile + lane, plane);
                    for y in 0..8 {
                        let row = columns[own.clone()].iter().map(|column| column[at][y].into());
                        strip.put(plane, [left as usize, top as usize + 8 * band + y], row);
                    }
                }
            }
        }
    }
}
