// A team decodes one verified packet into its blocks. A CRC is easily forged, so nothing in the packet is
// trusted. `cpu/read.rs` is its twin.

// Each entry has a symbol's first slot above its frequency.
var<workgroup> ranges: array<vec4<u32>, TABLES * SYMBOLS / 4u>;
// The raw bits that each present tile's state ends with.
var<workgroup> carried: array<u32, WORKGROUP>;

// Where the packet starts in `coded`, and its halves without the CRC.
var<private> packet_start: u32;
var<private> packet_halves: u32;
// Where the rANS words that are not yet taken end. A damaged packet may take it below 0.
var<private> end: u32;
var<private> is_present: bool;
var<private> in_doubt: bool;
var<private> state: u32;

// The raw bits in hand, and the half that follows them. The stored ones start at `raw_start`.
var<private> ready: u32;
var<private> ready_count: u32;
var<private> next_half: u32;
var<private> carried_count: u32;
var<private> raw_start: u32;

// Past either end, it is some half of the packet.
fn half_at(half: u32) -> u32 {
    return (coded[packet_start + min(half, packet_halves) / 2u] >> (half % 2u * 16u)) & 0xffffu;
}

fn peek(bit: u32) -> u32 {
    return ((half_at(bit / 16u) | (half_at(bit / 16u + 1u) << 16u)) >> (bit % 16u)) & 0xffffu;
}

fn read_states(is_sound: bool) {
    let state_class = select(0u, peek(16u * CLASSES_START + 4u * lane) % 16u, is_sound && lane < tile_count);
    let bits = 16u * states_start(tile_count) + team_sums(state_bits(state_class));
    let leading_one = 1u << high_bits(state_class);
    let high = (peek(bits.x + 16u) & (leading_one - 1u)) | select(0u, leading_one, state_class > 1u);
    is_present = state_class > 0u;
    state = select(LOWEST_STATE, (high << 16u) | peek(bits.x), is_present);
    in_doubt = state < LOWEST_STATE;
    raw_start = (bits.y + 15u) / 16u;
}

// Finds the symbol in two rounds of four.
fn take(table: u32) -> u32 {
    let limit = (state % SLOTS << 16u) | 0xffffu;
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

// Leaves tokens in `blocks`, and returns the number of their raw bits.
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
        set_end(take(select(IDLE_TABLE, open_block(block, lossless, is_sibling), is_present)));
        for (var y = 0u; y < SIDE; y++) {
            open_row(y);
            var symbols: array<i32, SIDE>;
            var before = vec2(0);
            for (var x = 0u; x < SIDE; x++) { // unroll
                symbols[x] = i32(take(token_table(x, y, before)));
                before = vec2(symbols[x], before.x);
            }
            let tokens = row_of(symbols);
            close_row(y, tokens);
            bits += row_bits(tokens);
            if lane < tile_count {
                blocks[block.row + y] = pack_row(tokens);
            }
        }
    }
    return bits;
}

fn take_raw(count: u32) -> u32 {
    if ready_count < count {
        var half = carried[thread - lane + next_half % LANES];
        if next_half >= carried_count {
            half = half_at(raw_start + next_half - carried_count);
        }
        ready |= half << ready_count;
        ready_count += 16u;
        next_half++;
    }
    let bits = ready & ((1u << count) - 1u);
    ready >>= count;
    ready_count -= count;
    return bits;
}

fn take_values(tokens: vec4<i32>) -> vec4<i32> {
    let counts = vec4<u32>(bits_of(tokens));
    let bits = vec4(take_raw(counts.x), take_raw(counts.y), take_raw(counts.z), take_raw(counts.w));
    let magnitudes = bases_of(tokens) + vec4<i32>(bits / 2u);
    return select(magnitudes, -magnitudes, bits % 2u == vec4(1u));
}

// Turns the tokens into values, whose raw bits start at `first_bit`.
fn read_values(first_bit: u32) {
    next_half = first_bit / 16u;
    take_raw(first_bit % 16u);
    for (var number = 0u; number < params.tile_blocks; number++) {
        let block = block_of(number);
        var first = 0u;
        var next = blocks[block.row];
        for (var y = 0u; y < SIDE; y++) {
            let tokens = unpack_row(select(vec4(0u), next, lane < tile_count));
            next = blocks[block.row + min(y + 1u, 7u)];
            let left = take_values(tokens.left);
            let pairs = pack_row(Row(left, take_values(tokens.right)));
            first = select(first, pairs.x, y == 0u);
            if lane < tile_count {
                blocks[block.row + y] = pairs;
            }
        }
        if block.index == 0u {
            let mean = (team_sums(first).x + first) & 0xffffu;
            if lane < tile_count {
                blocks[block.row].x = (first & 0xffff0000u) | mean;
            }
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
    carried_count = countOneBits(present);
    if is_present {
        carried[thread - lane + place_among(present)] = (state - LOWEST_STATE) & 0xffffu;
    }
    let stored = max((bits.y + 15u) / 16u, carried_count) - carried_count;
    let doubts = team_votes(in_doubt || state - LOWEST_STATE > 0xffffu || end - raw_start - stored > 1u);
    workgroupBarrier();
    read_values(bits.x);

    if lane == 0u && tile_count > 0u {
        steps[packet] = select(step, LOST, doubts != 0u);
        lost[params.lost_at + packet] = u32(step == LOST || doubts != 0u);
    }
}
