// For tests: subgroups of sizes, and with faults, that no driver at hand has. They are made of workgroup memory and
// barriers, which is possible because every kernel calls its subgroup operations from all threads at once.

import package::block::thread::{WORKGROUP, lanes, thread};
import kernel::Value;

// Whether these stand in for the device's own.
const EMULATED: bool = constants::EMULATED;
const EMULATED_LANES: u32 = constants::EMULATED_LANES;

// The faults, which `emulation.rs` describes.
const SHORT_BALLOTS: bool = constants::SHORT_BALLOTS;
const WRONG_BALLOTS: bool = constants::WRONG_BALLOTS;
const WRONG_SHUFFLES: bool = constants::WRONG_SHUFFLES;

var<workgroup> votes: array<atomic<u32>, WORKGROUP / 32u + 4u>;
var<workgroup> shuffled: array<Value, WORKGROUP>;

fn subgroupBallot(vote: bool) -> vec4<u32> {
    workgroupBarrier();
    atomicStore(&votes[thread / 32u], 0u);
    workgroupBarrier();
    atomicOr(&votes[thread / 32u], u32(vote != (WRONG_BALLOTS && thread == 7u)) << (thread % 32u));
    workgroupBarrier();
    var ballot = vec4(0u);
    for (var word = 0u; word < select(lanes / 32u, 1u, SHORT_BALLOTS); word++) {
        ballot[word] = atomicLoad(&votes[(thread - thread % lanes) / 32u + word]);
    }
    return ballot;
}

// Where a real shuffle's result is undefined, this gives zeros, which are not every operator's identity.
fn shuffle_up(value: Value, distance: u32) -> Value {
    workgroupBarrier();
    shuffled[thread] = value;
    workgroupBarrier();
    if thread % lanes < distance || (WRONG_SHUFFLES && thread == 7u) {
        return Value();
    }
    return shuffled[thread - distance];
}
