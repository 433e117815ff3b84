// Sums of bytes and of their squares, where a window's fit a word each. The integrals wrap.

alias Value = vec2<u32>;

fn identity() -> Value {
    return Value();
}

fn combine(a: Value, b: Value) -> Value {
    return a + b;
}

fn less(a: Value, b: Value) -> Value {
    return a - b;
}

fn entry_of(place: vec2<u32>, channel: u32) -> Value {
    let level = sample_bits((place.y * params.width + place.x) * params.channels + channel);
    return Value(level, level * level);
}

fn level_step() -> f32 {
    return 1.0;
}

// A level near the mean, and the sums of the distances from it and of their squares.
fn recentred(sums: Value, area: u32) -> vec3<f32> {
    let level = u32(f32(sums.x) / f32(area) + 0.5);
    let rest = sums.x - area * level;
    return vec3(f32(level), f32(i32(rest)), f32(sums.y - level * (sums.x + rest)));
}

fn has_breaks(sums: Value, area: u32) -> bool {
    return true;
}
