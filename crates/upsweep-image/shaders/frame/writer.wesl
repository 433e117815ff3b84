// Writes a whole frame to the kernel's binding `output`, which is bound as bytes. The kernel's `Params` has its size as
// `destination`.
//
// Each thread writes four bytes of one row, so that few words are shared. The kernel supplies `sample_out(component,
// place)`, and `open_word(component, place)`, which is called first and says whether to write the word that starts
// there.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_gpu::util::output_bytes::store_bytes;
import package::frame::planes::{Packing, plane_size, sample_byte, sample_step};
import kernel::{open_word, sample_out};

const OUT_COMPONENTS: u32 = constants::OUT_COMPONENTS;
const OUT_BITS: u32 = constants::OUT_BITS;
const OUT_HALVED: vec2<u32> = constants::OUT_HALVED;
const OUT_STEPS: vec2<u32> = constants::OUT_STEPS;
const OUT = Packing(OUT_COMPONENTS, OUT_BITS, OUT_HALVED, OUT_STEPS);
const OUT_BYTES = OUT_BITS / 8u;

// `first` is the first component of the plane, whose rows have `samples` samples.
fn write_word(first: u32, word: u32, y: u32, samples: u32) {
    let step = sample_step(OUT, first);
    let start = word * (4u / OUT_BYTES);
    if !open_word(first, vec2(start / step, y)) {
        return;
    }
    let count = min(4u / OUT_BYTES, samples - start);
    var bits = 0u;
    for (var slot = 0u; slot < 4u / OUT_BYTES; slot++) {
        let at = start + min(slot, count - 1u);
        let sample = sample_out(first + at % step, vec2(at / step, y));
        bits |= select(sample, sample >> 8u, OUT_BITS == 10u && slot == 3u) << (OUT_BITS * slot);
    }
    let row_start = params.output_offset + sample_byte(OUT, params.destination, first, vec2(0u, y));
    store_bytes(row_start + 4u * word, bits, count * OUT_BYTES);
}

// Threads are numbered through the words of one plane after another, so each first finds its plane.
fn write_frame(group: u32) {
    let frame = params.destination;
    var index = group * WORKGROUP + thread;
    var first = 0u;
    var samples = frame.width * OUT_STEPS.x;
    var words = (samples * OUT_BYTES + 3u) / 4u;
    while first < OUT_COMPONENTS && index >= words * plane_size(OUT, frame, first).y {
        index -= words * plane_size(OUT, frame, first).y;
        first += sample_step(OUT, first);
        samples = plane_size(OUT, frame, first).x * sample_step(OUT, first);
        words = (samples * OUT_BYTES + 3u) / 4u;
    }
    if first < OUT_COMPONENTS {
        write_word(first, index % words, index / words, samples);
    }
}
