// For tests: `subgroupShuffleUp` through workgroup memory. Where its result is undefined, this gives zeros, which
// are not every operator's identity.

var<workgroup> emulated_lanes: array<Value, WORKGROUP>;

fn shuffle_up(value: Value, distance: u32) -> Value {
    workgroupBarrier();
    emulated_lanes[thread] = value;
    workgroupBarrier();
    if thread % lanes < distance || (WRONG_SHUFFLES && thread == 7u) {
        return Value();
    }
    return emulated_lanes[thread - distance];
}
