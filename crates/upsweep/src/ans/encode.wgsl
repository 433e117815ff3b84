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
    let whole = select(0u, available / (16u * WORKGROUP), can_fetch_quads());
    for (var turn = 0u; turn < whole; turn++) {
        var words: vec4<u32>;
        for (var word = 0u; word < 4u; word++) {
            words[word] = input[origin / 4u + thread + (4u * turn + word) * WORKGROUP];
        }
        for (var byte = 0u; byte < 16u; byte++) {
            tally((words[byte / 4u] >> (byte % 4u * 8u)) & 0xffu);
        }
    }
    for (var at = whole * 16u * WORKGROUP + thread; at < available; at += WORKGROUP) {
        tally(fetch(at));
    }
    workgroupBarrier();
    flush_counters();
    atomicMax(&commonest, (own_count << 8u) | (255u - thread));
}

// Once the symbols are counted, the counters' memory holds each team's newest words.
const RING = SYMBOLS * COPIES / (WORKGROUP / LANES);

fn in_ring(half: u32) -> u32 {
    return thread / LANES * RING + half % RING;
}

fn flush_ring(start: u32, from_half: u32, end: u32) {
    let half = from_half + 2u * (thread % LANES);
    if half < end {
        let high = select(0u, atomicLoad(&counters[in_ring(half + 1u)]), half + 1u < end);
        coded[start + LANES + half / 2u] = (atomicLoad(&counters[in_ring(half)]) & 0xffffu) | (high << 16u);
    }
}

// This thread's word of a row, filled with `padding` past the stream's end.
fn load_word(row: u32, len: u32, padding: u32) -> u32 {
    let at = row * ROW_LEN + 4u * (thread % LANES);
    if at + 4u <= len && origin % 4u == 0u {
        return input[(origin + stream_start() + at) / 4u];
    }
    if at >= len {
        return padding;
    }
    return word_at(stream_start() + at) | select(padding << (8u * (len - at)), 0u, at + 4u <= len);
}

fn encode_stream(block_len: u32, start: u32, padding: u32) {
    let len = stream_len(block_len);
    var state = LOWEST_STATE;
    var halves = 0u;
    var flushed = 0u;
    var next = load_word(most_rows(block_len) - 1u, len, padding);
    for (var rows = most_rows(block_len); rows > 0u; rows--) {
        let word = next;
        next = load_word(max(rows, 2u) - 2u, len, padding);
        let has_row = (rows - 1u) * ROW_LEN < len;
        for (var byte = 0u; byte < BYTES; byte++) {
            let symbol = symbols[(word >> (24u - 8u * byte)) & 0xffu];
            let full = has_row && is_full(state, symbol);
            let votes = team_votes(full);
            if full {
                atomicStore(&counters[in_ring(halves + place_among(votes))], state);
                state >>= 16u;
            }
            halves += countOneBits(votes);
            state = push(state, symbol);
        }
        state = select(LOWEST_STATE, state, has_row);
        sync_lanes(LANES);
        for (; halves - flushed >= 2u * LANES; flushed += 2u * LANES) {
            flush_ring(start, flushed, 0xffffffffu);
        }
        sync_lanes(LANES);
    }
    if len > 0u {
        flush_ring(start, flushed, halves);
        coded[start + thread % LANES] = state;
    }
    if thread % LANES == 0u {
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
