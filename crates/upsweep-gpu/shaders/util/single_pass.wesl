// How the library's own single-pass kernels start. Where the length is on the GPU, they may be dispatched for more
// than it, so some workgroups may claim a tile past the input's end.

import package::block::look_back::claim;
import package::block::thread::TILE;
import package::util::dispatch::params;

// The value of `params.known_length` when the length is on the GPU. It is then the first word of the tile state, which
// spares these kernels a binding.
const LENGTH_IN_STATE = 4294967295u;

struct InputTile {
    tile: u32,
    // The length of the whole input.
    len: u32,
}

// `claim_tile`, for a kernel whose `Params` has `known_length`.
fn claim_input_tile() -> InputTile {
    let is_stored = params.known_length == LENGTH_IN_STATE;
    let own = claim(is_stored);
    return InputTile(own.tile, select(params.known_length, own.stored_length, is_stored));
}

// Empty input has one tile, so that some workgroup writes the count or the total.
fn last_tile(len: u32) -> u32 {
    return (max(len, 1u) - 1u) / TILE;
}
