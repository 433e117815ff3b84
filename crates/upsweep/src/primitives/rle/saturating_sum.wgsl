// Lengths that overflow must still give ends that never decrease.
fn combine(earlier: u32, later: u32) -> u32 {
    return earlier + min(later, ~earlier);
}
