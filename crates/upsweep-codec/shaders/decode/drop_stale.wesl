// Marks as lost the packets that an earlier frame left in a reused buffer. Their checksums are right, so only their
// frame numbers tell them apart: the frame is the newest that any verified packet is of. `packet.rs` has its twin.
//
// One workgroup does it all. `verify.wesl` left each packet's frame number above its step, and this takes it away.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{INDEX_BITS, LOST, Band};

@group(0) @binding(0) var<storage, read_write> steps: array<u32>;

struct Params {
    band: Band,
    groups: u32,
}

const NUMBERS = 1u << (32u - INDEX_BITS);

var<workgroup> first_verified: atomic<u32>;
var<workgroup> newest: atomic<u32>;

// Numbers wrap, so they are compared by their distance from that of any one verified packet.
fn age_order(entry: u32, reference: u32) -> u32 {
    return ((entry >> INDEX_BITS) - (reference >> INDEX_BITS) + NUMBERS / 2u) % NUMBERS;
}

fn main(group: u32) {
    if thread == 0u {
        atomicStore(&first_verified, 0xffffffffu);
        atomicStore(&newest, 0u);
    }
    workgroupBarrier();

    // The packet's place goes in the high bits of the key, so the minimum carries the first one's number.
    var first = 0xffffffffu;
    for (var packet = thread; packet < params.band.packets; packet += WORKGROUP) {
        let entry = steps[packet];
        if entry != LOST {
            first = min(first, packet * NUMBERS + (entry >> INDEX_BITS));
        }
    }
    atomicMin(&first_verified, first);
    let reference = workgroupUniformLoad(&first_verified) << INDEX_BITS;

    var own_newest = 0u;
    for (var packet = thread; packet < params.band.packets; packet += WORKGROUP) {
        let entry = steps[packet];
        if entry != LOST {
            own_newest = max(own_newest, age_order(entry, reference));
        }
    }
    atomicMax(&newest, own_newest);
    let current = workgroupUniformLoad(&newest);

    for (var packet = thread; packet < params.band.packets; packet += WORKGROUP) {
        let entry = steps[packet];
        let is_current = entry != LOST && age_order(entry, reference) == current;
        steps[packet] = select(LOST, entry & 0xffffu, is_current);
    }
}
