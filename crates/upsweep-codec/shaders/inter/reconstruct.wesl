// Makes the new reference of an inter stream: each tile's prediction, if it has one, plus what was decoded for it. Each
// thread makes a square of 4×4 samples. `cpu/inter/reference.rs` is its twin.
//
// A lost packet is concealed as if it had been skipped.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::colour::middle_sample;
import package::coding::components::component_four;
import package::coding::geometry::{
    LOSSLESS, LOST, Band, pack_four, packet_of, plane_of, plane_start, tile_logs, tile_of, tile_start,
};
import package::coding::modes::{default_mode, is_predicted, vector_of};
import package::decode::sections::{FRAME_COUNT, GLOBAL, TOKENS_HALVES, mode_at, of_packet};
import package::inter::prediction::{Rows, flipped, predict, square_of, word_at};

@group(0) @binding(0) var<storage, read_write> steps: array<u32>;
@group(0) @binding(1) var<storage, read_write> modes: array<u32>;
@group(0) @binding(2) var<storage, read_write> working: array<vec2<u32>>;
@group(0) @binding(3) var<storage, read_write> references: array<u32>;

struct Params {
    band: Band,
    groups: u32,
}

fn picture_word(picture: u32, at: u32) -> u32 {
    return flipped(references[at]);
}

fn main(group: u32) {
    let at = 16u * (group * WORKGROUP + thread);
    let plane = plane_of(at);
    let tile = tile_of(plane, at);
    if plane >= params.band.components || tile >= params.band.tiles {
        return;
    }
    let square = square_of(plane, tile, (at - tile_start(plane, tile)) / 16u);
    let frame = modes[FRAME_COUNT];
    let step = steps[packet_of(tile)];
    let global = vec2(modes[GLOBAL], modes[GLOBAL + 1u]);
    let mode = select(modes[mode_at(frame, tile)], default_mode(global, tile), step == LOST);
    let has_residual = step != LOST && steps[of_packet(TOKENS_HALVES, packet_of(tile))] > 0u;
    var prediction = Rows();
    if is_predicted(mode) {
        prediction = predict(frame - 1u, square, vector_of(mode));
    }
    for (var y = 0u; y < 4u; y++) { // unroll
        var four = prediction.each[y];
        if has_residual || !is_predicted(mode) {
            let place = square.first - plane_start(plane) + (y << tile_logs(plane).x);
            four += component_four(plane, place, step == LOSSLESS) - select(0, middle_sample(), is_predicted(mode));
        }
        let pairs = pack_four(clamp(four, vec4(0), vec4(2 * middle_sample() - 1)));
        let word = word_at(frame, plane, square.corner + vec2(0u, y));
        references[word] = flipped(pairs.x);
        references[word + 1u] = flipped(pairs.y);
    }
}
