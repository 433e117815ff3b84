// The quantiser's steps. `quantiser.rs` is its twin, and gives the reasons.
//
// The kernel's binding `matrices` has the step of each place of a block, in 256ths: for luma, for chroma and for alpha.

import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{EMPTY, FINEST, is_alpha};
import kernel::matrices;

// A coefficient is its level times its step times a gain. These have one for each adaptation of a tile.
const LUMA_GAINS = vec4(4u, 6u, 8u, 11u);
const CHROMA_GAINS = vec4(4u, 5u, 6u, 7u);
const PLAIN_GAIN = 4u;

const CHROMA = 1u;
const ALPHA = 2u;

fn matrix_of(plane: u32) -> u32 {
    return select(min(plane, CHROMA), ALPHA, is_alpha(plane));
}

fn gain_of(matrix: u32, adaptation: u32) -> u32 {
    return select(select(LUMA_GAINS, CHROMA_GAINS, matrix == CHROMA)[adaptation % 4u], PLAIN_GAIN, matrix == ALPHA);
}

// What a matrix is multiplied by.
fn scale_of(step: u32) -> u32 {
    return step + params.band.is_visual * ((step * step) >> 12u);
}

// The steps of the four places of a block from `4 * vector` on.
fn steps_of(step: u32, matrix: u32, vector: u32) -> vec4<u32> {
    let steps = clamp((scale_of(step) * matrices[16u * matrix + vector]) >> vec4(8u), vec4(FINEST), vec4(EMPTY));
    return steps * select(16u, params.band.chroma_scale, matrix == CHROMA) / 16u;
}

// The step of a block's first level, whose error shows as blocking. `first` is what the matrix gives that place.
fn low_step(first: u32, matrix: u32) -> u32 {
    let extra_bits = min(params.band.depth - 8u, 4u);
    let level = 16u >> extra_bits;
    return min(first, select(max(first >> extra_bits, 8u * level), FINEST * level, matrix == ALPHA));
}
