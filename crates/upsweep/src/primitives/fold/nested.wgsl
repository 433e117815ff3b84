// The order of a scan whose operator rounds, as a float sum does. NESTED says that it is one.
//
// People search running sums, so those of values that are all at least 0 must never decrease, and a 0 must repeat the
// sum before it. The usual parallel scans break both, since neighbouring results are grouped differently. Here each
// level (a thread's items, the threads of a rake, the rakes of a tile, the tiles) is summed left to right, and a
// result adds the levels' prefixes from the innermost out:
//
//     before_tile + (before_rake + (in_rake + own))
//
// At the end of a part, the inner terms come to that part's total, so adding them makes the very prefix that the next
// part starts from. Within a part only the inner terms grow, and rounding keeps the order of its inputs.

// A workgroup scan. Where the order does not matter, the whole workgroup counts as one rake. It is a barrier.
fn scan_threads(value: Value) -> Raked {
    if NESTED {
        return rake_workgroup(value);
    }
    let scanned = scan_workgroup(value);
    return Raked(identity(), scanned.before, scanned.total);
}

fn nested(before_tile: Value, before_rake: Value, in_rake: Value, own: Value) -> Value {
    return combine(before_tile, combine(before_rake, combine(in_rake, own)));
}
