// Turns one row of a block from tokens into values, by reading their raw bits.
//
// `read.wesl` left three words in the row: a nibble for each token, the bit at which the row's raw bits start among its
// tile's, and what is to be added to its first value. So no row has to wait for another.

import package::coding::geometry::tiles_of;
import package::coding::tokens::Row;
import package::decode::raw_bits::{
    STRING_WORDS, TILE_STARTS, carried_count, packet_halves, packet_start, raw_start, string, values_at,
};
import kernel::{blocks, strings};

fn values_of(row: u32, packet: u32, tile: u32) -> Row {
    let given = blocks[row];
    var values = Row();
    if given.x != 0u {
        string = packet * STRING_WORDS;
        packet_start = strings[string];
        packet_halves = strings[string + 1u];
        raw_start = strings[string + 2u];
        carried_count = strings[string + 3u];
        let left = values_at(strings[string + TILE_STARTS + tile - tiles_of(packet).x] + given.y, given.x);
        values.left = left.values;
        if given.x > 0xffffu {
            values.right = values_at(left.end, given.x >> 16u).values;
        }
    }
    values.left.x += i32(given.z);
    return values;
}
