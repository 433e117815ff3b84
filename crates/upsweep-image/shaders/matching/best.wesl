// What the search for the best places shares. A candidate is a key that rises with its score, and its index. A key of 0
// stands for no candidate.
//
// The binding `bests` is a tree of two levels, so that hiding a place does not mean reading all scores again. It has
// the best of each row, and then the best of each segment of 32 places, with a bit for each of those that is hidden.

import upsweep_gpu::util::dispatch::params;
import kernel::scores;

// The kernel's `Params` has this as `search`.
struct Search {
    // The size of the scores.
    @align(16) across: u32,
    down: u32,
    // -1 where lower scores are better, and otherwise 1.
    sign: f32,
    // A place counts only if its score times the sign is at least this.
    least: f32,
}

alias Value = vec2<u32>;

const SEGMENT = 32u;

fn identity() -> Value {
    return Value();
}

// Of equal keys, the first in reading order wins.
fn combine(a: Value, b: Value) -> Value {
    return select(a, b, b.x > a.x || (b.x == a.x && b.y < a.y));
}

fn goodness(index: u32) -> f32 {
    return scores[params.scores_offset + index] * params.search.sign;
}

fn segments() -> u32 {
    return (params.search.across + SEGMENT - 1u) / SEGMENT;
}

fn segment_at(y: u32, segment: u32) -> u32 {
    return params.search.down + y * segments() + segment;
}

fn candidate(y: u32, x: u32, is_shown: bool) -> Value {
    let index = y * params.search.across + min(x, params.search.across - 1u);
    let value = goodness(index);
    let bits = select(bitcast<u32>(value), 0u, value == 0.0);
    let is_number = (bits & 0x7fffffffu) <= 0x7f800000u;
    let key = bits ^ (u32(i32(bits) >> 31u) | 0x80000000u);
    return Value(
        select(0u, key, is_shown && x < params.search.across && is_number && value >= params.search.least), index,
    );
}
