// A ballot and a barrier for logical warps: aligned runs of threads whose size the algorithm fixes, as in CUB.
//
// rANS needs exactly 32 threads to vote, and a device's subgroups may have anything from 4 to 128. Where a subgroup
// holds a whole warp, these are one instruction. Elsewhere they go through workgroup memory and workgroup barriers, so
// every thread of the workgroup must make each call, from uniform control flow.

import package::block::entry::CHECKS_UNIFORMITY;
import package::block::thread::{WORKGROUP, lanes, thread};
@if(SUBGROUPS && EMULATED) import package::testing::subgroups::subgroupBallot;

// Whether the device has `subgroupBarrier`.
const SUBGROUP_BARRIER: bool = constants::SUBGROUP_BARRIER;

// Each warp has three words that take turns. While one is voted in, the one before may still be read and the one after
// is cleared, so a ballot needs only one barrier.
var<workgroup> ballots: array<atomic<u32>, 3u * WORKGROUP / 32u>;
var<private> ballot_turn: u32;

// Call this once, with a workgroup barrier between it and the first ballot.
fn prepare_ballots() {
    if thread < WORKGROUP / 32u {
        atomicStore(&ballots[3u * thread], 0u);
    }
}

// Returns a bit for each thread of this one's warp of 32 whose vote is true.
@if(SUBGROUPS && !CHECKS_UNIFORMITY)
fn warp_ballot(vote: bool) -> u32 {
    // On Metal, naga 30 gives every word of a ballot but the first as 0. A ballot in which all vote shows that.
    if lanes == 32u || (lanes > 32u && subgroupBallot(true).y != 0u) {
        return subgroupBallot(vote)[(thread & (lanes - 1u)) / 32u];
    }
    return ballot_in_memory(vote);
}

@if(!SUBGROUPS || CHECKS_UNIFORMITY)
fn warp_ballot(vote: bool) -> u32 {
    return ballot_in_memory(vote);
}

fn ballot_in_memory(vote: bool) -> u32 {
    let ballot = thread / 32u * 3u + ballot_turn;
    ballot_turn = (ballot_turn + 1u) % 3u;
    if vote {
        atomicOr(&ballots[ballot], 1u << (thread % 32u));
    }
    if thread % 32u == 0u {
        atomicStore(&ballots[thread / 32u * 3u + ballot_turn], 0u);
    }
    workgroupBarrier();
    return atomicLoad(&ballots[ballot]);
}

// How many turns this warp takes of a loop with ballots or barriers, if it has work for `own` and some warp for `most`.
// Only a warp that is a subgroup need not keep in step with the others. The broadcast shows a compiler that its threads
// stay together, without which NVIDIA's surrounds each ballot with checks that cost several times as much.
@if(SUBGROUP_BARRIER && !CHECKS_UNIFORMITY)
fn warp_turns(own: u32, most: u32) -> u32 {
    return select(most, subgroupBroadcastFirst(own), lanes == 32u);
}

@if(!SUBGROUP_BARRIER || CHECKS_UNIFORMITY)
fn warp_turns(own: u32, most: u32) -> u32 {
    return most;
}

// Whether the warp has work in a turn, which is counted from 0.
fn is_own_turn(turn: u32, own: u32) -> bool {
    return (SUBGROUP_BARRIER && !CHECKS_UNIFORMITY && lanes == 32u) || turn < own;
}

// Orders workgroup memory among the threads of each warp of `width`, which is a power of two.
@if(SUBGROUP_BARRIER)
fn warp_barrier(width: u32) {
    if lanes >= width {
        subgroupBarrier();
    } else {
        workgroupBarrier();
    }
}

@if(!SUBGROUP_BARRIER)
fn warp_barrier(width: u32) {
    workgroupBarrier();
}
