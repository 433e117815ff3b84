// A value of the caller's operator, with the number of segments that start in what it covers.
// It stands for the last of those, or for all if there are none.
//
// Arrays are spelt out everywhere. naga makes an alias of one a separate type in MSL and HLSL, which then do not compile.

struct Value {
    words: array<u32, VALUE_WORDS>,
    heads: u32,
}

// The low 29 bits of each word; their other bits; the heads.
const PIECES = VALUE_WORDS + 1u + u32(SEGMENTED);

fn identity() -> Value {
    return Value(IDENTITY, 0u);
}

fn pick(otherwise: Value, chosen: Value, condition: bool) -> Value {
    var picked = Value(array<u32, VALUE_WORDS>(), select(otherwise.heads, chosen.heads, condition));
    for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
        picked.words[word] = select(otherwise.words[word], chosen.words[word], condition);
    }
    return picked;
}

// Where an operator rounds, no compiler may merge what made these words with what uses them.
fn value_from(words: array<u32, VALUE_WORDS>, heads: u32) -> Value {
    var value = Value(words, heads);
    if !EXACT {
        for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
            value.words[word] = as_rounded(words[word]);
        }
    }
    return value;
}

fn combine(earlier: Value, later: Value) -> Value {
    let joined = value_from(combine_words(earlier.words, later.words), 0u);
    if !SEGMENTED {
        return joined;
    }
    return Value(pick(joined, later, later.heads > 0u).words, earlier.heads + later.heads);
}

fn split(value: Value) -> array<u32, PIECES> {
    var pieces: array<u32, PIECES>;
    pieces[PIECES - 1u] = value.heads;
    for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
        pieces[word] = value.words[word] & PAYLOAD;
        pieces[VALUE_WORDS] |= (value.words[word] >> FLAG_SHIFT) << (3u * word);
    }
    return pieces;
}

fn join(pieces: array<u32, PIECES>) -> Value {
    var value = Value(array<u32, VALUE_WORDS>(), select(0u, pieces[PIECES - 1u], SEGMENTED));
    for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
        value.words[word] = pieces[word] | ((pieces[VALUE_WORDS] >> (3u * word)) << FLAG_SHIFT);
    }
    return value;
}
