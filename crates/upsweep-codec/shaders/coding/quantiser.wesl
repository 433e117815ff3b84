// The quantiser's steps. `quantiser.rs` is its twin.

import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{FINEST, is_alpha};

// Returns a plane's usual step, and the finer one of each block's first coefficient, whose errors show as blocking.
fn steps_of(step: u32, plane: u32) -> vec2<u32> {
    let usual = select(step * params.band.chroma_scale / 16u, step, plane == 0u || is_alpha(plane));
    let extra_bits = min(params.band.depth - 8u, 4u);
    let level = 16u >> extra_bits;
    return vec2(usual, min(usual, select(max(usual >> extra_bits, 8u * level), FINEST * level, is_alpha(plane))));
}
