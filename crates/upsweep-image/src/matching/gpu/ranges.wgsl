// One workgroup finds the lowest and the highest of each channel in a square cell.

// Anything but a number within the limit becomes twice that.
fn checked(channels: vec4<f32>) -> vec4<f32> {
    let is_sound = (bitcast<vec4<u32>>(channels) & vec4(0x7fffffffu)) <= vec4(bitcast<u32>(f32(LARGEST)));
    return select(vec4(2.0 * LARGEST), channels, is_sound);
}

fn main(group: u32) {
    let across = (params.width + CELL - 1u) / CELL;
    let corner = vec2(group % across, group / across) * CELL;
    var low = vec4(3e38);
    var high = vec4(-3e38);
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let index = item * WORKGROUP + thread;
        let place = min(corner + vec2(index % CELL, index / CELL), picture_size() - 1u);
        let channels = checked(pixel(place.y * params.width + place.x));
        low = min(low, channels);
        high = max(high, channels);
    }
    low = -max_of_all(-low);
    high = max_of_all(high);
    if thread == 0u {
        ranges[2u * group] = low;
        ranges[2u * group + 1u] = high;
    }
}
