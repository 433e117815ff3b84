// One workgroup decodes one block: thread s reads symbol s of the table, and then each team decodes a
// stream. Nothing in the payload is trusted.

alias Value = u32;

fn identity() -> Value {
    return 0u;
}

fn combine(earlier: Value, later: Value) -> Value {
    return earlier + later;
}

// The symbols that are present: each in the low byte, then its frequency and its start in 12 bits each.
var<workgroup> ranges: array<u32, SYMBOLS>;
// For each slot, a byte that says which of them owns it. A word for each would halve the workgroups
// that run at once.
var<workgroup> owners: array<u32, SLOTS / 4u>;
// Each team's next words, two to an entry.
const RING = 4u * LANES;
var<workgroup> rings: array<u32, RING * WORKGROUP / LANES>;

var<private> payload: u32;
var<private> payload_words: u32;

fn payload_word(at: u32) -> u32 {
    return coded[payload + min(at, payload_words - 1u)];
}

fn table_half(half: u32) -> u32 {
    return (payload_word(SYMBOLS / 32u + half / 2u) >> (half % 2u * 16u)) & 0xffffu;
}

// Fills `ranges`, and returns how many there are.
fn read_table() -> u32 {
    let is_present = (payload_word(thread / 32u) >> (thread % 32u)) & 1u;
    let ranked = scan_workgroup(is_present);
    let frequency = table_half(ranked.before) * is_present;
    let slots = scan_workgroup(frequency);
    if is_present != 0u {
        ranges[ranked.before] = thread | (frequency << 8u) | (slots.before << 20u);
    }
    doubt(slots.total != SLOTS || (is_present != 0u && frequency - 1u >= SLOTS - 1u));
    return ranked.total;
}

fn fill_owners(present: u32) {
    var slot = thread * (SLOTS / WORKGROUP);
    var owner = 0u;
    for (var step = SYMBOLS / 2u; step > 0u; step /= 2u) {
        owner += select(0u, step, owner + step < present && ranges[owner + step] >> 20u <= slot);
    }
    for (var word = 0u; word < SLOTS / WORKGROUP / 4u; word++) {
        var four = 0u;
        for (var byte = 0u; byte < BYTES; byte++) { // unroll
            owner += u32(owner + 1u < present && ranges[owner + 1u] >> 20u <= slot);
            four |= owner << (8u * byte);
            slot++;
        }
        owners[slot / 4u - 1u] = four;
    }
}

// Where this team's stream starts in the payload, and its number of half words.
fn find_stream(present: u32, len: u32) -> vec2<u32> {
    var own = vec2(0u);
    var at = table_words(present, len);
    for (var stream = 0u; stream < stream_count(len); stream++) {
        let halves = table_half(present + stream);
        own = select(own, vec2(at, halves), stream == thread / LANES);
        at += stream_words(halves);
    }
    doubt(at != payload_words);
    return own;
}

fn decode_stream(job: Job, stream: vec2<u32>) {
    let len = stream_len(job.len);
    let lane = thread % LANES;
    let ring = thread / LANES * RING;
    var state = select(LOWEST_STATE, payload_word(stream.x + lane), len > 0u);
    doubt(state < LOWEST_STATE || state >= 0x80000000u);

    // Half words are taken from the end. Entries from `loaded` up have reached the ring, and the
    // LANES before them are on their way. Both counts run below zero at the stream's start.
    var halves = stream.y;
    var loaded = (halves + 1u) / 2u;
    var next = payload_word(stream.x + loaded + lane);
    var at = 4u * lane;
    for (var row = 0u; row < most_rows(job.len); row++) {
        sync_lanes(LANES);
        while i32(halves - 2u * loaded) < i32(ROW_LEN) {
            loaded -= LANES;
            rings[ring + (loaded + lane) % RING] = next;
            next = payload_word(stream.x + loaded + lane);
        }
        sync_lanes(LANES);

        let has_row = row * ROW_LEN < len;
        let before = state;
        var word = 0u;
        for (var byte = 0u; byte < BYTES; byte++) { // unroll
            let range = ranges[(owners[state % SLOTS / 4u] >> (state % 4u * 8u)) & 0xffu];
            word |= (range & 0xffu) << (8u * byte);
            state = pop(state, range >> 20u, (range >> 8u) % SLOTS);
            let low = has_row && state < LOWEST_STATE;
            let votes = team_votes(low);
            halves -= countOneBits(votes);
            let half = halves + place_among(votes);
            if low {
                state = (state << 16u) | ((rings[ring + half / 2u % RING] >> (half % 2u * 16u)) & 0xffffu);
            }
        }
        state = select(before, state, has_row);
        if at < len {
            put_bytes(params.output_at + job.content + stream_start() + at, word, min(len - at, 4u));
        }
        at += ROW_LEN;
    }
    doubt(state != LOWEST_STATE || halves != 0u);
}

fn main(group: u32) {
    let job = load_job(group);
    if job.coding != ANS {
        return;
    }
    payload = payload_of(job);
    payload_words = job.words - FRAME_WORDS;
    open_ballots();
    let present = read_table();
    workgroupBarrier();
    fill_owners(present);
    workgroupBarrier();
    decode_stream(job, find_stream(present, job.len));
    report_doubt(job, BAD_PAYLOAD);
}
