// What the earlier rounds found.
fn shift_so_far() -> vec2<f32> {
    return select(vec2(shift[params.shift_at], shift[params.shift_at + 1u]), vec2(0.0), params.is_first != 0u);
}
