// Finds the lowest and the highest finite samples, for bins that span the data.
//
// Each thread keeps the range of its own samples, and the workgroup joins those with atomics. It then widens the range
// in the header of `table`, which must start as zeros. The low end is inverted, so both ends are maxima.

import upsweep_gpu::block::thread::thread;
import upsweep_gpu::util::length::{Length, input_length};
import package::elements::order::{FLOAT, INFINITE, SIGN};
import package::histogram::bins::INVERTED_LOW;
import package::histogram::samples::{SAMPLE_KIND, Rows, order_keys, visit_samples};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> input_vectors: array<vec4<u32>>;
@group(0) @binding(2) var<storage, read_write> table: array<atomic<u32>>;

struct Params {
    length: Length,
    rows: Rows,
    groups: u32,
    input_offset: u32,
}

var<private> own_range: vec2<u32>;
var<workgroup> group_range: array<atomic<u32>, 2>;

fn keys_of(word: u32) -> u32 {
    return order_keys(word);
}

fn visit(key: u32, channel: u32) {
    if SAMPLE_KIND != FLOAT || (key > SIGN - INFINITE && key < SIGN + INFINITE) {
        own_range = max(own_range, vec2(~key, key));
    }
}

fn main(group: u32) {
    if thread < 2u {
        atomicStore(&group_range[thread], 0u);
    }
    workgroupBarrier();
    visit_samples(group, input_length());
    atomicMax(&group_range[0], own_range.x);
    atomicMax(&group_range[1], own_range.y);
    workgroupBarrier();
    if thread < 2u {
        atomicMax(&table[INVERTED_LOW + thread], atomicLoad(&group_range[thread]));
    }
}
