// Copies the kept records to their new offsets. Each workgroup fills one tile of the output, and each word searches for
// the record that it belongs to, so the work is balanced whatever the records' sizes.

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::segments::search::{element_count, offset_of, segment_of};

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> old_offsets: array<u32>;
@group(0) @binding(2) var<storage, read_write> kept: array<u32>;
// The new offsets, which make the kept records the segments of the output.
@group(0) @binding(3) var<storage, read_write> offsets: array<u32>;
@group(0) @binding(4) var<storage, read_write> tile_segments: array<u32>;
@group(0) @binding(5) var<storage, read_write> output: array<u32>;

struct Params {
    groups: u32,
    input_offset: u32,
    old_offsets_offset: u32,
    offsets_offset: u32,
    output_offset: u32,
}

// The words of an element.
const WORDS: u32 = constants::WORDS;

fn main(tile: u32) {
    let end = min((tile + 1u) * TILE, element_count()) * WORDS;
    for (var at = tile * TILE * WORDS + thread; at < end; at += WORKGROUP) {
        let record = segment_of(at / WORDS, tile);
        let start = old_offsets[params.old_offsets_offset + kept[record]];
        output[params.output_offset + at] = input[params.input_offset + at + (start - offset_of(record)) * WORDS];
    }
}
