// From counts to frequencies, a thread for each symbol, by scans. `table.rs` is its twin.

// Two scans of words take half the workgroup memory of one of pairs, which lets a fourth workgroup run on NVIDIA.
alias Value = u32;

fn identity() -> Value {
    return Value();
}

fn combine(earlier: Value, later: Value) -> Value {
    return earlier + later;
}

struct Share {
    start: u32,
    frequency: u32,
    // Among the symbols that are present, and their number.
    rank: u32,
    present: u32,
}

// Both are of some symbols: the sum of those that are not rare, and from bit 20 how many are rare.
fn slots_before(before: u32, all: u32) -> u32 {
    return (before >> 20u) + (before & 0xfffffu) * (SLOTS - (all >> 20u)) / (all & 0xfffffu);
}

// `total` is the sum of all counts, and below 2^20. All threads call it, and it is a barrier.
fn normalize(count: u32, total: u32) -> Share {
    let is_rare = count > 0u && count * (SLOTS - SYMBOLS) < total;
    let own = select(count, 1u << 20u, is_rare);
    let scanned = scan_workgroup(own);
    let ranked = scan_workgroup(u32(count > 0u));
    let start = slots_before(scanned.before, scanned.total);
    let end = slots_before(scanned.before + own, scanned.total);
    return Share(start, end - start, ranked.before, ranked.total);
}
