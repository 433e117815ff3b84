// One workgroup takes running sums along a row of the integrals, in place. It makes the first row and column 0.

fn main(row: u32) {
    let pitch = params.width + 1u;
    let is_top = row % (params.height + 1u) == 0u;
    var earlier = Value();
    for (var start = 0u; start < pitch; start += TILE) {
        let first = start + thread * ITEMS;
        var sums: array<Value, ITEMS>;
        var sum = Value();
        for (var item = 0u; item < ITEMS; item++) { // unroll
            let entry = integrals[row * pitch + min(first + item, params.width)];
            sum = combine(sum, select(Value(), entry, !is_top && first + item - 1u < params.width));
            sums[item] = sum;
        }
        let scanned = scan_workgroup(sum);
        let before = combine(earlier, scanned.before);
        for (var item = 0u; item < ITEMS; item++) { // unroll
            if first + item < pitch {
                integrals[row * pitch + first + item] = combine(before, sums[item]);
            }
        }
        earlier = combine(earlier, scanned.total);
    }
}
