// One workgroup scans one tile, then adds the total of all tiles before it.
//
// The items stay in registers. Only the total of each quad goes through workgroup memory, where a
// thread takes ROWS neighbouring ones.
//
// A scan in place runs it twice: with `params.prefixes_only` to leave that total in `prefixes`, and
// then compiled with IN_PLACE to use it.

alias Value = u32;

const PIECES = 2u;
const NESTED = !EXACT;

// Each quad's total, and later the total of the quads before it: in the tile, or if NESTED among its thread's ROWS.
var<workgroup> per_quad: array<Value, TILE / 4u + TILE / 128u>;
// If NESTED, what comes before each thread's rake, and before the thread in its rake.
var<workgroup> per_thread: array<vec2<u32>, select(1u, WORKGROUP, NESTED)>;

fn identity() -> Value {
    return IDENTITY;
}

fn split(value: Value) -> array<u32, PIECES> {
    return array<u32, PIECES>(value & 0xffffu, value >> 16u);
}

fn join(pieces: array<u32, PIECES>) -> Value {
    return pieces[0] | (pieces[1] << 16u);
}

fn scan_quad(quad: vec4<u32>) -> vec4<u32> {
    let second = combine(quad.x, quad.y);
    let third = combine(second, quad.z);
    return vec4(quad.x, second, third, combine(third, quad.w));
}

fn tile_total(tile: u32) -> Value {
    let first = tile * TILE + thread * ITEMS;
    var own = identity();
    for (var at = first; at < first + ITEMS; at += 4u) {
        own = combine(own, scan_quad(vec4(fetch(at), fetch(at + 1u), fetch(at + 2u), fetch(at + 3u))).w);
    }
    return scan_threads(own).total;
}

fn scan_quad_totals() -> Raked {
    for (var row = 0u; row < ROWS; row++) {
        items[row] = scan_quad(items[row]);
        per_quad[skewed(quad_in(row))] = items[row].w;
    }
    workgroupBarrier();
    var own = identity();
    for (var step = 0u; step < ROWS; step++) {
        own = combine(own, per_quad[skewed(thread * ROWS + step)]);
    }
    return scan_threads(own);
}

fn leave_quad_prefixes(scanned: Raked) {
    var running = scanned.in_rake;
    if NESTED {
        per_thread[thread] = vec2(scanned.before_rake, scanned.in_rake);
        running = identity();
    }
    for (var step = 0u; step < ROWS; step++) {
        let slot = skewed(thread * ROWS + step);
        let total = per_quad[slot];
        per_quad[slot] = running;
        running = combine(running, total);
    }
}

fn nested_results_in(row: u32, before_tile: Value) -> vec4<u32> {
    let outer = per_thread[quad_in(row) / ROWS];
    let before_quad = per_quad[skewed(quad_in(row))];
    let own = select(items[row], vec4(identity(), items[row].xyz), EXCLUSIVE);
    return vec4(
        nested(before_tile, outer.x, outer.y, combine(before_quad, own.x)),
        nested(before_tile, outer.x, outer.y, combine(before_quad, own.y)),
        nested(before_tile, outer.x, outer.y, combine(before_quad, own.z)),
        nested(before_tile, outer.x, outer.y, combine(before_quad, own.w)),
    );
}

fn results_in(row: u32, before_tile: Value) -> vec4<u32> {
    if NESTED {
        return nested_results_in(row, before_tile);
    }
    let before = combine(before_tile, per_quad[skewed(quad_in(row))]);
    let own = items[row];
    let sums = vec4(combine(before, own.x), combine(before, own.y), combine(before, own.z), combine(before, own.w));
    return select(sums, vec4(before, sums.xyz), EXCLUSIVE);
}

fn store_tile(tile: u32, len: u32, before: Value) {
    let start = params.output_at + tile * TILE;
    if (tile + 1u) * TILE <= len && output_has_quad_at(start) {
        for (var row = 0u; row < ROWS; row++) {
            set_output_quad(start, quad_in(row), results_in(row, before));
        }
        return;
    }
    for (var row = 0u; row < ROWS; row++) {
        let results = results_in(row, before);
        for (var word = 0u; word < 4u; word++) {
            if first_item(tile, row) + word < len {
                output[start + 4u * quad_in(row) + word] = results[word];
            }
        }
    }
}

fn main(group: u32) {
    let claim = claim_tile();
    let tile = claim.tile;
    if tile > last_tile(claim.len) {
        return;
    }
    load_tile(tile, claim.len, identity());
    let scanned = scan_quad_totals();
    if !IN_PLACE {
        publish(tile, TOTAL, scanned.total);
    }
    leave_quad_prefixes(scanned);

    var before: Value;
    if IN_PLACE {
        before = prefixes[tile];
    } else {
        before = look_back_from(params.initial, tile, scanned.total);
        if thread == 0u && tile == last_tile(claim.len) {
            grand_total[params.grand_total_at] = combine(before, scanned.total);
        }
    }

    workgroupBarrier();
    if params.prefixes_only == 0u {
        store_tile(tile, claim.len, before);
    } else if thread == 0u {
        prefixes[tile] = before;
    }
}
