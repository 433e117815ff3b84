// Counters for every slot, COPIES times over. Neighbouring threads use different copies, so with
// enough of them no two threads of a subgroup meet in a bank, whatever the samples are.

var<workgroup> counters: array<atomic<u32>, COUNTED * COPIES>;

fn clear_counters() {
    for (var at = thread; at < COUNTED * COPIES; at += WORKGROUP) {
        atomicStore(&counters[at], 0u);
    }
}

fn tally(slot: u32) {
    atomicAdd(&counters[slot * COPIES + (thread / CHANNELS) % COPIES], 1u);
}

fn flush_counters() {
    for (var slot = thread; slot < COUNTED; slot += WORKGROUP) {
        var sum = 0u;
        for (var copy = 0u; copy < COPIES; copy++) {
            sum += atomicLoad(&counters[slot * COPIES + (copy + slot) % COPIES]);
        }
        if sum != 0u {
            add_to_output(slot, sum);
        }
    }
}
