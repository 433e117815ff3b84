// Each thread finds one block's size. Blocks past a length given on the GPU are empty.
fn main(group: u32) {
    let block = group * WORKGROUP + thread;
    if block >= params.blocks {
        return;
    }
    let used = (given_length() + params.block_size - 1u) / params.block_size;
    let end = offsets[params.offsets_at + min(block + 1u, used)];
    sizes[params.sizes_at + block] = end - offsets[params.offsets_at + min(block, used)];
    if block >= used {
        offsets[params.offsets_at + block + 1u] = end;
    }
}
