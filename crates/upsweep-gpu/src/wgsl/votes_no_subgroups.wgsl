// A bit for each thread of this one's team of 32 that votes. All threads call it.
fn team_votes(vote: bool) -> u32 {
    return votes_in_memory(vote);
}
