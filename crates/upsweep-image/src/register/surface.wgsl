// The real parts, and after them the height of a perfect peak.

fn open(tile: u32) {}

fn store(place: vec2<u32>, value: vec2<f32>) {
    surface[place.y * line_length() + place.x] = value.x;
    if all(place == vec2(0u)) {
        surface[params.across * line_length()] = value.y;
    }
}
