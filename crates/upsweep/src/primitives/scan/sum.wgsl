fn combine(earlier: u32, later: u32) -> u32 {
    if KIND == FLOAT {
        return as_rounded(bitcast<u32>(bitcast<f32>(earlier) + bitcast<f32>(later)));
    }
    return earlier + later;
}
