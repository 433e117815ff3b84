// A scan of one value from each thread of a workgroup, as CUB's `BlockScan` is.
//
// With subgroups, each subgroup scans its lanes by shuffles (Kogge and Stone), and every thread then adds up the
// aggregates of the subgroups before its own. Without them it is a raking scan through workgroup memory. Both combine
// values in the order of `thread`, so the operator need not commute.
//
// The kernel supplies `Value`, which is a scalar or a vector, `identity()`, and an associative `combine(earlier,
// later)`.

import package::block::thread::{WORKGROUP, lanes, thread};
import kernel::{Value, combine, identity};
@if(STRUCT_VALUES) @publish import kernel::select_value;
@if(STRUCT_VALUES && !EMULATED) import kernel::shuffle_up;
@if(EMULATED) import package::testing::subgroups::shuffle_up;

// Whether `Value` is a struct. WGSL can neither select nor shuffle one, so the kernel then supplies those two as well.
const STRUCT_VALUES: bool = constants::STRUCT_VALUES;

struct BlockScan {
    // The values of the threads before this one, combined.
    exclusive: Value,
    // The values of all threads, combined.
    aggregate: Value,
}

// The result of a raking scan, with its two levels still apart.
struct RakingScan {
    // The rakes before this thread's, combined.
    before_rake: Value,
    // The threads before this one in its rake, combined.
    in_rake: Value,
    aggregate: Value,
}

// The threads in a rake. The workgroup's size must be a multiple of it.
const RAKE = 16u;

// A value for each thread. A kernel may use it between scans.
var<workgroup> temp_storage: array<Value, WORKGROUP>;
var<workgroup> rake_aggregates: array<Value, WORKGROUP / RAKE>;

// Every thread must call this, from uniform control flow. It is a workgroup barrier, and calls may follow each other
// with no barrier between them.
@if(SUBGROUPS && !CHECKS_UNIFORMITY)
fn block_scan(value: Value) -> BlockScan {
    if lanes == 1u {
        return scan_in_memory(value);
    }
    return scan_by_subgroups(value);
}

@if(SUBGROUPS && CHECKS_UNIFORMITY)
fn block_scan(value: Value) -> BlockScan {
    return scan_by_subgroups(value);
}

// Where `lanes` is 1 this is still right, but slow: each thread then adds up the values of all the others.
@if(SUBGROUPS)
fn scan_by_subgroups(value: Value) -> BlockScan {
    let lane = thread & (lanes - 1u);
    let subgroup = thread / lanes;

    var inclusive = value;
    for (var distance = 1u; distance < lanes; distance *= 2u) {
        // A shuffle from below the first lane gives anything, and a caller's `combine` must not be given that.
        inclusive = combine(select_value(identity(), shuffle_up(inclusive, distance), lane >= distance), inclusive);
    }
    let in_subgroup = select_value(identity(), shuffle_up(inclusive, 1u), lane > 0u);

    workgroupBarrier();
    if lane == lanes - 1u {
        temp_storage[subgroup] = inclusive;
    }
    workgroupBarrier();

    var before_subgroup = identity();
    var aggregate = identity();
    if WORKGROUP <= 256u {
        for (var other = 0u; other < WORKGROUP / lanes; other++) {
            before_subgroup = select_value(before_subgroup, aggregate, other == subgroup);
            aggregate = combine(aggregate, temp_storage[other]);
        }
    } else {
        // With many subgroups it pays to split the loop, so that a kernel which needs no aggregate skips the second
        // half.
        for (var other = 0u; other < subgroup; other++) {
            before_subgroup = combine(before_subgroup, temp_storage[other]);
        }
        aggregate = before_subgroup;
        for (var other = subgroup; other < WORKGROUP / lanes; other++) {
            aggregate = combine(aggregate, temp_storage[other]);
        }
    }
    return BlockScan(combine(before_subgroup, in_subgroup), aggregate);
}

@if(!SUBGROUPS)
fn block_scan(value: Value) -> BlockScan {
    return scan_in_memory(value);
}

// Combines strictly from left to right within each rake, and then the same way across the rakes. An operator that
// rounds therefore gives the same bits at every subgroup size. It is called as `block_scan` is.
fn raking_scan(value: Value) -> RakingScan {
    workgroupBarrier();
    temp_storage[thread] = value;
    workgroupBarrier();
    var in_rake = identity();
    for (var at = thread - thread % RAKE; at < thread; at++) {
        in_rake = combine(in_rake, temp_storage[at]);
    }
    if thread % RAKE == RAKE - 1u {
        rake_aggregates[thread / RAKE] = combine(in_rake, value);
    }
    workgroupBarrier();

    var before_rake = identity();
    var aggregate = identity();
    for (var rake = 0u; rake < WORKGROUP / RAKE; rake++) {
        before_rake = select_value(before_rake, aggregate, rake == thread / RAKE);
        aggregate = combine(aggregate, rake_aggregates[rake]);
    }
    return RakingScan(before_rake, in_rake, aggregate);
}

fn scan_in_memory(value: Value) -> BlockScan {
    let raked = raking_scan(value);
    return BlockScan(combine(raked.before_rake, raked.in_rake), raked.aggregate);
}

@if(!STRUCT_VALUES)
fn select_value(otherwise: Value, chosen: Value, condition: bool) -> Value {
    return select(otherwise, chosen, condition);
}

@if(!STRUCT_VALUES && !EMULATED)
fn shuffle_up(value: Value, distance: u32) -> Value {
    return subgroupShuffleUp(value, distance);
}
