// The last step of histogram equalisation. Each thread copies four bytes of the frame, and replaces the samples among
// them that are equalised by their entries in the table. Chroma and alpha pass through.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::input_bytes::{ITEM_BYTES, load_bytes, open_input_bytes};
import upsweep_gpu::util::output_bytes::store_bytes;

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> table: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<atomic<u32>>;

struct Params {
    groups: u32,
    input_offset: u32,
    output_offset: u32,
    // The bytes of the frame. The other three are those of `table.wesl`.
    len: u32,
    samples: u32,
    step: u32,
    colours: u32,
}

fn main(group: u32) {
    let at = 4u * (group * WORKGROUP + thread);
    if at >= params.len {
        return;
    }
    open_input_bytes(0u, params.len);
    let old = load_bytes(at);
    var word = 0u;
    for (var byte = 0u; byte < 4u; byte += ITEM_BYTES) {
        let index = (at + byte) / ITEM_BYTES;
        let level = (old >> (8u * byte)) & (0xffffu >> (16u - 8u * ITEM_BYTES));
        word |= select(
            level, table[level], index < params.samples && index % params.step < params.colours,
        ) << (8u * byte);
    }
    store_bytes(params.output_offset + at, word, min(params.len - at, 4u));
}
