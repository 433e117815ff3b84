// A team decodes one verified packet's tokens, for `expand.wgsl`. A CRC is easily forged, so nothing in the
// packet is trusted. `cpu/read.rs` is its twin.

// Each entry has a symbol's first slot above its frequency.
var<workgroup> ranges: array<vec4<u32>, TABLES * SYMBOLS / 4u>;

// Where the rANS words that are not yet taken end. A damaged packet may take it below 0.
var<private> end: u32;
var<private> is_present: bool;
var<private> in_doubt: bool;
var<private> state: u32;

fn peek(bit: u32) -> u32 {
    return ((half_at(bit / 16u) | (half_at(bit / 16u + 1u) << 16u)) >> (bit % 16u)) & 0xffffu;
}

fn read_states(is_sound: bool) {
    let state_class = select(0u, peek(16u * CLASSES_START + 4u * lane) % 16u, is_sound && lane < tile_count);
    let bits = 16u * states_start(tile_count) + team_sums(state_bits(state_class));
    let leading_one = 1u << high_bits(state_class);
    // The mask is `leading_one - 1u`, in a form that FXC does not miscompile.
    let high = (peek(bits.x + 16u) & (0xffffffffu >> (32u - high_bits(state_class)))) | select(0u, leading_one, state_class > 1u);
    is_present = state_class > 0u;
    state = select(LOWEST_STATE, (high << 16u) | peek(bits.x), is_present);
    in_doubt = state < LOWEST_STATE;
    raw_start = (bits.y + 15u) / 16u;
}

// Finds the symbol in two rounds of four.
fn take(table: u32) -> u32 {
    let limit = ((state % SLOTS) << 16u) | 0xffffu;
    let first = table * SYMBOLS / 4u;
    let quad = u32(ranges[first + 1u].x <= limit) + u32(ranges[first + 2u].x <= limit) + u32(ranges[first + 3u].x <= limit);
    let four = ranges[first + quad];
    let reached = four <= vec4(limit);
    let range = select(select(four.x, four.y, reached.y), select(four.z, four.w, reached.w), reached.z);
    let popped = pop(state, popping(range >> 16u, range & 0xffffu));
    let low = popped < LOWEST_STATE;
    let votes = team_votes(low);
    end -= countOneBits(votes);
    state = select(popped, (popped << 16u) | half_at(end + place_among(votes)), low);
    return 4u * quad + u32(reached.y) + u32(reached.z) + u32(reached.w);
}

fn read_row(y: u32, last_end: u32) -> Row {
    var symbols = array<i32, SIDE>();
    var before = vec2(0);
    open_row(y);
    for (var x = 0u; x < SIDE; x++) { // unroll
        if x + y < last_end {
            symbols[x] = i32(take(token_table(x, y, before)));
            before = vec2(symbols[x], before.x);
        }
    }
    return row_of(symbols);
}

// Returns the number of this tile's raw bits.
fn read_tokens(lossless: bool) -> u32 {
    var bits = 0u;
    var log = 3u;
    for (var number = 0u; number < params.tile_blocks; number++) {
        let block = block_of(number);
        let is_sibling = continues(log, block);
        if has_sizes() {
            let has_size = is_present && !lossless && !is_sibling;
            let symbol = take(select(IDLE_TABLE, size_table(block), has_size));
            log = select(log, symbol + 2u, has_size);
            if lane < tile_count {
                sizes[block.row / 8u] = log;
            }
        }
        let own_end = take(select(IDLE_TABLE, open_block(block, lossless, is_sibling), is_present));
        set_end(own_end);
        atomicMax(&last_ends[number], own_end);
        let last_end = workgroupUniformLoad(&last_ends[number]);
        for (var y = 0u; y < SIDE; y++) {
            var tokens = Row();
            if y < last_end {
                tokens = read_row(y, last_end);
            }
            close_row(y, tokens);
            if lane < tile_count {
                let nibbles = dot(vec4<u32>(tokens.left + tokens.right * 0x10000), vec4(1u, 0x10u, 0x100u, 0x1000u));
                blocks[block.row + y] = vec4(nibbles, bits, 0u, 0u);
            }
            bits += row_bits(tokens);
        }
    }
    return bits;
}

fn store_string(first_bit: u32, present: u32) {
    string = min(packet, params.packets - 1u) * STRING_WORDS;
    carried_count = countOneBits(present);
    if lane < CARRIED && tile_count > 0u {
        strings[string + lane] = vec4(packet_start, packet_halves, raw_start, carried_count)[lane];
    }
    if is_present {
        strings[string + CARRIED + place_among(present)] = (state - LOWEST_STATE) & 0xffffu;
        strings[string + TILE_STARTS + lane] = first_bit;
    }
    storageBarrier();
}

// Gives each cell the sum of the first values of the tiles before.
fn sum_means(first_bit: u32) {
    for (var number = 0u; number < params.tile_blocks; number += 1u << (2u * tile_logs(plane_of_block(number)).x - 6u)) {
        let row = block_of(number).row;
        var first = 0;
        if is_present {
            seek_raw(first_bit + blocks[row].y);
            first = take_values(blocks[row].x % 16u).x;
        }
        let before = team_sums(u32(first)).x;
        if lane < tile_count {
            blocks[row].z = before;
        }
    }
}

fn main(group: u32) {
    join_team(group);
    for (var at = thread; at < TABLES * SYMBOLS / 4u; at += WORKGROUP) {
        ranges[at] = tables[at];
    }
    let step = select(LOST, steps[min(packet, params.packets - 1u)], tile_count > 0u);
    packet_start = params.coded_at;
    if step != LOST {
        let start = select(coded[params.coded_at + max(packet, 1u) - 1u], params.packets, packet == 0u);
        packet_start += start;
        packet_halves = 2u * (coded[params.coded_at + packet] - start - 1u);
    }
    end = packet_halves;
    read_states(step != LOST);
    let bits = team_sums(read_tokens(step == LOSSLESS));

    let present = team_votes(is_present);
    store_string(bits.x, present);
    sum_means(bits.x);
    let stored = max((bits.y + 15u) / 16u, carried_count) - carried_count;
    let doubts = team_votes(in_doubt || state - LOWEST_STATE > 0xffffu || end - raw_start - stored > 1u);
    if lane == 0u && tile_count > 0u {
        steps[packet] = select(step, LOST, doubts != 0u);
        lost[params.lost_at + packet] = u32(step == LOST || doubts != 0u);
    }
}
