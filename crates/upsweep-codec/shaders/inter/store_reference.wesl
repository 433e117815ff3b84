// The last step of decoding an inter stream: it writes the new reference as a frame in its own layout.

import upsweep_gpu::util::dispatch::params;
import upsweep_image::frame::planes::Frame;
import upsweep_image::frame::writer::write_frame;
import package::coding::geometry::Band;
import package::decode::sections::FRAME_COUNT;
import package::inter::prediction::{flipped, word_at};

@group(0) @binding(0) var<storage, read_write> modes: array<u32>;
@group(0) @binding(1) var<storage, read_write> references: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<atomic<u32>>;

struct Params {
    band: Band,
    destination: Frame,
    groups: u32,
    output_offset: u32,
}

var<private> frame: u32;

fn picture_word(picture: u32, at: u32) -> u32 {
    return flipped(references[at]);
}

fn open_word(component: u32, place: vec2<u32>) -> bool {
    frame = modes[FRAME_COUNT];
    return true;
}

fn sample_out(component: u32, place: vec2<u32>) -> u32 {
    return (picture_word(0u, word_at(frame, component, place)) >> (place.x % 2u * 16u)) & 0xffffu;
}

fn main(group: u32) {
    write_frame(group);
}
