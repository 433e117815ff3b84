// How the library's own single-pass kernels start. They are dispatched for the most that the input can hold, so some
// workgroups may claim a tile past its end.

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
    let own = claim();
    return InputTile(own.tile, select(params.known_length, own.stored_length, params.known_length == LENGTH_IN_STATE));
}

// Empty input has one tile, so that some workgroup writes the count or the total.
fn last_tile(len: u32) -> u32 {
    return (max(len, 1u) - 1u) / TILE;
}
