//! Screen tiles: text and flat colour, coded without a transform.
//!
//! Each plane is quantised to a [ramp](model::Ramp) between two exact colours. The planes of one size are a *group*, and
//! are coded together in bands of eight rows, a column at a time. A line of text repeats its glyphs, so a column may be
//! a copy of any before it in the same band of its packet.

mod model;
mod range_coder;
mod read;
mod write;

pub(super) use self::read::read;
pub(super) use self::write::{mix, write};
use crate::geometry::Geometry;

/// The planes that have one size.
struct Group {
    planes: Vec<usize>,
    /// The columns and the bands of a tile.
    width: usize,
    bands: usize,
}

impl Group {
    fn all(geometry: &Geometry) -> Vec<Self> {
        let layout = geometry.format.layout;
        let (whole, halved): (Vec<_>, _) =
            (0..layout.components()).partition(|&at| layout.subsampling(at) == [0, 0]);
        let groups = [whole, halved].into_iter().filter(|planes| !planes.is_empty());
        let group = |planes: Vec<usize>| {
            let [width, height] = geometry.tile_size(planes[0]);
            Self { planes, width, bands: height / 8 }
        };
        groups.map(group).collect()
    }

    /// Its part of what is given for every component.
    fn pick(&self, samples: [u32; 4]) -> Vec<u32> {
        self.planes.iter().map(|&plane| samples[plane]).collect()
    }
}
