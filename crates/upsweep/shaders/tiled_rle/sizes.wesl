// Each thread finds the size of one block from the offsets that `encode.wesl` wrote. Blocks past a length that was
// given on the GPU are empty, and get their offsets here.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::length::{Length, input_length};

@group(0) @binding(0) var<storage, read_write> offsets: array<u32>;
@group(0) @binding(1) var<storage, read_write> sizes: array<u32>;

struct Params {
    length: Length,
    groups: u32,
    offsets_offset: u32,
    sizes_offset: u32,
    block_size: u32,
    blocks: u32,
}

fn main(group: u32) {
    let block = group * WORKGROUP + thread;
    if block >= params.blocks {
        return;
    }
    let used = (input_length() + params.block_size - 1u) / params.block_size;
    let end = offsets[params.offsets_offset + min(block + 1u, used)];
    sizes[params.sizes_offset + block] = end - offsets[params.offsets_offset + min(block, used)];
    if block >= used {
        offsets[params.offsets_offset + block + 1u] = end;
    }
}
