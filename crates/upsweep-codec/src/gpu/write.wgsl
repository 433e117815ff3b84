// A team codes one packet's blocks into its room, for `pack.wgsl`. `cpu/write.rs` is its twin.
//
// rANS codes backwards, and contexts are made forwards. So the values are first replaced by their
// tables and tokens, while their raw bits are written out.

// For each block: its first value, less that of the tile before where it starts a cell; and later the
// symbols of its end and its size.
var<private> heads: array<u32, MOST_BLOCKS>;
var<private> is_present: bool;
var<private> state: u32;
var<private> halves: u32;

// The bits not yet written to `raw`, and the bit that follows them.
var<private> pending: u32;
var<private> raw_end: u32;
var<private> first_word: u32;

var<workgroup> packet_heads: array<atomic<u32>, WORKGROUP / LANES * HEAD_HALVES>;

fn row_values(pairs: vec4<u32>, number: u32, y: u32) -> Row {
    var row = unpack_row(select(vec4(0u), pairs, lane < tile_count));
    row.left.x = select(row.left.x, unpack_one(heads[number], 0u), y == 0u);
    return row;
}

fn tokenise(values: Row) -> Row {
    return Row(tokens_of(values.left), tokens_of(values.right));
}

// Returns this tile's raw bits, and leaves each block's end beside its first value.
fn survey() -> u32 {
    var bits = 0u;
    for (var number = 0u; number < params.tile_blocks; number++) {
        let block = block_of(number);
        let follows = block.index == 0u && lane > 0u && lane < tile_count;
        let before = blocks[block.row - select(0u, 1u << (area_log(block.plane) - 3u), follows)].x;
        heads[number] = select(0u, (blocks[block.row].x - select(0u, before, follows)) & 0xffffu, lane < tile_count);
        var ends = vec4(0);
        var rows: array<vec4<u32>, SIDE>;
        for (var y = 0u; y < SIDE; y++) { // unroll
            rows[y] = blocks[block.row + y];
        }
        for (var y = 0u; y < SIDE; y++) { // unroll
            let tokens = tokenise(row_values(rows[y], number, y));
            let diagonals = i32(y) + vec4(1, 2, 3, 4);
            bits += row_bits(tokens);
            ends = max(ends, max(diagonals * min(tokens.left, vec4(1)), (diagonals + 4) * min(tokens.right, vec4(1))));
        }
        let end = u32(max(max(ends.x, ends.y), max(ends.z, ends.w)));
        heads[number] |= end << 16u;
        atomicMax(&last_ends[number], end);
    }
    return bits;
}

// A tile shares only its first and last words with others.
fn put_raw(bits: u32, count: u32) {
    let filled = raw_end % 32u;
    pending |= bits << filled;
    if filled + count >= 32u {
        if raw_end / 32u == first_word {
            atomicOr(&raw[packet * params.raw_words + first_word], pending);
        } else {
            atomicStore(&raw[packet * params.raw_words + raw_end / 32u], pending);
        }
        pending = (bits >> 1u) >> (31u - filled);
    }
    raw_end += count;
}

fn put_values(values: vec4<i32>, tokens: vec4<i32>) {
    let bits = vec4<u32>(2 * (abs(values) - bases_of(tokens))) + (vec4<u32>(values) >> vec4(31u));
    let counts = vec4<u32>(bits_of(tokens));
    put_raw(bits.x | (bits.y << counts.x), counts.x + counts.y);
    put_raw(bits.z | (bits.w << counts.z), counts.z + counts.w);
}

fn list_block(number: u32, lossless: bool) {
    let block = block_of(number);
    let is_sized = has_sizes() && !lossless;
    let log = select(3u, sizes[block.row / 8u], is_sized);
    let is_sibling = continues(log, block);
    let end = heads[number] >> 16u;
    let end_symbol = open_block(block, lossless, is_sibling) * SYMBOLS + end;
    set_end(end);
    let rows = min(workgroupUniformLoad(&last_ends[number]), SIDE);
    var next = blocks[block.row];
    for (var y = 0u; y < rows; y++) {
        let values = row_values(next, number, y);
        next = blocks[block.row + min(y + 1u, 7u)];
        let tokens = tokenise(values);
        open_row(y);
        var symbols: array<i32, SIDE>;
        var before = vec2(0);
        for (var x = 0u; x < SIDE; x++) { // unroll
            symbols[x] = i32(token_table(x, y, before) * SYMBOLS) + in_row(tokens, x);
            before = vec2(in_row(tokens, x), before.x);
        }
        close_row(y, tokens);
        put_values(values.left, tokens.left);
        put_values(values.right, tokens.right);
        if is_present {
            blocks[block.row + y] = pack_row(row_of(symbols));
        }
    }
    close_empty_rows(rows);
    heads[number] = end_symbol | (select(IDLE_TABLE * SYMBOLS, size_table(block) * SYMBOLS + log - 2u, is_sized && !is_sibling) << 16u);
}

fn pushing_of(symbol: u32) -> Pushing {
    let range = tables[select(IDLE_TABLE * SYMBOLS, symbol, is_present)];
    return pushing(range >> 16u, range & 0xffffu);
}

fn put(symbol: Pushing) {
    let full = is_full(state, symbol);
    let votes = team_votes(full);
    if full {
        rooms[packet * params.room + ROOM_HEAD + HEAD_HALVES + halves + place_among(votes)] = state;
    }
    halves += countOneBits(votes);
    state = push(select(state, state >> 16u, full), symbol);
}

fn code_block(number: u32) {
    let first_row = block_of(number).row;
    let last_end = workgroupUniformLoad(&last_ends[number]);
    var next = blocks[first_row + clamp(last_end, 1u, SIDE) - 1u];
    for (var rows = min(last_end, SIDE); rows > 0u; rows--) {
        let row = unpack_row(next);
        next = blocks[first_row + max(rows, 2u) - 2u];
        var symbols: array<Pushing, SIDE>;
        for (var x = 0u; x < SIDE; x++) { // unroll
            symbols[x] = pushing_of(u32(in_row(row, x)));
        }
        for (var x = 0u; x < SIDE; x++) { // unroll
            if rows + 7u - x <= last_end {
                put(symbols[7u - x]);
            }
        }
    }
    for (var symbol = 0u; symbol < 2u; symbol++) {
        put(pushing_of((heads[number] >> (16u * symbol)) & 0xffffu));
    }
}

// Up to 16 bits of the packet's head, which is kept a half to a word.
fn set_head(bit: u32, bits: u32) {
    let at = thread / LANES * HEAD_HALVES + bit / 16u;
    atomicOr(&packet_heads[at], (bits << (bit % 16u)) & 0xffffu);
    atomicOr(&packet_heads[at + 1u], (bits << (bit % 16u)) >> 16u);
}

// Returns its length in halves.
fn store_head(step: u32) -> u32 {
    let state_class = select(0u, max(firstLeadingBit(state), 16u) - 15u, is_present);
    for (var at = thread; at < WORKGROUP / LANES * HEAD_HALVES; at += WORKGROUP) {
        atomicStore(&packet_heads[at], 0u);
    }
    let bits = 16u * states_start(tile_count) + team_sums(state_bits(state_class));
    if lane < 3u {
        let word = (params.number << INDEX_BITS) | (params.first_packet + packet);
        set_head(16u * lane, vec3(word & 0xffffu, word >> 16u, step)[lane]);
    }
    if is_present {
        set_head(16u * CLASSES_START + 4u * lane, state_class);
        set_head(bits.x, state & 0xffffu);
        set_head(bits.x + 16u, (state >> 16u) & ((1u << high_bits(state_class)) - 1u));
    }
    workgroupBarrier();
    for (var at = lane; at < HEAD_HALVES && tile_count > 0u; at += LANES) {
        rooms[packet * params.room + ROOM_HEAD + at] = atomicLoad(&packet_heads[thread / LANES * HEAD_HALVES + at]);
    }
    return (bits.y + 15u) / 16u;
}

fn main(group: u32) {
    let step = open_round();
    if step == DONE {
        return;
    }
    join_team(group);
    let own_bits = survey();
    is_present = own_bits > 0u;
    let bits = team_sums(own_bits);
    raw_end = bits.x;
    first_word = raw_end / 32u;
    if is_present {
        atomicStore(&raw[packet * params.raw_words + first_word], 0u);
        atomicStore(&raw[packet * params.raw_words + (raw_end + own_bits) / 32u], 0u);
    }
    storageBarrier();

    for (var number = 0u; number < params.tile_blocks; number++) {
        list_block(number, step == LOSSLESS);
    }
    if is_present {
        atomicOr(&raw[packet * params.raw_words + raw_end / 32u], pending);
    }
    storageBarrier();

    // The first raw bits travel in the states that coding starts from, and so cost nothing more.
    let present = team_votes(is_present);
    let carried = place_among(present);
    let raw_halves = (bits.y + 15u) / 16u;
    state = LOWEST_STATE;
    if is_present && carried < raw_halves {
        state += (atomicLoad(&raw[packet * params.raw_words + carried / 2u]) >> (carried % 2u * 16u)) & 0xffffu;
    }
    for (var left = params.tile_blocks; left > 0u; left--) {
        code_block(left - 1u);
    }

    let head_halves = store_head(step);
    let stored = raw_halves - min(raw_halves, countOneBits(present));
    if lane < ROOM_HEAD && tile_count > 0u {
        rooms[packet * params.room + lane] = vec4(head_halves, countOneBits(present), stored, halves)[lane];
    }
    if lane == 0u && tile_count > 0u {
        lengths[packet] = (head_halves + stored + halves + 1u) / 2u + 1u;
    }
}
