// A team of threads finds the lowest rank in one block. A block past the length gets the last.

var<workgroup> found: array<Key, WORKGROUP>;

fn better(a: Key, b: Key) -> Key {
    return select(a, b, is_below(b, a));
}

fn best_of_quad(words: vec4<u32>) -> Key {
    let pair = better(rank_of(key_from(words.x, words.y)), rank_of(key_from(words.z, words.w)));
    return select(pair, better(pair, better(rank_of(Key(words.y)), rank_of(Key(words.w)))), KEY_WORDS == 1u);
}

fn best_share(first: u32, lane: u32) -> Key {
    let len = given_length();
    let start = params.input_at + first * KEY_WORDS;
    let quads = params.block * KEY_WORDS / 4u;
    var best = LAST_RANK;
    if first + params.block <= len && input_has_quad_at(start) {
        for (var quad = lane; quad < quads; quad += ITEMS * params.team) {
            for (var item = 0u; item < ITEMS; item++) { // unroll
                best = better(best, best_of_quad(input_quad(start, min(quad + item * params.team, quads - 1u))));
            }
        }
        return best;
    }
    for (var index = first + lane; index < min(first + params.block, len); index += params.team) {
        let at = params.input_at + index * KEY_WORDS;
        best = better(best, rank_of(key_from(input[at], input[at + KEY_WORDS - 1u])));
    }
    return best;
}

fn main(group: u32) {
    let block = (group * WORKGROUP + thread) / params.team;
    var best = best_share(block * params.block, thread % params.team);
    found[thread] = best;
    workgroupBarrier();
    if thread % params.team == 0u && block < params.blocks {
        for (var lane = 1u; lane < params.team; lane++) {
            best = better(best, found[thread + lane]);
        }
        ranks[block] = best;
    }
}
