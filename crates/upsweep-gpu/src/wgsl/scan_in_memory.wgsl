// Scans one value per thread through workgroup memory alone, in thread order.
//
// Threads form rakes of RAKE. Values are combined left to right within each rake, and then so are the rakes' totals.
//
// Needs `Value`, `identity()`, `pick()` and an associative `combine(earlier, later)`.

struct Scanned {
    // Of the threads before this one.
    before: Value,
    // Of all threads.
    total: Value,
}

// A scan whose two levels are still apart.
struct Raked {
    // Of the rakes before this thread's.
    before_rake: Value,
    // Of the threads before this one in its rake.
    in_rake: Value,
    total: Value,
}

const RAKE = 16u;

var<workgroup> partials: array<Value, WORKGROUP>;
var<workgroup> rake_totals: array<Value, WORKGROUP / RAKE>;

// All threads call it, and it is a barrier.
fn rake_workgroup(value: Value) -> Raked {
    workgroupBarrier();
    partials[thread] = value;
    workgroupBarrier();
    var in_rake = identity();
    for (var at = thread - thread % RAKE; at < thread; at++) {
        in_rake = combine(in_rake, partials[at]);
    }
    if thread % RAKE == RAKE - 1u {
        rake_totals[thread / RAKE] = combine(in_rake, value);
    }
    workgroupBarrier();

    var before = identity();
    var total = identity();
    for (var rake = 0u; rake < WORKGROUP / RAKE; rake++) {
        before = pick(before, total, rake == thread / RAKE);
        total = combine(total, rake_totals[rake]);
    }
    return Raked(before, in_rake, total);
}

fn scan_in_memory(value: Value) -> Scanned {
    let raked = rake_workgroup(value);
    return Scanned(combine(raked.before_rake, raked.in_rake), raked.total);
}
