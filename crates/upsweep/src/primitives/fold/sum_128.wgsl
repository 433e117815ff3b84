// A sum of 64-bit integers in four words.

fn transform_words(element: array<u32, INPUT_WORDS>, index: array<u32, 1>, given: array<u32, ARGUMENT_WORDS>) -> array<u32, VALUE_WORDS> {
    let sign = select(0u, 0xffffffffu, VALUE_KIND == SIGNED && element[1] >= SIGN);
    return array(element[0], element[1], sign, sign);
}

fn combine_words(earlier: array<u32, VALUE_WORDS>, later: array<u32, VALUE_WORDS>) -> array<u32, VALUE_WORDS> {
    var sum: array<u32, VALUE_WORDS>;
    var carry = 0u;
    for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
        let partial = earlier[word] + later[word];
        sum[word] = partial + carry;
        carry = u32(partial < earlier[word] || sum[word] < partial);
    }
    return sum;
}
