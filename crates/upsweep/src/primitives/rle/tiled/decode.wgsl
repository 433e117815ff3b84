// One workgroup decodes `params.blocks_per_group` blocks, whose pairs lie one after another.

// The first word of the pairs, their number, and the number of values.
var<workgroup> share: vec3<u32>;

var<private> first_word: u32;

fn run_at(run: u32) -> vec2<u32> {
    let at = params.pairs_at + first_word + 2u * run;
    return vec2(pairs[at], pairs[at + 1u]);
}

fn main(group: u32) {
    let first_block = group * params.blocks_per_group;
    let start = first_block * params.block_size;
    if thread == 0u {
        let len = min(max(given_length(), start) - start, params.blocks_per_group * params.block_size);
        let blocks = (len + params.block_size - 1u) / params.block_size;
        let end = min(offsets[params.offsets_at + first_block + blocks], params.pair_words);
        let first = min(offsets[params.offsets_at + first_block], end);
        share = vec3(first, min((end - first) / 2u, len), len);
    }
    let own = workgroupUniformLoad(&share);
    first_word = own.x;
    open_output(WIDTH, start * WIDTH, own.z * WIDTH);
    _ = fill_from_runs(0u, own.y, own.z);
}
