//! Rectangles of a frame's planes, wherever they lie.

use upsweep_image::{Frame, Plane};

pub(super) struct Picture<'a> {
    bytes: &'a [u8],
    planes: Vec<Plane>,
    sample_len: usize,
    highest: i32,
}

impl<'a> Picture<'a> {
    pub fn new(frame: &'a Frame<impl AsRef<[u8]>>) -> Self {
        let format = frame.format();
        Self {
            bytes: frame.bytes(),
            planes: format.planes().collect(),
            sample_len: format.sample_len(),
            highest: (1 << format.depth) - 1,
        }
    }

    /// Fills rows of `width` with the samples from `corner` on. Past an edge, the nearest sample repeats.
    #[inline(always)]
    pub fn window(&self, plane: usize, [left, top]: [i32; 2], width: usize, rows: &mut [i32]) {
        let plane = self.planes[plane];
        let is_inside = left >= 0 && left as usize + width <= plane.width;
        for (y, row) in (top..).zip(rows.chunks_exact_mut(width)) {
            let first = plane.index(0, y.clamp(0, plane.height as i32 - 1) as usize);
            if is_inside && plane.step * self.sample_len == 1 {
                let bytes = &self.bytes[first + left as usize..][..width];
                row.iter_mut().zip(bytes).for_each(|(sample, &byte)| *sample = byte.into());
                continue;
            }
            for (x, sample) in (left..).zip(row) {
                let at = first + x.clamp(0, plane.width as i32 - 1) as usize * plane.step;
                *sample = match self.sample_len {
                    1 => self.bytes[at].into(),
                    _ => self.highest.min(u16::from_le_bytes(self.bytes.as_chunks().0[at]).into()),
                };
            }
        }
    }
}
