// Each thread makes eight working samples from the frame in `input`. `cpu/pixels.rs` is its twin.

fn centred(component: u32, place: vec2<u32>) -> vec4<i32> {
    let four = four_samples_in(component, place);
    let scale = select(WORKING_DEPTH - params.depth, 0u, params.step == LOSSLESS);
    return (vec4<i32>(four) - (1 << (params.depth - 1u))) << vec4(scale);
}

fn working(plane: u32, place: vec2<u32>) -> vec4<i32> {
    if !IS_RGB || plane == 3u {
        return centred(plane, place);
    }
    let r = centred(0u, place);
    let g = centred(1u, place);
    let b = centred(2u, place);
    if params.step == LOSSLESS {
        return wrapped(select(select(b - ((r + g) >> vec4(1u)), r - g, plane == 1u), g, plane == 0u), params.depth);
    }
    return select(select(2 * g - r - b, 2 * (r - b), plane == 1u), r + 2 * g + b, plane == 0u) >> vec4(2u);
}

fn main(group: u32) {
    let at = 8u * (group * WORKGROUP + thread);
    let plane = plane_of(at);
    let tile = tile_of(plane, at);
    if plane >= params.components || tile >= params.tiles {
        return;
    }
    let logs = tile_logs(plane);
    let corner = vec2(tile % params.across, tile / params.across) << logs;
    let place = corner + (vec2(at, at >> logs.x) & ((vec2(1u) << logs) - 1u));
    samples[at / 8u] = vec4(pack_four(working(plane, place)), pack_four(working(plane, place + vec2(4u, 0u))));
}
