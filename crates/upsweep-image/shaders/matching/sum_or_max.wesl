// The sum or the maximum of a vector from each thread. A kernel has only one operator for the block modules, so this
// one is either, by a flag that is a constant at every call.

import upsweep_gpu::block::reduce::block_reduce;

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
    return block_reduce(own);
}

fn max_of_all(own: Value) -> Value {
    adds = false;
    return block_reduce(own);
}
