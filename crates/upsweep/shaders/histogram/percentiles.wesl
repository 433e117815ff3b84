// Finds percentiles from a histogram, with a workgroup for each percentile of each channel.
//
// Each thread sums a run of neighbouring bins, and a block scan says which run holds the sample of the wanted rank.
// That run's thread then walks to the bin, and interpolates as if the bin's samples were spread evenly over it.

import upsweep_gpu::block::scan::block_scan;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
@publish import upsweep_gpu::block::sum::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> counts: array<u32>;
// The edges of the bins, and then each percentile as a fraction of 1.
@group(0) @binding(1) var<storage, read_write> table: array<f32>;
// All the percentiles of one channel, and then of the next.
@group(0) @binding(2) var<storage, read_write> values: array<f32>;

struct Params {
    groups: u32,
    counts_offset: u32,
    values_offset: u32,
    bins: u32,
    percentiles: u32,
}

fn main(group: u32) {
    let channel_start = params.counts_offset + group / params.percentiles * params.bins;
    let run_len = (params.bins + WORKGROUP - 1u) / WORKGROUP;
    let end = min((thread + 1u) * run_len, params.bins);
    var in_run = 0u;
    for (var bin = thread * run_len; bin < end; bin++) {
        in_run += counts[channel_start + bin];
    }
    let scanned = block_scan(in_run);
    let total = scanned.aggregate;
    if total == 0u && thread == 0u {
        values[params.values_offset + group] = table[0];
    }

    // The percentile has `below` samples under it, and so lies in the bin of the sample with this rank.
    let below = table[params.bins + 1u + group % params.percentiles] * f32(total);
    let rank = min(u32(below), total - 1u);
    var before = scanned.exclusive;
    for (var bin = thread * run_len; bin < end && before <= rank; bin++) {
        let count = counts[channel_start + bin];
        if rank < before + count {
            let share = saturate((below - f32(before)) / f32(count));
            values[params.values_offset + group] = mix(table[bin], table[bin + 1u], share);
        }
        before += count;
    }
}
