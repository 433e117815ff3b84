// The last step of decoding an intra stream: it writes the frame in its own layout from the working samples, and
// conceals lost packets. `cpu/pixels.rs` and `cpu/conceal.rs` are its twins.
//
// A lost tile either keeps what the output held, or is interpolated between the nearest good rows above and below it in
// its strip.

import upsweep_gpu::util::dispatch::params;
import upsweep_image::frame::planes::Frame;
import upsweep_image::frame::writer::write_frame;
import package::coding::colour::{is_decorrelated, recorrelated, uncentred};
import package::coding::geometry::{
    LOSSLESS, LOST, STRIP_ROWS, Band, packet_at, plane_start, tile_logs, tiles_down, unpack_one,
};

@group(0) @binding(0) var<storage, read_write> steps: array<u32>;
@group(0) @binding(1) var<storage, read_write> samples: array<u32>;
@group(0) @binding(2) var<storage, read_write> output: array<atomic<u32>>;

struct Params {
    band: Band,
    destination: Frame,
    groups: u32,
    output_offset: u32,
    // Whether lost tiles keep what the output held.
    keeps: u32,
}

// A row of a plane that samples are taken from, within the column of tiles that has the word being written.
struct Source {
    y: u32,
    // The step of the packet that has it.
    step: u32,
    // What to add to an x to find its sample in a plane of `samples`. The components of one word have planes of one
    // size.
    origin: u32,
}

fn source_at(logs: vec2<u32>, column: u32, y: u32, step: u32) -> Source {
    let tile = (y >> logs.y) * params.band.across + column;
    return Source(y, step, ((tile << logs.y) + (y & ((1u << logs.y) - 1u)) - column) << logs.x);
}

// In a lost tile these are the nearest good rows of its strip. Otherwise the first is the word's own row.
var<private> above: Source;
var<private> below: Source;

fn open_word(component: u32, place: vec2<u32>) -> bool {
    let logs = tile_logs(component);
    let tile = place >> logs;
    above = source_at(logs, tile.x, place.y, steps[packet_at(tile.x, tile.y)]);
    below = Source(0u, LOST, 0u);
    if above.step != LOST {
        return true;
    }
    let first = tile.y - tile.y % STRIP_ROWS;
    for (var row = first; row < min(first + STRIP_ROWS, tiles_down()); row++) {
        let step = steps[packet_at(tile.x, row)];
        if step != LOST && row < tile.y {
            above = source_at(logs, tile.x, ((row + 1u) << logs.y) - 1u, step);
        } else if step != LOST && below.step == LOST {
            below = source_at(logs, tile.x, row << logs.y, step);
        }
    }
    return params.keeps == 0u;
}

fn working(plane: u32, place: u32) -> vec4<i32> {
    let at = plane_start(plane) + place;
    return vec4(unpack_one(samples[at / 2u], at));
}

fn decoded(component: u32, x: u32, source: Source) -> u32 {
    let place = source.origin + x;
    let lossless = source.step == LOSSLESS;
    var value = working(component, place);
    if is_decorrelated(component) {
        value = recorrelated(component, working(0u, place), working(1u, place), working(2u, place), lossless);
    }
    return u32(uncentred(value, lossless).x);
}

fn sample_out(component: u32, place: vec2<u32>) -> u32 {
    var sample = 1u << (params.band.depth - 1u);
    if above.step != LOST {
        sample = decoded(component, place.x, above);
    }
    if below.step == LOST {
        return sample;
    }
    let near = select(place.y - above.y, 1u, above.step == LOST);
    let far = select(below.y - place.y, 0u, above.step == LOST);
    return (sample * far + decoded(component, place.x, below) * near + (near + far) / 2u) / (near + far);
}

fn main(group: u32) {
    write_frame(group);
}
