// Writes the values that `block_decode.wesl` makes as packed elements of 1, 2 or 4 bytes, from any byte on.

import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::output_bytes::store_bytes;

var<private> element_bytes: u32;
// The byte of the binding at which the output starts, and how many bytes may be written.
var<private> output_start: u32;
var<private> output_bytes: u32;

// `start` counts bytes from the start of the slice.
fn open_output(width: u32, start: u32, len: u32) {
    element_bytes = width;
    output_start = params.output_offset + start;
    output_bytes = len;
}

fn store_decoded(index: u32, values: vec4<u32>, wanted: vec4<bool>) {
    let at = index * element_bytes;
    if all(wanted) && at + 4u * element_bytes <= output_bytes && element_bytes < 4u {
        if element_bytes == 1u {
            let bytes = (values & vec4(0xffu)) << vec4(0u, 8u, 16u, 24u);
            store_bytes(output_start + at, bytes.x | bytes.y | bytes.z | bytes.w, 4u);
        } else {
            let words = (values.xz & vec2(0xffffu)) | (values.yw << vec2(16u));
            store_bytes(output_start + at, words.x, 4u);
            store_bytes(output_start + at + 4u, words.y, 4u);
        }
        return;
    }
    for (var word = 0u; word < 4u; word++) { // unroll
        let byte = at + word * element_bytes;
        if wanted[word] {
            store_bytes(output_start + byte, values[word], min(element_bytes, output_bytes - byte));
        }
    }
}
