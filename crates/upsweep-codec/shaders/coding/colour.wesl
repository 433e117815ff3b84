// Between a frame's components and working values. Those are centred on 0, and RGB is decorrelated. Lossy ones are also
// scaled up, by enough that either way back is exact. `cpu/pixels.rs` is its twin.

import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{WORKING_DEPTH, wrapped};

const IS_RGB: bool = constants::IS_RGB;

fn middle_sample() -> i32 {
    return 1 << (params.band.depth - 1u);
}

fn working_scale(lossless: bool) -> u32 {
    return select(WORKING_DEPTH - params.band.depth, 0u, lossless);
}

fn is_decorrelated(plane: u32) -> bool {
    return IS_RGB && plane < 3u;
}

fn centred(samples: vec4<i32>, lossless: bool) -> vec4<i32> {
    return (samples - middle_sample()) << vec4(working_scale(lossless));
}

fn uncentred(values: vec4<i32>, lossless: bool) -> vec4<i32> {
    let scale = working_scale(lossless);
    let samples = ((values + ((1 << scale) >> 1u)) >> vec4(scale)) + middle_sample();
    return clamp(samples, vec4(0), vec4(2 * middle_sample() - 1));
}

// One plane of centred red, green and blue.
fn decorrelated(plane: u32, r: vec4<i32>, g: vec4<i32>, b: vec4<i32>, lossless: bool) -> vec4<i32> {
    if lossless {
        let mixed = select(select(b - ((r + g) >> vec4(1u)), r - g, plane == 1u), g, plane == 0u);
        return wrapped(mixed, params.band.depth);
    }
    return select(select(2 * g - r - b, 2 * (r - b), plane == 1u), r + 2 * g + b, plane == 0u) >> vec4(2u);
}

// Undoes `decorrelated`.
fn recorrelated(component: u32, y: vec4<i32>, u: vec4<i32>, v: vec4<i32>, lossless: bool) -> vec4<i32> {
    let red = wrapped(y + u, params.band.depth);
    let blue = wrapped(v + ((red + y) >> vec4(1u)), params.band.depth);
    let exact = select(select(blue, y, component == 1u), red, component == 0u);
    return select(select(select(y - u - v, y + v, component == 1u), y + u - v, component == 0u), exact, lossless);
}
