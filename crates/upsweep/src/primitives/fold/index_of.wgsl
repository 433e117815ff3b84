// The first index of the best 64-bit element, and its rank. The identity is all ones.

fn transform_words(element: array<u32, INPUT_WORDS>, index: array<u32, 1>, given: array<u32, ARGUMENT_WORDS>) -> array<u32, VALUE_WORDS> {
    let rank = wide_extreme_rank(VALUE_KIND, OP == MAX, vec2(element[0], element[1]));
    return array(index[0], rank.x, rank.y);
}

fn combine_words(earlier: array<u32, VALUE_WORDS>, later: array<u32, VALUE_WORDS>) -> array<u32, VALUE_WORDS> {
    let a = vec3(earlier[0], earlier[1], earlier[2]);
    let b = vec3(later[0], later[1], later[2]);
    let best = select(a, b, is_wide_below(b.yz, a.yz) || a.x == 0xffffffffu);
    return array(best.x, best.y, best.z);
}
