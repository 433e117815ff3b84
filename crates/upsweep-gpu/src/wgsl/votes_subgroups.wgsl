// A bit for each thread of this one's team of 32 that votes. All threads call it.
fn team_votes(vote: bool) -> u32 {
    // On Metal, naga 30 gives every word of a ballot but the first as 0. A ballot in which all vote shows that.
    if lanes == 32u || (lanes > 32u && subgroupBallot(true).y != 0u) {
        return subgroupBallot(vote)[(thread & (lanes - 1u)) / 32u];
    }
    return votes_in_memory(vote);
}
