// The grouping of a scan whose operator rounds, as a float sum does. The kernel's MONOTONIC says that it is one.
//
// People search running sums, so those of values that are all at least 0 must never decrease, and a 0 must repeat the
// sum before it. The usual parallel scans break both, since neighbouring results are grouped differently. Here each
// level (a thread's items, the threads of a rake, the rakes of a tile, the tiles) is summed from left to right, and a
// result adds the levels' prefixes from the innermost out:
//
//     before_tile + (before_rake + (in_rake + own))
//
// At the end of a part, the inner terms come to that part's aggregate, so adding them makes the very prefix that the
// next part starts from. Within a part only the inner terms grow, and rounding keeps the order of its inputs.

import upsweep_gpu::block::scan::{RakingScan, block_scan, raking_scan};
import kernel::{MONOTONIC, Value, combine, identity};

// A block scan. Where the grouping does not matter, the whole workgroup counts as one rake.
fn scan_threads(value: Value) -> RakingScan {
    if MONOTONIC {
        return raking_scan(value);
    }
    let scanned = block_scan(value);
    return RakingScan(identity(), scanned.exclusive, scanned.aggregate);
}

fn add_levels(before_tile: Value, before_rake: Value, in_rake: Value, own: Value) -> Value {
    return combine(before_tile, combine(before_rake, combine(in_rake, own)));
}
