// Each thread finds the size of one kept record, cut to the data. A scan of the sizes then gives the new offsets, of
// which the first is written here.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};

@group(0) @binding(0) var<storage, read_write> old_offsets: array<u32>;
// The indices of the kept records.
@group(0) @binding(1) var<storage, read_write> kept: array<u32>;
@group(0) @binding(2) var<storage, read_write> sizes: array<u32>;
@group(0) @binding(3) var<storage, read_write> new_offsets: array<u32>;

struct Params {
    // The number of kept records.
    length: Length,
    groups: u32,
    old_offsets_offset: u32,
    new_offsets_offset: u32,
    data_len: u32,
}

fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at == 0u {
        new_offsets[params.new_offsets_offset] = 0u;
    }
    if at < input_length() {
        let place = params.old_offsets_offset + kept[at];
        let end = min(old_offsets[place + 1u], params.data_len);
        sizes[at] = end - min(old_offsets[place], end);
    }
}
