// The first pass of the summed-area tables: running sums down the columns of each channel.
//
// Each workgroup takes a strip of columns, and each thread a part of one column. A thread sums its part, adds up the
// parts above it, and then reads its part again to write the sums. The tables have a row of zeros above the picture's,
// and a column of zeros to its left.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::matching::sums::{Value, combine, entry_of};
import package::picture::Picture;

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> statistics: array<vec4<f32>>;
@group(0) @binding(2) var<storage, read_write> integrals: array<Value>;

struct Params {
    picture: Picture,
    groups: u32,
    input_offset: u32,
    tiles: u32,
    level_bits: u32,
}

// The columns of a strip, and the rows that a thread loads at once.
const STRIP = 8u;
const RUN = 8u;

const PARTS = WORKGROUP / STRIP;

var<workgroup> part_sums: array<Value, WORKGROUP>;

// The loads of a run do not wait for each other. Rows from `end` on are 0.
fn load_run(x: u32, first: u32, end: u32, channel: u32) -> array<Value, RUN> {
    var run: array<Value, RUN>;
    for (var row = 0u; row < RUN; row++) { // unroll
        run[row] = select(Value(), entry_of(vec2(x, min(first + row, end - 1u)), channel), first + row < end);
    }
    return run;
}

fn main(group: u32) {
    let channel = group % params.picture.channels;
    let x = min(group / params.picture.channels * STRIP + thread % STRIP, params.picture.width - 1u);
    let is_own = x % STRIP == thread % STRIP;
    let rows = (params.picture.height + PARTS - 1u) / PARTS;
    let start = thread / STRIP * rows;
    let end = min(start + rows, params.picture.height);

    var sum = Value();
    for (var first = start; first < end; first += RUN) {
        let run = load_run(x, first, end, channel);
        for (var row = 0u; row < RUN; row++) { // unroll
            sum = combine(sum, run[row]);
        }
    }
    part_sums[thread] = sum;
    workgroupBarrier();

    sum = Value();
    for (var above = thread % STRIP; above < thread; above += STRIP) {
        sum = combine(sum, part_sums[above]);
    }
    let pitch = params.picture.width + 1u;
    let top = channel * (params.picture.height + 1u) * pitch + x + 1u;
    for (var first = start; first < end && is_own; first += RUN) {
        let run = load_run(x, first, end, channel);
        for (var row = 0u; row < RUN; row++) { // unroll
            sum = combine(sum, run[row]);
            if first + row < end {
                integrals[top + (first + row + 1u) * pitch] = sum;
            }
        }
    }
}
