// Ends a round of registration. One thread fits a Gaussian to the highest peak of the correlation surface, as a quadric
// through the logarithms of its heights, and adds the peak's place to the shift. The surface wraps around.

import upsweep_gpu::util::dispatch::params;
import package::register::shift::shift_so_far;
import package::subpixel::subpixel_peak;

@group(0) @binding(0) var<storage, read_write> surface: array<f32>;
// The index of the surface's maximum.
@group(0) @binding(1) var<storage, read_write> highest: array<u32>;
// The shift across and down, and the peak's height as a share of a perfect one.
@group(0) @binding(2) var<storage, read_write> shift: array<f32>;

struct Params {
    groups: u32,
    shift_offset: u32,
    is_first: u32,
    // The size of the surface, of the pictures, and of the box of their pixels that one of its own stands for.
    across: u32,
    down: u32,
    width: u32,
    height: u32,
    step_x: u32,
    step_y: u32,
}

fn main(group: u32) {
    let sides = vec2(params.across, params.down);
    let top = min(highest[0], sides.x * sides.y - 1u);
    let place = vec2(top % sides.x, top / sides.x);
    let columns = (place.x + vec3(sides.x - 1u, 0u, 1u)) % sides.x;
    let rows = (place.y + vec3(sides.y - 1u, 0u, 1u)) % sides.y * sides.x;
    var logs: mat3x3<f32>;
    for (var row = 0u; row < 3u; row++) {
        let at = rows[row] + columns;
        logs[row] = log(max(vec3(surface[at.x], surface[at.y], surface[at.z]) / max(surface[top], 1e-37), vec3(1e-3)));
    }
    let total = surface[sides.x * sides.y];
    let offset = vec2<f32>((place + sides / 2u) % sides) - vec2<f32>(sides / 2u) + subpixel_peak(logs, 1.0);
    let most = vec2(f32(params.width), f32(params.height)) - 1.0;
    let step = select(vec2(0.0), offset * vec2(f32(params.step_x), f32(params.step_y)), total > 0.0);
    let found = clamp(shift_so_far() + step, -most, most);
    shift[params.shift_offset] = found.x;
    shift[params.shift_offset + 1u] = found.y;
    shift[params.shift_offset + 2u] = select(0.0, saturate(surface[top] / total), total > 0.0);
}
