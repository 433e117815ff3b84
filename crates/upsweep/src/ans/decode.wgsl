// One workgroup decodes one block: thread s reads symbol s of the table, and then each team decodes a
// stream. Nothing in the payload is trusted.

alias Value = u32;

fn identity() -> Value {
    return 0u;
}

fn combine(earlier: Value, later: Value) -> Value {
    return earlier + later;
}

// For each slot, a byte that says which of the symbols present owns it. Those are listed in the scan's
// `partials`. A word for each slot spares a look-up, but is three times slower: too few workgroups fit.
var<workgroup> owners: array<u32, SLOTS / 4u>;

var<private> payload: u32;
var<private> payload_words: u32;

fn payload_word(at: u32) -> u32 {
    return coded[payload + min(at, payload_words - 1u)];
}

// Straight from the cache: staging them in workgroup memory costs as many instructions as it saves.
fn half_at(half: u32) -> u32 {
    return (payload_word(half / 2u) >> (half % 2u * 16u)) & 0xffffu;
}

fn table_half(half: u32) -> u32 {
    return half_at(SYMBOLS / 16u + half);
}

fn slot_of(state: u32) -> u32 {
    return at_slot(partials[(owners[state % SLOTS / 4u] >> (state % 4u * 8u)) & 0xffu], state);
}

// Lists the symbols that are present, and returns how many there are.
fn read_table() -> u32 {
    let is_present = (payload_word(thread / 32u) >> (thread % 32u)) & 1u;
    let ranked = scan_workgroup(is_present);
    let frequency = table_half(ranked.before) * is_present;
    let slots = scan_workgroup(frequency);
    workgroupBarrier();
    if is_present != 0u {
        partials[ranked.before] = popping(thread, slots.before, frequency);
    }
    doubt(slots.total != SLOTS || (is_present != 0u && frequency - 1u >= SLOTS - 1u));
    return ranked.total;
}

fn fill_owners(present: u32) {
    var slot = thread * (SLOTS / WORKGROUP);
    var owner = 0u;
    for (var step = SYMBOLS / 2u; step > 0u; step /= 2u) {
        owner += select(0u, step, owner + step < present && start_of(partials[owner + step]) <= slot);
    }
    for (var word = 0u; word < SLOTS / WORKGROUP / 4u; word++) {
        var four = 0u;
        for (var byte = 0u; byte < BYTES; byte++) { // unroll
            owner += u32(owner + 1u < present && start_of(partials[owner + 1u]) <= slot);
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
    var state = select(LOWEST_STATE, payload_word(stream.x + lane), len > 0u);
    doubt(state < LOWEST_STATE || state >= 0x80000000u);
    // Half words are taken from the end.
    var halves = stream.y;
    let first_half = 2u * (stream.x + LANES);

    let first_byte = params.output_at + job.content + stream_start() + 4u * lane;
    let in_whole_words = select(0u, len - len % ROW_LEN, first_byte % 4u == 0u);
    for (var at = 0u; at < min(job.len, STREAM_LEN); at += ROW_LEN) {
        let before = state;
        var word = 0u;
        for (var byte = 0u; byte < BYTES; byte++) { // unroll
            let slot = slot_of(state);
            word = (word >> 8u) | ((slot << 12u) & 0xff000000u);
            state = pop(state, slot);
            let low = (at < len) & (state < LOWEST_STATE);
            let votes = team_votes(low);
            halves -= countOneBits(votes);
            state = select(state, (state << 16u) + half_at(first_half + halves + place_among(votes)), low);
        }
        if at < in_whole_words {
            atomicStore(&output[(first_byte + at) / 4u], word);
        } else if at + 4u * lane < len {
            put_bytes(first_byte + at, word, min(len - at - 4u * lane, 4u));
        } else if at >= len {
            state = before;
        }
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
