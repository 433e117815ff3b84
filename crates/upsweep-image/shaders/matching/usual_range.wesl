// One workgroup finds the range of a picture's samples without its outliers, from the ranges of its cells.
//
// A cell inside a region of no data is flat. One on its edge, or with a hot pixel, has a far wider range than most. So
// the samples of all the other cells are the usual ones.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::matching::sum_or_max::{max_of_all, sum_of_all};
@publish import package::matching::sum_or_max::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> ranges: array<vec4<f32>>;
// The lows and then the highs. Samples at those bounds or past them are outliers.
@group(0) @binding(1) var<storage, read_write> usual: array<vec4<f32>>;

struct Params {
    groups: u32,
    cells: u32,
}

// A cell is usual if its range is within this many times the geometric mean of all ranges.
const REACH = 64.0;

fn largest(values: vec4<f32>) -> f32 {
    return max(max(values.x, values.y), max(values.z, values.w));
}

fn range_of(cell: u32) -> f32 {
    return largest(ranges[2u * cell + 1u] - ranges[2u * cell]);
}

fn widest_usual_range() -> f32 {
    var sums = vec4(0.0);
    for (var cell = thread; cell < params.cells; cell += WORKGROUP) {
        let range = range_of(cell);
        sums += select(vec4(0.0), vec4(log2(max(range, 1e-37)), 1.0, 0.0, 0.0), range > 0.0);
    }
    sums = sum_of_all(sums);
    return REACH * exp2(sums.x / max(sums.y, 1.0));
}

fn main(group: u32) {
    let widest = widest_usual_range();
    var low = vec4(3e38);
    var high = vec4(-3e38);
    for (var cell = thread; cell < params.cells; cell += WORKGROUP) {
        let range = range_of(cell);
        if range > 0.0 && range <= widest {
            low = min(low, ranges[2u * cell]);
            high = max(high, ranges[2u * cell + 1u]);
        }
    }
    low = -max_of_all(-low);
    high = max_of_all(high);
    if thread == 0u {
        // If every cell is flat, every sample counts as an outlier.
        let is_empty = low.x > high.x;
        low = select(low, vec4(0.0), is_empty);
        high = select(high, vec4(0.0), is_empty);
        // The cells that were left out have usual samples too, which may lie a little outside.
        let margin = largest(high - low) / 4.0;
        usual[0] = low - margin;
        usual[1] = high + margin;
    }
}
