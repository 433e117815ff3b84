// A reduction of one value from each thread of a workgroup, as CUB's `BlockReduce` is. The kernel supplies the operator
// that `scan.wesl` describes.

import package::block::scan::block_scan;
import kernel::Value;

// Returns the values of all threads, combined in their order, to every thread. It is called as `block_scan` is. The
// compiler drops the part of the scan that only the prefixes need.
fn block_reduce(value: Value) -> Value {
    return block_scan(value).aggregate;
}
