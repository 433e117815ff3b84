// Places a peak between samples, for matching and for registration. `subpixel.rs` is its twin.

// Fits a quadric to 3×3 heights, and returns how far its top is from the middle, across and down, up to `reach`. The
// heights are given in rows, each less the middle one.
fn subpixel_peak(drops: mat3x3<f32>, reach: f32) -> vec2<f32> {
    let deepest = max(max(abs(drops[0]), abs(drops[1])), abs(drops[2]));
    let scaled = drops * (1.0 / max(max(deepest.x, deepest.y), max(deepest.z, 1e-30)));
    let before = vec2(scaled[1].x, scaled[0].y);
    let after = vec2(scaled[1].z, scaled[2].y);
    let slope = (after - before) / 2.0;
    let bend = -before - after;
    let twist = (scaled[0].z + scaled[2].x - scaled[0].x - scaled[2].z) / 4.0;
    let determinant = bend.x * bend.y - twist * twist;
    var offset = select(vec2(0.0), slope / max(bend, vec2(1e-30)), bend > vec2(0.0));
    // Along a ridge the quadric has no single top, and each axis is fitted by itself.
    if all(bend > vec2(0.0)) && determinant > 0.01 * bend.x * bend.y {
        offset = (slope * bend.yx - slope.yx * twist) / determinant;
    }
    return clamp(offset, vec2(-reach), vec2(reach));
}
