// Turns the samples of a lossless frame into residuals, in the order of blocks. The encoder has all the true samples,
// so nothing is serial here, and each thread takes eight of a row.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{Band, pack_four, plane_of, tile_logs, unpack_one, wrapped};
import package::coding::median::{in_blocks, prediction};

@group(0) @binding(0) var<storage, read_write> samples: array<u32>;
@group(0) @binding(1) var<storage, read_write> blocks: array<vec4<u32>>;

struct Params {
    band: Band,
    groups: u32,
}

// Any value will do before the buffer's start, since the prediction ignores what is outside the cell.
fn sample_before(at: u32, distance: u32) -> i32 {
    let other = at - min(distance, at);
    return unpack_one(samples[other / 2u], other);
}

fn residuals(first: u32, place: vec2<u32>, side: u32) -> vec2<u32> {
    var four: vec4<i32>;
    for (var x = 0u; x < 4u; x++) {
        let at = first + x;
        let predicted = prediction(
            place + vec2(x, 0u), sample_before(at, 1u), sample_before(at, side), sample_before(at, side + 1u),
        );
        four[x] = sample_before(at, 0u) - predicted;
    }
    return pack_four(wrapped(four, params.band.depth));
}

fn main(group: u32) {
    let at = 8u * (group * WORKGROUP + thread);
    if at >= params.band.values {
        return;
    }
    let side_log = tile_logs(plane_of(at)).x;
    let side = 1u << side_log;
    let place = vec2(at, at >> side_log) & vec2(side - 1u);
    let cell_start = at & ~(side * side - 1u);
    blocks[(cell_start + in_blocks(place)) / 8u] = vec4(
        residuals(at, place, side), residuals(at + 4u, place + vec2(4u, 0u), side),
    );
}
