//! The top of a peak, between its samples. `subpixel.wesl` is its twin.

/// How far the top of the quadric through 3×3 `heights` is from the middle, across and down, up to `reach`.
pub(crate) fn subpixel_peak(heights: [[f32; 3]; 3], reach: f32) -> [f32; 2] {
    let drops = heights.map(|row| row.map(|height| f64::from(height) - f64::from(heights[1][1])));
    let [[a, up, b], [left, _, right], [c, down, d]] = drops;
    let (slope, bend) = ([(right - left) / 2.0, (down - up) / 2.0], [-left - right, -up - down]);
    let twist = (b + c - a - d) / 4.0;
    let determinant = bend[0] * bend[1] - twist * twist;
    // Along a ridge, the two axes together have no top.
    let is_round = bend[0] > 0.0 && bend[1] > 0.0 && determinant > 0.01 * bend[0] * bend[1];
    [0, 1].map(|axis| {
        let offset = match bend[axis] > 0.0 {
            _ if is_round => (slope[axis] * bend[1 - axis] - slope[1 - axis] * twist) / determinant,
            true => slope[axis] / bend[axis],
            false => 0.0,
        };
        (offset as f32).clamp(-reach, reach)
    })
}
