fn shuffle_up(value: Value, distance: u32) -> Value {
    var moved = Value();
    if SEGMENTED {
        moved.heads = subgroupShuffleUp(value.heads, distance);
    }
    for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
        moved.words[word] = subgroupShuffleUp(value.words[word], distance);
    }
    return moved;
}
