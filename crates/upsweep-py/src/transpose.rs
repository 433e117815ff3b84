//! Transposes a part of a matrix, in square blocks that go through vector registers.

use std::slice::from_raw_parts_mut;

use bytemuck::{Pod, cast_slice};
use fearless_simd::{Level, Simd, SimdBase, dispatch, u8x16, u16x8, u32x8, u64x8};
use upsweep::runtime::blocking::checkpoint;

/// The longer side is taken so many elements at a time, so that what is touched twice is still in the cache.
const STRETCH: usize = 512;

/// The part that is read, and the distances between rows where it is read and where it is written.
#[derive(Clone, Copy)]
pub struct Part {
    pub rows: usize,
    pub columns: usize,
    pub from_stride: usize,
    pub to_stride: usize,
}

impl Part {
    /// The elements from the first that is written to the last.
    pub fn reach(self) -> usize {
        (self.columns - 1) * self.to_stride + self.rows
    }

    /// # Safety
    ///
    /// At each of `columns` multiples of `to_stride` from `to`, `rows` elements must be the caller's alone to write.
    pub unsafe fn transpose<T: Pod>(self, from: &[T], to: *mut T) {
        // SAFETY: the caller vouches for `to`, and each width's kernel only moves bits.
        unsafe {
            match size_of::<T>() {
                1 => self.of_8_bits(cast_slice(from), to.cast()),
                2 => self.of_16_bits(cast_slice(from), to.cast()),
                4 => self.of_32_bits(cast_slice(from), to.cast()),
                _ => self.of_64_bits(cast_slice(from), to.cast()),
            }
        }
    }

    /// The last blocks overlap the ones before, so no edge is left over.
    #[inline(always)]
    unsafe fn in_blocks<S: Simd, V: SimdBase<S>, const SIDE: usize>(
        self,
        simd: S,
        from: &[V::Element],
        to: *mut V::Element,
    ) {
        let (longer, shorter) = (self.rows.max(self.columns), self.rows.min(self.columns));
        for along in (0..longer).step_by(SIDE).map(|start| start.min(longer - SIDE)) {
            checkpoint();
            for across in (0..shorter).step_by(SIDE).map(|start| start.min(shorter - SIDE)) {
                let (row, column) =
                    if self.rows == longer { (along, across) } else { (across, along) };
                let first = row * self.from_stride + column;
                let mut block = [V::from_slice(simd, &from[first..first + SIDE]); SIDE];
                for at in 1..SIDE {
                    block[at] = V::from_slice(simd, &from[first + at * self.from_stride..][..SIDE]);
                }
                for _ in 0..SIDE.ilog2() {
                    let before = block;
                    for at in 0..SIDE / 2 {
                        (block[2 * at], block[2 * at + 1]) =
                            before[at].interleave(before[at + SIDE / 2]);
                    }
                }
                for (at, vector) in block.iter().enumerate() {
                    let start = (column + at) * self.to_stride + row;
                    // SAFETY: the block lies within the part.
                    vector.store_slice(unsafe { from_raw_parts_mut(to.add(start), SIDE) });
                }
            }
        }
    }

    /// For a part that is narrower than a block.
    unsafe fn one_by_one<T: Copy>(self, from: &[T], to: *mut T) {
        let is_tall = self.rows > self.columns;
        let (longer, shorter) =
            if is_tall { (self.rows, self.columns) } else { (self.columns, self.rows) };
        let [from_steps, to_steps] = if is_tall {
            [(self.from_stride, 1), (1, self.to_stride)]
        } else {
            [(1, self.from_stride), (self.to_stride, 1)]
        };
        assert!((self.rows - 1) * self.from_stride + self.columns <= from.len());
        for start in (0..longer).step_by(STRETCH) {
            checkpoint();
            for across in 0..shorter {
                for along in start..longer.min(start + STRETCH) {
                    // SAFETY: the element lies within the part, whose last element `from` was just seen to have.
                    unsafe {
                        *to.add(along * to_steps.0 + across * to_steps.1) =
                            *from.get_unchecked(along * from_steps.0 + across * from_steps.1)
                    };
                }
            }
        }
    }
}

macro_rules! kernels {
    ($($name:ident: $type:ty, $vector:ident, $side:literal;)*) => {
        impl Part {$(
            unsafe fn $name(self, from: &[$type], to: *mut $type) {
                // SAFETY: these ask what `transpose` does.
                unsafe {
                    match self.rows.min(self.columns) {
                        ..$side => self.one_by_one(from, to),
                        _ => dispatch!(Level::new(), simd => self.in_blocks::<_, $vector<_>, $side>(simd, from, to)),
                    }
                }
            }
        )*}
    };
}

kernels! {
    of_8_bits: u8, u8x16, 16;
    of_16_bits: u16, u16x8, 8;
    of_32_bits: u32, u32x8, 8;
    of_64_bits: u64, u64x8, 8;
}
