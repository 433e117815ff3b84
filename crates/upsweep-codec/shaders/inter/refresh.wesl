// Periodic intra refresh: which tiles may be predicted, and from what. `refresh.rs` is its twin, and explains the rule.

import upsweep_gpu::util::dispatch::params;

// The frames since the first wave passed a packet.
fn since_first_wave(frame_number: u32, packet: u32) -> u32 {
    let period = params.band.refresh;
    return (frame_number % period + period - packet * period / params.band.packets) % period;
}

fn is_second_wave(since: u32) -> bool {
    return since == params.band.refresh / 2u;
}

// `age` is that of the oldest tile that the prediction reads.
fn refresh_allows(since: u32, age: u32, reads_upwards: bool, is_unchanged: bool, is_deferred: bool) -> bool {
    let period = params.band.refresh;
    let next = select(period, period / 2u, since < period / 2u);
    let may_pass = is_unchanged && !reads_upwards;
    let lasts = since > 0u && age < period - (next - since);
    return lasts && (may_pass || !is_second_wave(since)) && !(is_deferred && reads_upwards);
}
