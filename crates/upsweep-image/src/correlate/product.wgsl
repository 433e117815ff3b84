fn product(base: vec2<f32>, mask: vec2<f32>, index: u32) -> vec2<f32> {
    return times(conjugate(base), mask);
}
