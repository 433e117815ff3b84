// Turns a length that lies on the GPU into the arguments of the indirect dispatches that follow, so that they start
// only the workgroups that have work. One thread does it all. `Cover::groups` and `Dispatch::grid` in Rust are its
// twins.

import package::block::entry::GRID_WIDTH;
import package::block::tile_state::{STORED_GROUPS, STORED_LENGTH};
import package::util::dispatch::params;
import package::util::length::{LengthPair, first_length, second_length};

// Four words for each dispatch, of which it reads three.
@group(0) @binding(0) var<storage, read_write> grids: array<u32>;
// The header of a tile state, if there is one. It gets the length, and how many workgroups the first dispatch runs.
@group(0) @binding(1) var<storage, read_write> header: array<u32>;

const MAX_GRIDS = 4u;

struct Params {
    // The length is the sum of these two.
    lengths: LengthPair,
    // For each dispatch: the items that an element makes, the items besides those, the items that a workgroup takes,
    // and the workgroups of a direct dispatch for the length's bound.
    first: vec4<u32>,
    second: vec4<u32>,
    third: vec4<u32>,
    fourth: vec4<u32>,
    groups: u32,
    // Whether the first dispatch is indirect.
    is_indirect: u32,
    // A length up to this one counts as 0, because another kernel deals with it.
    skipped_len: u32,
}

// The device's limit for one side of a grid.
const MAX_SIDE: u32 = constants::MAX_SIDE;

fn grid_for(len: u32, cover: vec4<u32>) -> vec2<u32> {
    let items = max(len * cover.x + cover.y, 1u);
    let groups = min((items - 1u) / cover.z + 1u, cover.w);
    return select(vec2(GRID_WIDTH, (groups + GRID_WIDTH - 1u) / GRID_WIDTH), vec2(groups, 1u), groups <= MAX_SIDE);
}

fn main(group: u32) {
    let given = first_length() + second_length();
    let len = select(0u, given, given > params.skipped_len);
    let covers = array(params.first, params.second, params.third, params.fourth);
    for (var index = 0u; index < MAX_GRIDS; index++) { // unroll
        let grid = grid_for(len, covers[index]);
        grids[4u * index] = grid.x;
        grids[4u * index + 1u] = grid.y;
        grids[4u * index + 2u] = 1u;
    }

    // The last row of a grid may reach past the workgroups that are needed. Those within the bound's number still run.
    let first = grid_for(len, params.first);
    let most = params.first.w;
    header[STORED_LENGTH] = len;
    header[STORED_GROUPS] = select(most, min(first.x * first.y, most), params.is_indirect != 0u);
}
