// `select`, where `Value` is a scalar or a vector. WGSL cannot select a struct, so those bring their own.
fn pick(otherwise: Value, chosen: Value, condition: bool) -> Value {
    return select(otherwise, chosen, condition);
}
