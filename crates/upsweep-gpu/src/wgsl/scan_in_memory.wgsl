// Scans one value per thread through workgroup memory alone, in thread order.
//
// Needs `Value`, `identity()` and an associative `combine(earlier, later)`.

struct Scanned {
    // Of the threads before this one.
    before: Value,
    // Of all threads.
    total: Value,
}

// Threads whose values one thread scans in a row.
const RAKE = 16u;

var<workgroup> partials: array<Value, WORKGROUP>;

fn scan_in_memory(value: Value) -> Scanned {
    workgroupBarrier();
    partials[thread] = value;
    workgroupBarrier();
    if thread < WORKGROUP / RAKE {
        var running = identity();
        for (var at = thread * RAKE; at < (thread + 1u) * RAKE; at++) {
            running = combine(running, partials[at]);
            partials[at] = running;
        }
    }
    workgroupBarrier();

    var scanned = Scanned(identity(), identity());
    for (var row = 0u; row < WORKGROUP / RAKE; row++) {
        if row == thread / RAKE {
            scanned.before = scanned.total;
        }
        scanned.total = combine(scanned.total, partials[row * RAKE + RAKE - 1u]);
    }
    if thread % RAKE != 0u {
        scanned.before = combine(scanned.before, partials[thread - 1u]);
    }
    return scanned;
}
