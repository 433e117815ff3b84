// One workgroup codes one block: thread s looks after symbol s, and then each team after a stream.
// The table and the streams go to places of their own in `coded`, to be packed later.

const CHANNELS = 1u;
const BYTES = 4u;

var<workgroup> symbols: array<Pushing, SYMBOLS>;
// A count, above the inverse of its symbol.
var<workgroup> commonest: atomic<u32>;
var<workgroup> stream_halves: array<u32, WORKGROUP / LANES>;
var<private> own_count: u32;

fn add_to_output(slot: u32, amount: u32) {
    own_count = amount;
}

fn count_symbols() {
    clear_counters();
    open_ballots();
    if thread == 0u {
        atomicStore(&commonest, 0u);
    }
    workgroupBarrier();
    let whole = select(0u, available / (4u * TILE), can_fetch_quads());
    for (var tile = 0u; tile < whole; tile++) {
        var words: array<u32, ITEMS>;
        for (var item = 0u; item < ITEMS; item++) {
            words[item] = input[origin / 4u + thread + tile * TILE + item * WORKGROUP];
        }
        for (var item = 0u; item < ITEMS; item++) { // unroll
            for (var byte = 0u; byte < BYTES; byte++) {
                tally((words[item] >> (8u * byte)) & 0xffu);
            }
        }
    }
    for (var at = whole * 4u * TILE + thread; at < available; at += WORKGROUP) {
        tally(fetch(at));
    }
    workgroupBarrier();
    flush_counters();
    atomicMax(&commonest, (own_count << 8u) | (255u - thread));
}

// Once the symbols are counted, the counters' memory holds each team's newest words.
const RING = SYMBOLS * COPIES / (WORKGROUP / LANES);

fn in_ring(half: u32) -> u32 {
    return (thread / LANES * RING) | (half % RING);
}

fn pair_in_ring(half: u32) -> u32 {
    return (atomicLoad(&counters[in_ring(half)]) & 0xffffu) | (atomicLoad(&counters[in_ring(half) + 1u]) << 16u);
}

// This thread's word of a row, filled with `padding` past the stream's end.
fn load_word(row: u32, len: u32, padding: u32) -> u32 {
    let at = row * ROW_LEN + 4u * (thread % LANES);
    if at >= len {
        return padding;
    }
    return word_at(stream_start() + at) | select(padding << (8u * (len - at)), 0u, at + 4u <= len);
}

fn encode_stream(block_len: u32, start: u32, padding: u32) {
    let len = stream_len(block_len);
    let lane = thread % LANES;
    var state = LOWEST_STATE;
    var halves = 0u;
    var flushed = 0u;
    let most_rows = (min(block_len, STREAM_LEN) + ROW_LEN - 1u) / ROW_LEN;
    let whole_rows = select(0u, len / ROW_LEN, origin % 4u == 0u);
    let first_word = (origin + min(stream_start(), available - 1u)) / 4u + select(0u, lane, whole_rows > 0u);
    var word = 0u;
    for (var rows = most_rows; rows > 0u; rows--) {
        if rows == most_rows || rows > whole_rows {
            word = load_word(rows - 1u, len, padding);
        }
        // With no branch around it, it arrives while this row is coded.
        let next = input[first_word + LANES * select(0u, rows - 2u, rows - 2u < whole_rows)];
        let has_row = (rows - 1u) * ROW_LEN < len;
        for (var byte = 0u; byte < BYTES; byte++) {
            let symbol = symbols[(word >> (24u - 8u * byte)) & 0xffu];
            let full = has_row & is_full(state, symbol);
            let votes = team_votes(full);
            // Lanes with nothing to give write to a spent place, which costs less than a branch.
            atomicStore(&counters[in_ring(select(flushed - 1u, halves + place_among(votes), full))], state);
            halves += countOneBits(votes);
            state = push(select(state, state >> 16u, full), symbol);
        }
        state = select(LOWEST_STATE, state, has_row);
        sync_lanes(LANES);
        for (; halves - flushed >= 2u * LANES; flushed += 2u * LANES) {
            coded[start + LANES + flushed / 2u + lane] = pair_in_ring(flushed + 2u * lane);
        }
        sync_lanes(LANES);
        word = next;
    }
    let half = flushed + 2u * lane;
    if half < halves {
        coded[start + LANES + half / 2u] = pair_in_ring(half) & select(0xffffu, 0xffffffffu, half + 1u < halves);
    }
    if len > 0u {
        coded[start + lane] = state;
    }
    if lane == 0u {
        stream_halves[thread / LANES] = halves;
    }
}

// The bitmap and the half words are gathered in the counters' memory.
fn store_table(start: u32, share: Share, len: u32) {
    atomicStore(&counters[thread], 0u);
    workgroupBarrier();
    if share.frequency > 0u {
        atomicOr(&counters[thread / 32u], 1u << (thread % 32u));
        set_half(share.rank, share.frequency);
    }
    if thread < stream_count(len) {
        set_half(share.present + thread, stream_halves[thread]);
    }
    workgroupBarrier();
    if thread < table_words(share.present, len) {
        coded[start + thread] = atomicLoad(&counters[thread]);
    }
}

fn set_half(half: u32, value: u32) {
    atomicOr(&counters[SYMBOLS / 32u + half / 2u], value << (half % 2u * 16u));
}

fn main(group: u32) {
    let job = load_job(group);
    if job.len == 0u {
        return;
    }
    origin = params.input_at + job.content;
    available = job.len;
    count_symbols();
    let top = workgroupUniformLoad(&commonest);
    let padding = 255u - top % 256u;
    if top >> 8u == job.len {
        if thread == 0u {
            coded[piece_start(job, 0u)] = ((job.len - 1u) << 8u) | padding;
            finish_job(group, job, RUNS_8, 1u);
        }
        return;
    }

    let share = normalize(own_count, job.len);
    symbols[thread] = pushing(share.start, share.frequency);
    workgroupBarrier();
    encode_stream(job.len, piece_start(job, 1u + thread / LANES), padding * 0x01010101u);
    workgroupBarrier();
    store_table(piece_start(job, 0u), share, job.len);

    if thread == 0u {
        var words = table_words(share.present, job.len);
        for (var stream = 0u; stream < stream_count(job.len); stream++) {
            coded[job.coded + stream] = words;
            words += stream_words(stream_halves[stream]);
        }
        finish_job(group, job, ANS, words);
    }
}
