// One workgroup finds the runs that end in one tile, and writes them after those of all earlier tiles.
//
// Needs `open_input()`, `is_cut_after(index)` and `cuts_in_stretch(tile, len)` for runs that must end
// whatever follows, and `put_counts(tile, len, tails, before_stretch)`.

const PIECES = 2u;
const EXACT = true;

fn split(value: Value) -> array<u32, PIECES> {
    return array<u32, PIECES>(value.x, value.y);
}

fn join(pieces: array<u32, PIECES>) -> Value {
    return Value(pieces[0], pieces[1]);
}

fn tile_total(tile: u32) -> Value {
    var own = identity();
    for (var at = tile * TILE + thread; at < (tile + 1u) * TILE; at += WORKGROUP) {
        if fetch(at) != fetch(at + 1u) || is_cut_after(at) {
            own = Value(own.x + 1u, at + 1u);
        }
    }
    return scan_workgroup(own).total;
}

fn main(group: u32) {
    let claim = claim_tile();
    let tile = claim.tile;
    if tile > last_tile(claim.len) {
        return;
    }
    open_input(claim.len);
    let tails = find_tails(tile, claim.len) | cuts_in_stretch(tile, claim.len);
    let scanned = scan_tails(tile, tails);
    publish(tile, TOTAL, scanned.total);
    let before = look_back(tile, scanned.total);

    workgroupBarrier();
    store_runs(tile, before);
    put_counts(tile, claim.len, tails, before.x + scanned.before.x);
}
