// The first index of the best 64-bit element, and its rank. The identity is all ones.

fn user_transform_words(element: Element, index: array<u32, 1>, given: array<u32, ARGUMENT_WORDS>) -> Words {
    let rank = wide_extreme_rank(VALUE_KIND, OP == MAX, vec2(element[0], element[1]));
    return Words(index[0], rank.x, rank.y);
}

fn user_combine_words(earlier: Words, later: Words) -> Words {
    let a = vec3(earlier[0], earlier[1], earlier[2]);
    let b = vec3(later[0], later[1], later[2]);
    let best = select(a, b, is_wide_below(b.yz, a.yz) || a.x == 0xffffffffu);
    return Words(best.x, best.y, best.z);
}
