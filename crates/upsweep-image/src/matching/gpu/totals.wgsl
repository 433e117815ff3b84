// The sums or the maxima of a vector from each thread.

alias Value = vec4<f32>;

var<private> adds: bool;

fn identity() -> Value {
    return Value(select(-3e38, 0.0, adds));
}

fn combine(earlier: Value, later: Value) -> Value {
    return select(max(earlier, later), earlier + later, adds);
}

fn sum_of_all(own: Value) -> Value {
    adds = true;
    return scan_workgroup(own).total;
}

fn max_of_all(own: Value) -> Value {
    adds = false;
    return scan_workgroup(own).total;
}
