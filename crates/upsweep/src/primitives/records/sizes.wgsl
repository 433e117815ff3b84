// One thread gives the size of one kept record, cut to the data. The first also starts the new offsets.
fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at == 0u {
        new_offsets[params.new_offsets_at] = 0u;
    }
    if at < given_length() {
        let place = params.old_offsets_at + kept[at];
        let end = min(old_offsets[place + 1u], params.room);
        sizes[at] = end - min(old_offsets[place], end);
    }
}
