// The hash by which the encoder finds repeats. A collision only loses one.

const HASH_FACTOR = 0x9e3779b1u;

fn mix_word(hash: u32, word: u32) -> u32 {
    return (((hash << 13u) | (hash >> 19u)) ^ word) * HASH_FACTOR;
}

fn mix_words(hash: u32, words: vec4<u32>) -> u32 {
    return mix_word(mix_word(mix_word(mix_word(hash, words.x), words.y), words.z), words.w);
}
