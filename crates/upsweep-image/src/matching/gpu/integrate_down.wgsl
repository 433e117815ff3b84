// One workgroup takes running sums down a strip of columns of one channel. A thread owns a part of a column.
// The integrals have a row of zeros above the picture's.

const PARTS = WORKGROUP / STRIP;

var<workgroup> part_sums: array<Value, WORKGROUP>;

// Loads that do not wait for each other. Past `end` they are 0.
fn load_run(x: u32, first: u32, end: u32, channel: u32) -> array<Value, RUN> {
    var run: array<Value, RUN>;
    for (var row = 0u; row < RUN; row++) { // unroll
        run[row] = select(Value(), entry_of(vec2(x, min(first + row, end - 1u)), channel), first + row < end);
    }
    return run;
}

fn main(group: u32) {
    let channel = group % params.channels;
    let x = min(group / params.channels * STRIP + thread % STRIP, params.width - 1u);
    let is_own = x % STRIP == thread % STRIP;
    let rows = (params.height + PARTS - 1u) / PARTS;
    let start = thread / STRIP * rows;
    let end = min(start + rows, params.height);

    var sum = Value();
    for (var first = start; first < end; first += RUN) {
        let run = load_run(x, first, end, channel);
        for (var row = 0u; row < RUN; row++) { // unroll
            sum = combine(sum, run[row]);
        }
    }
    part_sums[thread] = sum;
    workgroupBarrier();

    sum = Value();
    for (var above = thread % STRIP; above < thread; above += STRIP) {
        sum = combine(sum, part_sums[above]);
    }
    let pitch = params.width + 1u;
    let top = channel * (params.height + 1u) * pitch + x + 1u;
    for (var first = start; first < end && is_own; first += RUN) {
        let run = load_run(x, first, end, channel);
        for (var row = 0u; row < RUN; row++) { // unroll
            sum = combine(sum, run[row]);
            if first + row < end {
                integrals[top + (first + row + 1u) * pitch] = sum;
            }
        }
    }
}
