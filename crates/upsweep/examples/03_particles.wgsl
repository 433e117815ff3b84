// Draws each listed particle as a small square, coloured by its depth.

@group(0) @binding(0) var<storage> particles: array<vec4f>;
@group(0) @binding(1) var<storage> ids: array<u32>;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) colour: vec4f,
}

@vertex
fn place(@builtin(vertex_index) corner: u32, @builtin(instance_index) instance: u32) -> Corner {
    let particle = particles[ids[instance]];
    let offset = (vec2(f32(corner % 2u), f32(corner / 2u)) - 0.5) * particle.w;
    let far = saturate((particle.z - 1.0) / 2.0);
    return Corner(vec4(particle.xy + offset, 0.0, particle.z), vec4(1.0 - far, 0.4, far, 0.5));
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    return corner.colour;
}
