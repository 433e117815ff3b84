// For the Python package: radix select in short lines, such as a pixel's through a stack of frames. A thread finds one
// result, two bits at a time, so that its counters are one vector. Neighbouring threads take neighbouring lines.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::arrays::ranked::{digit_after, has_prefix, key_at, store_element, with_digit};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
// Those of the results. If there are fewer, they repeat.
@group(0) @binding(1) var<storage, read_write> ranks: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

struct Params {
    groups: u32,
    kind: u32,
    words: u32,
    // The length of a line, and the distance between its elements.
    len: u32,
    inner: u32,
    count: u32,
    rank_count: u32,
    // The results that this dispatch finds.
    first: u32,
    end: u32,
}

fn main(group: u32) {
    let result = params.first + group * WORKGROUP + thread;
    if result >= params.end {
        return;
    }
    let line = result / params.count;
    let start = line / params.inner * params.len * params.inner + line % params.inner;
    var rank = ranks[result % params.rank_count];
    var prefix = vec2(0u);
    for (var bits = 0u; bits < 32u * params.words; bits += 2u) {
        // How many keys have a digit under 0, 1, 2 and 3.
        var under = vec4(0u);
        for (var at = 0u; at < params.len; at++) {
            let key = key_at(start + at * params.inner);
            let digit = select(3u, digit_after(key, bits, 2u), has_prefix(key, prefix, bits));
            under += vec4<u32>(vec4(digit) < vec4(0u, 1u, 2u, 3u));
        }
        let passed = vec4<u32>(under <= vec4(rank));
        let skipped = under * passed;
        rank -= max(skipped.y, max(skipped.z, skipped.w));
        prefix = with_digit(prefix, bits, 2u, passed.y + passed.z + passed.w);
    }
    store_element(result, prefix);
}
