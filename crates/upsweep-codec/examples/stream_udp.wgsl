// Rings that drift over a gradient. The instance is the frame's number.

struct Corner {
    @builtin(position) position: vec4<f32>,
    @location(0) time: f32,
}

@vertex
fn cover_screen(@builtin(vertex_index) corner: u32, @builtin(instance_index) frame: u32) -> Corner {
    let place = vec2(f32(corner / 2u), f32(corner % 2u)) * 4.0 - 1.0;
    return Corner(vec4(place, 0.0, 1.0), f32(frame) / 60.0);
}

@fragment
fn shade(pixel: Corner) -> @location(0) vec4<f32> {
    let place = pixel.position.xy / 360.0;
    let rings = 0.2 * cos(40.0 * distance(place, vec2(0.9 + 0.3 * sin(pixel.time), 0.5)));
    return vec4(vec3(0.2 + place.x / 3.0, 0.2 + place.y / 2.0, 0.6) + rings, 1.0);
}
