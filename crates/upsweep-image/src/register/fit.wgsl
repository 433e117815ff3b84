// One thread fits a Gaussian to the highest peak of a surface that wraps, and adds its place to the shift.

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
    let offset = vec2<f32>((place + sides / 2u) % sides) - vec2<f32>(sides / 2u) + summit(logs, 1.0);
    let most = vec2(f32(params.width), f32(params.height)) - 1.0;
    let step = select(vec2(0.0), offset * vec2(f32(params.step_x), f32(params.step_y)), total > 0.0);
    let found = clamp(shift_so_far() + step, -most, most);
    shift[params.shift_at] = found.x;
    shift[params.shift_at + 1u] = found.y;
    shift[params.shift_at + 2u] = select(0.0, saturate(surface[top] / total), total > 0.0);
}
