// Each workgroup counts its share of the samples in workgroup memory, and adds that to `counts`.

// A slot is a bin of a channel, with the channels of one bin side by side.
fn add_to_output(slot: u32, amount: u32) {
    atomicAdd(&counts[params.counts_at + (slot % CHANNELS) * params.bins + slot / CHANNELS], amount);
}

fn visit(key: u32, channel: u32) {
    if has_bin(key) {
        tally(bin_of(key) * CHANNELS + channel);
    }
}

fn main(group: u32) {
    clear_counters();
    load_bins();
    workgroupBarrier();
    visit_samples(group);
    workgroupBarrier();
    flush_counters();
}
