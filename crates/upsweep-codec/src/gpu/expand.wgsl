// Each thread turns one row of a block from tokens into values. The row holds a nibble for each token,
// the bit among its tile's at which theirs start, and what is to be added to its first value.
fn main(group: u32) {
    let row = group * WORKGROUP + thread;
    let plane = plane_of(8u * row);
    let tile = tile_of(plane, 8u * row);
    if plane >= params.components || tile >= params.tiles {
        return;
    }
    let given = blocks[row];
    var values = Row();
    if given.x != 0u {
        let packet = packet_at(tile % params.across, tile / params.across);
        string = packet * STRING_WORDS;
        packet_start = strings[string];
        packet_halves = strings[string + 1u];
        raw_start = strings[string + 2u];
        carried_count = strings[string + 3u];
        seek_raw(strings[string + TILE_STARTS + tile - tiles_of(packet).x] + given.y);
        values.left = take_values(given.x);
        values.right = take_values(given.x >> 16u);
    }
    values.left.x += i32(given.z);
    blocks[row] = pack_row(values);
}
