// The best of some places, as a key and an index. A key of 0 stands for none.
//
// `bests` has each row's best, and then that of each segment of 32 places, with a bit for each that is hidden.

alias Value = vec2<u32>;

const SEGMENT = 32u;

fn identity() -> Value {
    return Value();
}

// Of equals, the first.
fn combine(a: Value, b: Value) -> Value {
    return select(a, b, b.x > a.x || (b.x == a.x && b.y < a.y));
}

fn goodness(index: u32) -> f32 {
    return scores[params.scores_at + index] * bitcast<f32>(params.sign);
}

fn segments() -> u32 {
    return (params.across + SEGMENT - 1u) / SEGMENT;
}

fn segment_at(y: u32, segment: u32) -> u32 {
    return params.down + y * segments() + segment;
}

fn candidate(y: u32, x: u32, is_shown: bool) -> Value {
    let index = y * params.across + min(x, params.across - 1u);
    let value = goodness(index);
    let bits = select(bitcast<u32>(value), 0u, value == 0.0);
    let is_number = (bits & 0x7fffffffu) <= 0x7f800000u;
    let key = bits ^ (u32(i32(bits) >> 31u) | 0x80000000u);
    return Value(select(0u, key, is_shown && x < params.across && is_number && value >= bitcast<f32>(params.least)), index);
}
