// One thread tells the host of a length on the GPU that a plan had to clamp, so that the host can grow the plan.

import upsweep_gpu::util::dispatch::params;

@group(0) @binding(0) var<storage, read_write> given: array<u32>;
@group(0) @binding(1) var<storage, read_write> longest: array<u32>;

struct Params {
    groups: u32,
    given_offset: u32,
    longest_offset: u32,
    // What the length was clamped to.
    bound: u32,
}

fn main(group: u32) {
    let len = given[params.given_offset];
    if len > params.bound {
        longest[params.longest_offset] = max(longest[params.longest_offset], len);
    }
}
