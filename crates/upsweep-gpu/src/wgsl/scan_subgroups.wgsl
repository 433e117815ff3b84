// Scans one value per thread, in thread order. All threads call it, and it is a barrier.
fn scan_workgroup(value: Value) -> Scanned {
    if lanes == 1u {
        return scan_in_memory(value);
    }
    let lane = thread & (lanes - 1u);
    let subgroup = thread / lanes;

    var inclusive = value;
    for (var distance = 1u; distance < lanes; distance *= 2u) {
        // A shuffle from below the first lane gives anything, and a caller's `combine` must not be given that.
        inclusive = combine(pick(identity(), shuffle_up(inclusive, distance), lane >= distance), inclusive);
    }
    let exclusive = pick(identity(), shuffle_up(inclusive, 1u), lane > 0u);

    workgroupBarrier();
    if lane == lanes - 1u {
        partials[subgroup] = inclusive;
    }
    workgroupBarrier();

    var before = identity();
    var total = identity();
    for (var other = 0u; other < WORKGROUP / lanes; other++) {
        before = pick(before, total, other == subgroup);
        total = combine(total, partials[other]);
    }
    return Scanned(combine(before, exclusive), total);
}
