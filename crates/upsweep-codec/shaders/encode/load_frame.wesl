// The first step of encoding: it turns a frame in any layout into centred working samples, in the order of tiles. RGB
// is decorrelated on the way, reversibly if the frame is lossless. Each thread makes eight samples of one row.
// `cpu/pixels.rs` is its twin.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import upsweep_image::frame::planes::Frame;
import upsweep_image::frame::reader::four_samples_in;
import package::coding::geometry::{WORKING_DEPTH, Band, pack_four, plane_of, tile_logs, tile_of, wrapped};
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

const IS_RGB: bool = constants::IS_RGB;

fn centred(component: u32, place: vec2<u32>) -> vec4<i32> {
    let four = four_samples_in(component, place);
    let scale = select(WORKING_DEPTH - params.band.depth, 0u, params.is_lossless != 0u);
    return (vec4<i32>(four) - (1 << (params.band.depth - 1u))) << vec4(scale);
}

fn working(plane: u32, place: vec2<u32>) -> vec4<i32> {
    if !IS_RGB || plane == 3u {
        return centred(plane, place);
    }
    let r = centred(0u, place);
    let g = centred(1u, place);
    let b = centred(2u, place);
    if params.is_lossless != 0u {
        return wrapped(
            select(select(b - ((r + g) >> vec4(1u)), r - g, plane == 1u), g, plane == 0u), params.band.depth,
        );
    }
    return select(select(2 * g - r - b, 2 * (r - b), plane == 1u), r + 2 * g + b, plane == 0u) >> vec4(2u);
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
    let corner = vec2(tile % params.band.across, tile / params.band.across) << logs;
    let place = corner + (vec2(at, at >> logs.x) & ((vec2(1u) << logs) - 1u));
    samples[at / 8u] = vec4(pack_four(working(plane, place)), pack_four(working(plane, place + vec2(4u, 0u))));
}
