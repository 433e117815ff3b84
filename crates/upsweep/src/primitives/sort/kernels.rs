//! The sort over words. One workgroup sorts an input that fits its tile, and Onesweep sorts a longer one.

use upsweep_gpu::plan::tuning::NVIDIA;
use upsweep_gpu::plan::{Length, Player, Program, Shape, Span, Steps};

use super::onesweep::Onesweep;
use crate::Result;
use crate::runtime::kernels::{Keys, program};
use crate::shaders::sort::single_tile;

/// What one recording reads and writes.
#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    /// The keys and the values, unless the sort is in place.
    pub input: Option<[Span<'a>; 2]>,
    /// The sorted keys and values.
    pub output: [Span<'a>; 2],
    /// Whether the values start as 0, 1, 2… and are not read.
    pub makes_indices: bool,
    pub length: Length<'a>,
}

impl<'a> Arguments<'a> {
    /// The values are empty if there are none.
    pub fn in_place(output: [Span<'a>; 2], length: Length<'a>) -> Self {
        Self { input: None, output, makes_indices: false, length }
    }
}

#[derive(Debug)]
pub struct SortKernels {
    keys: Keys,
    value_words: usize,
    /// The kernel, and the most keys that it takes.
    single_tile: Option<(single_tile::Kernel, usize)>,
    onesweep: Option<Onesweep>,
}

impl SortKernels {
    /// For any length up to `capacity`.
    pub fn new(gpu: &dyn Player, keys: Keys, value_words: usize, capacity: usize) -> Result<Self> {
        let mut kernels = Self::for_len(gpu, keys, value_words, capacity)?;
        if kernels.single_tile.is_none() {
            kernels.single_tile = Some(compile_single_tile(gpu, keys)?);
        }
        Ok(kernels)
    }

    /// Compiles only what sorts `len` keys best. It sorts fewer too.
    pub fn for_len(gpu: &dyn Player, keys: Keys, value_words: usize, len: usize) -> Result<Self> {
        let fits = len <= tile_shape(gpu.tuning().single_tile, keys).tile();
        Ok(Self {
            keys,
            value_words,
            single_tile: fits.then(|| compile_single_tile(gpu, keys)).transpose()?,
            onesweep: (!fits).then(|| Onesweep::new(gpu, keys, value_words, len)).transpose()?,
        })
    }

    /// Where the length is on the GPU, both sorts are dispatched, and one of them finds nothing to do.
    pub fn add<'a>(&'a self, steps: &mut Steps<'a>, arguments: Arguments<'a>) {
        let Arguments { input, output: [sorted_keys, sorted_values], makes_indices, length } =
            arguments;
        let single_tile = self
            .single_tile
            .as_ref()
            .filter(|(_, tile)| length.bound <= *tile || length.on_gpu.is_some());
        if let Some((kernel, _)) = single_tile {
            let [keys, values] = input.unwrap_or_default();
            let args = single_tile::Args {
                keys,
                sorted_keys,
                values,
                sorted_values,
                length,
                is_in_place: input.is_none().into(),
                mask: self.keys.mask(),
                value_words: self.value_words as u32,
                makes_indices: makes_indices.into(),
            };
            steps.dispatch(kernel, 1, args);
        }
        let sorted_len = single_tile.map_or(0, |(_, tile)| *tile);
        if let Some(onesweep) = self.onesweep.as_ref().filter(|_| length.bound > sorted_len) {
            onesweep.add(steps, arguments, sorted_len);
        }
    }

    pub fn scratch_bytes(&self) -> u64 {
        self.onesweep.as_ref().map_or(0, Onesweep::scratch_bytes)
    }
}

fn compile_single_tile(gpu: &dyn Player, keys: Keys) -> Result<(single_tile::Kernel, usize)> {
    let shape = tile_shape(gpu.tuning().single_tile, keys);
    Ok((tile_program(gpu, shape, keys.by_all_bits()).compile()?, shape.tile()))
}

/// Turns a shape whose items are words into one whose items are these keys.
pub(crate) fn tile_shape(shape: Shape, keys: Keys) -> Shape {
    Shape { items: shape.items.div_ceil(keys.words as u32), ..shape }
}

/// Whether the kernels in the shape `tile_sort` go without bounds checks, which makes them a sixth faster.
pub(super) fn is_unchecked(gpu: &dyn Player) -> bool {
    gpu.tuning().unchecked && gpu.tuning().tile_sort == NVIDIA.tile_sort
}

/// Starts a kernel that sorts tiles with `distribution.wesl`.
pub(crate) fn tile_program(gpu: &dyn Player, shape: Shape, keys: Keys) -> Program<'_> {
    program(gpu, shape).with(keys.constants()).rolled_for_fxc()
}
