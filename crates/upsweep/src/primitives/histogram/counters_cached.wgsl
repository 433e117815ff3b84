// For more slots than workgroup memory holds. The first slot to ask for a counter keeps it, and the
// others go straight to the output. A busy slot asks early, so it is the busy ones that stay local.

// One more than the slot that each counter belongs to, or 0.
var<workgroup> owners: array<atomic<u32>, CACHE_SLOTS>;
var<workgroup> counters: array<atomic<u32>, CACHE_SLOTS>;

fn clear_counters() {
    for (var at = thread; at < CACHE_SLOTS; at += WORKGROUP) {
        atomicStore(&owners[at], 0u);
        atomicStore(&counters[at], 0u);
    }
}

fn tally(slot: u32) {
    // Folds the high bits in, so that slots a power of two apart do not collide.
    let at = (slot + slot / CACHE_SLOTS) % CACHE_SLOTS;
    if atomicLoad(&owners[at]) == 0u {
        atomicCompareExchangeWeak(&owners[at], 0u, slot + 1u);
    }
    if atomicLoad(&owners[at]) == slot + 1u {
        atomicAdd(&counters[at], 1u);
    } else {
        add_to_output(slot, 1u);
    }
}

fn flush_counters() {
    for (var at = thread; at < CACHE_SLOTS; at += WORKGROUP) {
        let sum = atomicLoad(&counters[at]);
        if sum != 0u {
            add_to_output(atomicLoad(&owners[at]) - 1u, sum);
        }
    }
}
