// Greedy non-maximum suppression: it picks the best place that is still shown, hides all that overlap it, and repeats.
// `peaks.rs` is its twin.
//
// Each pick depends on the one before, so a single workgroup does it all. Row y always belongs to thread y % WORKGROUP,
// so a thread reads only the parts of `bests` that it wrote itself, and no storage barrier is needed.

import upsweep_gpu::block::reduce::block_reduce;
import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::matching::best::{SEGMENT, Search, candidate, goodness, segment_at, segments};
import package::subpixel::subpixel_peak;
@publish import package::matching::best::{Value, combine, identity};

@group(0) @binding(0) var<storage, read_write> scores: array<f32>;
@group(0) @binding(1) var<storage, read_write> bests: array<vec4<u32>>;
// Five words for each place: its column and row, the same to a fraction of a pixel, and its score.
@group(0) @binding(2) var<storage, read_write> places: array<u32>;
@group(0) @binding(3) var<storage, read_write> count: array<u32>;

struct Params {
    search: Search,
    groups: u32,
    scores_offset: u32,
    places_offset: u32,
    count_offset: u32,
    // The picks that this dispatch makes, of `top` in all.
    first_rank: u32,
    end_rank: u32,
    top: u32,
    template_width: u32,
    template_height: u32,
    // A score within `slack` of `perfect` is an exact match, and is not moved off its pixel.
    perfect: f32,
    slack: f32,
}

// A place and its two neighbours. They are mirrored at the edges, so that a peak there stays there.
fn around(at: u32, len: u32) -> vec3<u32> {
    let before = select(at - 1u, min(at + 1u, len - 1u), at == 0u);
    return vec3(before, at, select(at + 1u, before, at + 1u == len));
}

fn goodness_of(at: vec3<u32>) -> vec3<f32> {
    return vec3(goodness(at.x), goodness(at.y), goodness(at.z));
}

fn write_place(rank: u32, place: vec2<u32>) {
    let columns = around(place.x, params.search.across);
    let rows = around(place.y, params.search.down) * params.search.across;
    let own = goodness(rows.y + place.x);
    // FXC cannot store to a matrix by an index that varies, so there is no loop.
    let drops = mat3x3(
        goodness_of(rows.x + columns) - own, goodness_of(rows.y + columns) - own, goodness_of(rows.z + columns) - own,
    );
    let score = scores[params.scores_offset + rows.y + place.x];
    let is_perfect = abs(score - params.perfect) <= params.slack;
    let exact = vec2<f32>(place) + select(subpixel_peak(drops, 0.5), vec2(0.0), is_perfect);
    let at = params.places_offset + 5u * rank;
    places[at] = place.x;
    places[at + 1u] = place.y;
    places[at + 2u] = bitcast<u32>(exact.x);
    places[at + 3u] = bitcast<u32>(exact.y);
    places[at + 4u] = bitcast<u32>(score);
}

fn hide_in_row(y: u32, left: u32, right: u32) {
    var in_row = identity();
    for (var segment = 0u; segment < segments(); segment++) {
        let first = segment * SEGMENT;
        var entry = bests[segment_at(y, segment)];
        if first <= right && first + SEGMENT > left {
            let span = vec2(max(left, first) - first, first + SEGMENT - 1u - min(right, first + SEGMENT - 1u));
            let hidden = entry.z | ((0xffffffffu << span.x) & (0xffffffffu >> span.y));
            var best = identity();
            for (var lane = 0u; lane < SEGMENT && hidden != 0xffffffffu; lane++) {
                best = combine(best, candidate(y, first + lane, ((hidden >> lane) & 1u) == 0u));
            }
            entry = vec4(best, hidden, 0u);
            bests[segment_at(y, segment)] = entry;
        }
        in_row = combine(in_row, entry.xy);
    }
    bests[y] = vec4(in_row, 0u, 0u);
}

fn hide_around(place: vec2<u32>) {
    let reach = vec2(params.template_width, params.template_height) - 1u;
    let start = max(place, reach) - reach;
    let end = min(place.y + reach.y + 1u, params.search.down);
    for (var y = start.y + (thread - start.y) % WORKGROUP; y < end; y += WORKGROUP) {
        hide_in_row(y, start.x, place.x + reach.x);
    }
}

fn main(group: u32) {
    if thread == 0u && params.first_rank == 0u {
        count[params.count_offset] = 0u;
    }
    for (var rank = params.first_rank; rank < params.end_rank; rank++) {
        var best = identity();
        for (var y = thread; y < params.search.down; y += WORKGROUP) {
            best = combine(best, bests[y].xy);
        }
        best = block_reduce(best);
        let place = vec2(best.y % params.search.across, best.y / params.search.across);
        if best.x != 0u && thread == 0u {
            write_place(rank, place);
            count[params.count_offset] = rank + 1u;
        }
        if best.x != 0u && rank + 1u < params.top {
            hide_around(place);
        }
    }
}
