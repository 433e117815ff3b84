// Makes the summary of a frame that `summary.wesl` describes. Each thread takes 16×4 samples. `cpu/inter/search.rs` is
// its twin.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::Band;
import package::coding::hash::mix_word;
import package::decode::sections::FRAME_COUNT;
import package::inter::summary::{hash_at, luma_bytes, luma_size, mean_at};

@group(0) @binding(0) var<storage, read_write> working: array<vec2<u32>>;
@group(0) @binding(1) var<storage, read_write> modes: array<u32>;
@group(0) @binding(2) var<storage, read_write> summaries: array<u32>;

struct Params {
    band: Band,
    groups: u32,
    is_lossless: u32,
}

fn main(group: u32) {
    let columns = luma_size().x / 16u;
    let column = (group * WORKGROUP + thread) % columns;
    let top = (group * WORKGROUP + thread) / columns * 4u;
    if top >= luma_size().y {
        return;
    }
    let frame = modes[FRAME_COUNT] + 1u;
    var hashes = array(0u, 0u, 0u, 0u);
    for (var square = 4u * column; square < 4u * column + 4u; square++) {
        var sum = 8u;
        for (var y = 0u; y < 4u; y++) { // unroll
            let bytes = luma_bytes(vec2(4u * square, top + y));
            sum += dot4U8Packed(bytes, 0x01010101u);
            hashes[y] = mix_word(hashes[y], bytes);
        }
        summaries[mean_at(frame, vec2(square, top / 4u))] = sum / 16u;
    }
    for (var y = 0u; y < 4u; y++) { // unroll
        summaries[hash_at(frame, column, top + y)] = hashes[y];
    }
}
