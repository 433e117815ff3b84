// A 64-bit sum of integers, with its low word in `x` and its high word in `y`.

alias Value = vec4<u32>;

fn identity() -> Value {
    return Value();
}

fn lift(word: u32, index: u32) -> Value {
    return Value(word, select(0u, 0xffffffffu, KIND == SIGNED && word >= SIGN), 0u, 0u);
}

fn combine(a: Value, b: Value) -> Value {
    let low = a.x + b.x;
    return Value(low, a.y + b.y + u32(low < a.x), 0u, 0u);
}

fn write_answer(total: Value) {
    output[params.output_at] = total.x;
    output[params.output_at + 1u] = total.y;
}
