// A ballot among each aligned team of 32 threads, through workgroup memory alone.

// Three sets take turns: while one is voted in, the last may still be read and the next is cleared.
var<workgroup> ballots: array<atomic<u32>, 3u * WORKGROUP / 32u>;
var<private> ballot_turn: u32;

// A barrier must come between this and the first vote.
fn open_ballots() {
    if thread < WORKGROUP / 32u {
        atomicStore(&ballots[3u * thread], 0u);
    }
}

fn votes_in_memory(vote: bool) -> u32 {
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
