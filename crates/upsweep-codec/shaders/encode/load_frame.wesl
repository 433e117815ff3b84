// The first step of encoding: it turns a frame in any layout into centred working samples, in the order of tiles. RGB
// is decorrelated on the way, reversibly if the frame is lossless. Each thread makes eight samples of one row.
// `cpu/pixels.rs` is its twin.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_image::frame::planes::Frame;
import upsweep_image::frame::reader::four_samples_in;
import package::coding::colour::{centred, decorrelated, is_decorrelated};
import package::coding::geometry::{Band, corner_of, pack_four, plane_of, tile_logs, tile_of};
import package::encode::rate_control::BINS;

@group(0) @binding(0) var<storage, read_write> input: array<u32>;
@group(0) @binding(1) var<storage, read_write> samples: array<vec4<u32>>;
// They are cleared here, which saves `survey.wesl` a dispatch.
@group(0) @binding(2) var<storage, read_write> histograms: array<u32>;

struct Params {
    band: Band,
    source: Frame,
    groups: u32,
    input_offset: u32,
    is_lossless: u32,
}

fn centred_four(component: u32, place: vec2<u32>) -> vec4<i32> {
    return centred(vec4<i32>(four_samples_in(component, place)), params.is_lossless != 0u);
}

fn working(plane: u32, place: vec2<u32>) -> vec4<i32> {
    if !is_decorrelated(plane) {
        return centred_four(plane, place);
    }
    let red = centred_four(0u, place);
    return decorrelated(plane, red, centred_four(1u, place), centred_four(2u, place), params.is_lossless != 0u);
}

fn main(group: u32) {
    if group == 0u && thread < BINS {
        histograms[thread] = 0u;
        histograms[BINS + thread] = 0u;
    }
    let at = 8u * (group * WORKGROUP + thread);
    let plane = plane_of(at);
    let tile = tile_of(plane, at);
    if plane >= params.band.components || tile >= params.band.tiles {
        return;
    }
    let logs = tile_logs(plane);
    let place = corner_of(plane, tile) + (vec2(at, at >> logs.x) & ((vec2(1u) << logs) - 1u));
    samples[at / 8u] = vec4(pack_four(working(plane, place)), pack_four(working(plane, place + vec2(4u, 0u))));
}
