// Scans one value per thread through workgroup memory alone, in thread order.
//
// Needs `Value`, `identity()` and an associative `combine(earlier, later)`.

struct Scanned {
    // Of the threads before this one.
    before: Value,
    // Of all threads.
    total: Value,
}

// Threads whose values are added up in a row.
const RAKE = 16u;

var<workgroup> partials: array<Value, WORKGROUP>;
var<workgroup> rake_totals: array<Value, WORKGROUP / RAKE>;

fn scan_in_memory(value: Value) -> Scanned {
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
        before = select(before, total, rake == thread / RAKE);
        total = combine(total, rake_totals[rake]);
    }
    return Scanned(combine(before, in_rake), total);
}
