// An entry of the summed-area tables for a picture of bytes: a sum of samples and a sum of their squares, in a word
// each. The tables wrap, which does no harm as long as one window's sums fit.

import upsweep_gpu::util::dispatch::params;
import package::picture::sample_bits;

alias Value = vec2<u32>;

fn identity() -> Value {
    return Value();
}

fn combine(a: Value, b: Value) -> Value {
    return a + b;
}

fn subtract(a: Value, b: Value) -> Value {
    return a - b;
}

fn entry_of(place: vec2<u32>, channel: u32) -> Value {
    let level = sample_bits((place.y * params.picture.width + place.x) * params.picture.channels + channel);
    return Value(level, level * level);
}

fn level_step() -> f32 {
    return 1.0;
}

// Returns a level near the mean, and the sums of the distances from it and of their squares. Doing that in integers
// avoids the cancellation that a variance suffers in floats.
fn recentred(sums: Value, area: u32) -> vec3<f32> {
    let level = u32(f32(sums.x) / f32(area) + 0.5);
    let rest = sums.x - area * level;
    return vec3(f32(level), f32(i32(rest)), f32(sums.y - level * (sums.x + rest)));
}

// Only floats need to be asked. Integers are flat exactly where their variance is 0.
fn has_breaks(sums: Value, area: u32) -> bool {
    return true;
}
