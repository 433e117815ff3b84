// Sums, minima and maxima of one or two words.

fn combine_words(earlier: array<u32, VALUE_WORDS>, later: array<u32, VALUE_WORDS>) -> array<u32, VALUE_WORDS> {
    let a = vec2(earlier[0], earlier[VALUE_WORDS - 1u]);
    let b = vec2(later[0], later[VALUE_WORDS - 1u]);
    var result = a + b + vec2(0u, u32(a.x + b.x < a.x));
    if OP != SUM && VALUE_WORDS == 1u {
        result = select(a, b, extreme_rank(VALUE_KIND, OP == MAX, b.x) < extreme_rank(VALUE_KIND, OP == MAX, a.x));
    } else if OP != SUM {
        result = select(a, b, is_wide_below(wide_extreme_rank(VALUE_KIND, OP == MAX, b), wide_extreme_rank(VALUE_KIND, OP == MAX, a)));
    } else if VALUE_KIND == FLOAT {
        result.x = bitcast<u32>(bitcast<f32>(a.x) + bitcast<f32>(b.x));
    }
    var words: array<u32, VALUE_WORDS>;
    words[VALUE_WORDS - 1u] = result.y;
    words[0] = result.x;
    return words;
}
