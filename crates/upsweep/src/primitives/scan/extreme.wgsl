// The earlier of equal elements wins, so for floats this does not commute.
fn combine(earlier: u32, later: u32) -> u32 {
    return select(earlier, later, extreme_rank(KIND, MAXIMUM, later) < extreme_rank(KIND, MAXIMUM, earlier));
}
