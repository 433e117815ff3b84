//! The integer cosines of the transforms.

/// 1024·√2·cos(iπ/64), rounded.
const QUARTER: [i32; 33] = [
    1448, 1446, 1441, 1432, 1420, 1405, 1386, 1364, 1338, 1309, 1277, 1242, 1204, 1163, 1119, 1073,
    1024, 973, 919, 863, 805, 745, 683, 619, 554, 488, 420, 352, 283, 212, 142, 71, 0,
];

/// The same for i up to 128, a whole turn.
pub(crate) const TURN: [i32; 128] = {
    let (mut turn, mut i) = ([0; 128], 0);
    while i < 128 {
        let half = if i > 64 { 128 - i } else { i };
        turn[i] = if half > 32 { -QUARTER[64 - half] } else { QUARTER[half] };
        i += 1;
    }
    turn
};

/// The weight of sample `n` in frequency `k` of a transform of `len`: 1024·√len times the orthonormal one.
#[inline(always)]
pub(crate) const fn basis(len: usize, k: usize, n: usize) -> i32 {
    if k == 0 { 1024 } else { TURN[(2 * n + 1) * k * (32 / len) % 128] }
}
