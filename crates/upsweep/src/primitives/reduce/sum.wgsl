// A sum in the elements' own type, in `x`.

alias Value = vec4<u32>;

fn identity() -> Value {
    return Value();
}

fn lift(word: u32, index: u32) -> Value {
    return Value(word, 0u, 0u, 0u);
}

fn combine(a: Value, b: Value) -> Value {
    let as_floats = bitcast<u32>(bitcast<f32>(a.x) + bitcast<f32>(b.x));
    return Value(select(a.x + b.x, as_floats, KIND == FLOAT), 0u, 0u, 0u);
}

fn write_answer(total: Value) {
    output[params.output_at] = total.x;
}
