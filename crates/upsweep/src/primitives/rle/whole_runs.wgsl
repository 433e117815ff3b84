// Runs that go on for as long as they can, as values, lengths and their count.

fn open_input(len: u32) {}

fn is_cut_after(index: u32) -> bool {
    return false;
}

fn cuts_in_stretch(tile: u32, len: u32) -> u32 {
    return 0u;
}

fn put_run(slot: u32, value: u32, length: u32) {
    values[params.values_at + slot] = value;
    lengths[params.lengths_at + slot] = length;
}

fn put_counts(tile: u32, len: u32, tails: u32, before_stretch: u32) {
    if thread == WORKGROUP - 1u && tile == last_tile(len) {
        count[params.count_at] = before_stretch + countOneBits(tails);
    }
}
