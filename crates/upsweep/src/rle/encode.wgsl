// One workgroup finds the heads of the runs in one tile. Each head writes its own run's value, and
// the length of the run that it ends.

// The number of heads, and the index of the last.
alias Value = vec2<u32>;

const PIECES = 2u;
const EXACT = true;

// The last item of each quad, one place on, for the next quad to compare with.
var<workgroup> previous: array<u32, TILE / 4u + 1u>;

fn identity() -> Value {
    return Value();
}

fn combine(earlier: Value, later: Value) -> Value {
    return Value(earlier.x + later.x, max(earlier.y, later.y));
}

fn split(value: Value) -> array<u32, PIECES> {
    return array<u32, PIECES>(value.x, value.y);
}

fn join(pieces: array<u32, PIECES>) -> Value {
    return Value(pieces[0], pieces[1]);
}

fn tile_total(tile: u32) -> Value {
    var own = identity();
    for (var at = tile * TILE + thread; at < (tile + 1u) * TILE; at += WORKGROUP) {
        if at == 0u || fetch(at) != fetch(at - 1u) {
            own = Value(own.x + 1u, at);
        }
    }
    return scan_workgroup(own).total;
}

// Loads the tile, and gives a bit for each item of this thread's stretch that starts a run.
fn find_heads(tile: u32, len: u32) -> u32 {
    let before_tile = fetch(max(tile * TILE, 1u) - 1u);
    load_tile(tile, len, 0u);
    for (var row = 0u; row < ROWS; row++) {
        previous[quad_in(row) + 1u] = items[row].w;
    }
    if thread == 0u {
        previous[0] = select(before_tile, ~before_tile, tile == 0u);
    }
    workgroupBarrier();
    var heads = 0u;
    for (var row = 0u; row < ROWS; row++) {
        heads |= quad_bits(row, items[row] != vec4(previous[quad_in(row)], items[row].xyz));
    }
    return trade_choices(tile, len, heads);
}

fn store_runs(tile: u32, before_tile: Value) {
    for (var row = 0u; row < ROWS; row++) { // unroll
        let chosen = chosen_at(quad_in(row));
        let first = first_item(tile, row);
        let nearest = select(0u, first - 1u - countLeadingZeros(chosen.earlier), chosen.earlier != 0u);
        var before = combine(combine(before_tile, chosen.before_stretch), Value(countOneBits(chosen.earlier), nearest));
        for (var heads = chosen.own & 15u; heads != 0u; heads &= heads - 1u) {
            let word = firstTrailingBit(heads);
            let pair = select(items[row].xy, items[row].zw, word >= 2u);
            values[params.values_at + before.x] = select(pair.x, pair.y, word % 2u == 1u);
            if before.x > 0u {
                lengths[params.lengths_at + before.x - 1u] = first + word - before.y;
            }
            before = Value(before.x + 1u, first + word);
        }
    }
}

// No head ends the last run.
fn close_last_run(runs: Value, len: u32) {
    count[params.count_at] = runs.x;
    if runs.x > 0u {
        lengths[params.lengths_at + runs.x - 1u] = len - runs.y;
    }
}

fn main(group: u32) {
    let claim = claim_tile(0u);
    let tile = claim.tile;
    if tile > last_tile(claim.len) {
        return;
    }
    let heads = find_heads(tile, claim.len);
    let last_head = select(0u, stretch_start(tile) + firstLeadingBit(heads), heads != 0u);
    let scanned = scan_workgroup(Value(countOneBits(heads), last_head));
    publish(tile, TOTAL, scanned.total);
    share_stretch(heads, scanned.before);
    let before = look_back(tile, scanned.total);

    workgroupBarrier();
    store_runs(tile, before);
    if thread == 0u && tile == last_tile(claim.len) {
        close_last_run(combine(before, scanned.total), claim.len);
    }
}
