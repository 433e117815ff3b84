// Projects each visible splat, nearest first, and says how many tiles it touches.
// Zwicker and others, "EWA Splatting" (2002), as Kerbl and others use it in "3D Gaussian Splatting" (2023).

@group(0) @binding(0) var<storage, read> splats: array<Splat>;
@group(0) @binding(1) var<storage, read> near_first: array<u32>;
@group(0) @binding(2) var<storage, read> visible: u32;
@group(0) @binding(3) var<storage, read_write> footprints: array<Footprint>;
@group(0) @binding(4) var<storage, read_write> tile_counts: array<u32>;

fn rotate(quaternion: vec4f, point: vec3f) -> vec3f {
    return point + 2.0 * cross(quaternion.yzw, cross(quaternion.yzw, point) + quaternion.x * point);
}

// The covariance on the screen, as xx, xy and yy. Each axis goes through the projection's Jacobian at `point`.
fn covariance(splat: Splat, point: vec3f) -> vec3f {
    // No splat is thinner than about a pixel.
    var sum = vec3(0.3, 0.0, 0.3);
    for (var index = 0u; index < 3u; index++) {
        let axis = rotate(splat.rotation, select(vec3(0.0), splat.scale, vec3(index) == vec3(0u, 1u, 2u)));
        let flat = camera.focal / point.z * (axis.xy - point.xy / point.z * axis.z);
        sum += flat.xxy * flat.xyy;
    }
    return sum;
}

@compute @workgroup_size(256)
fn project(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) grid: vec3u) {
    let index = id.y * grid.x * 256u + id.x;
    if index >= visible {
        return;
    }
    let splat = splats[near_first[index]];
    let point = splat.position - camera.position;
    let centre = camera.focal * point.xy / point.z + vec2f(camera.size) / 2.0;
    let spread = covariance(splat, point);
    let conic = vec3(spread.z, -spread.y, spread.x) / (spread.x * spread.z - spread.y * spread.y);

    let reach = 3.0 * sqrt(spread.xz);
    let first = vec2u(clamp((centre - reach) / 16.0, vec2(0.0), vec2f(camera.tiles)));
    let sides = vec2u(clamp(ceil((centre + reach) / 16.0), vec2f(first), vec2f(camera.tiles))) - first;
    footprints[index] = Footprint(vec4(splat.colour, splat.opacity), conic, sides.x, centre, first);
    tile_counts[index] = sides.x * sides.y;
}
