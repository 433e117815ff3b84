// Turns a count into the arguments of an indirect dispatch or draw. Each of the first threads writes one word of them.

import upsweep_gpu::block::thread::thread;
import upsweep_gpu::util::dispatch::params;

@group(0) @binding(0) var<storage, read_write> count: array<u32>;
@group(0) @binding(1) var<storage, read_write> args: array<u32>;

struct Params {
    groups: u32,
    count_offset: u32,
    args_offset: u32,
    // DISPATCH, VERTICES or INSTANCES.
    form: u32,
    // The elements for each workgroup, or the vertices of each instance.
    size: u32,
    // How many words the arguments have.
    words: u32,
    // The count is clamped to this.
    capacity: u32,
}

// What the count becomes.
const DISPATCH = 0u;
const VERTICES = 1u;
const INSTANCES = 2u;

// The device's limit for one dimension of a dispatch.
const MAX_GROUPS: u32 = constants::MAX_GROUPS;

fn divide_up(n: u32, by: u32) -> u32 {
    return n / by + u32(n % by != 0u);
}

fn main(group: u32) {
    let n = min(count[params.count_offset], params.capacity);
    var words = array(params.size, n, 0u, 0u, 0u);
    if params.form == DISPATCH {
        let groups = divide_up(n, params.size);
        let rows = max(divide_up(groups, MAX_GROUPS), 1u);
        words = array(divide_up(groups, rows), rows, 1u, 0u, 0u);
    } else if params.form == VERTICES {
        words = array(n, 1u, 0u, 0u, 0u);
    }
    if thread < params.words {
        args[params.args_offset + thread] = words[thread];
    }
}
