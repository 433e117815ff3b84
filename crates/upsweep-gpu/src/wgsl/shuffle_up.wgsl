// The value of the lane `distance` below this one, where `Value` is a scalar or a vector.
fn shuffle_up(value: Value, distance: u32) -> Value {
    return subgroupShuffleUp(value, distance);
}
