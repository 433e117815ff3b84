// A sum of 64-bit integers in four words.

fn user_transform_words(element: Element, index: array<u32, 1>, given: array<u32, ARGUMENT_WORDS>) -> Words {
    let sign = select(0u, 0xffffffffu, VALUE_KIND == SIGNED && element[1] >= SIGN);
    return Words(element[0], element[1], sign, sign);
}

fn user_combine_words(earlier: Words, later: Words) -> Words {
    var sum: Words;
    var carry = 0u;
    for (var word = 0u; word < VALUE_WORDS; word++) { // unroll
        let partial = earlier[word] + later[word];
        sum[word] = partial + carry;
        carry = u32(partial < earlier[word] || sum[word] < partial);
    }
    return sum;
}
