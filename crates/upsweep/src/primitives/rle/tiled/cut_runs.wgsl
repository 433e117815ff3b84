// Runs that are cut after every `params.block_size` values, as pairs and each block's offset.

fn is_cut_after(index: u32) -> bool {
    return (index + 1u) % params.block_size == 0u;
}

fn cuts_in_stretch(tile: u32, len: u32) -> u32 {
    let first = stretch_start(tile);
    var cuts = 0u;
    let end = min(first + ITEMS, len);
    for (var at = (first / params.block_size + 1u) * params.block_size; at <= end; at += params.block_size) {
        cuts |= 1u << (at - 1u - first);
    }
    return cuts | select(0u, 1u << (len - 1u - first), first < len && end == len);
}

fn put_run(slot: u32, value: u32, length: u32) {
    if slot < params.room {
        pairs[params.pairs_at + 2u * slot] = value;
        pairs[params.pairs_at + 2u * slot + 1u] = length;
    }
}

fn put_counts(tile: u32, len: u32, tails: u32, before_stretch: u32) {
    if tile == 0u && thread == 0u {
        offsets[params.offsets_at] = 0u;
    }
    for (var cuts = cuts_in_stretch(tile, len); cuts != 0u; cuts &= cuts - 1u) {
        let item = firstTrailingBit(cuts);
        let block = (stretch_start(tile) + item) / params.block_size;
        offsets[params.offsets_at + block + 1u] = 2u * (before_stretch + countOneBits(tails << (31u - item)));
    }
}
