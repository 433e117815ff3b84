// A bit for each thread of this one's team of 32 that votes. All threads call it.
fn team_votes(vote: bool) -> u32 {
    if lanes >= 32u {
        return subgroupBallot(vote)[(thread & (lanes - 1u)) / 32u];
    }
    return votes_in_memory(vote);
}
