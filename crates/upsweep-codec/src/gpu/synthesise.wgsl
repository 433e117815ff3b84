// One workgroup turns its cells' blocks back into samples. `cpu/synthesis.rs` is its twin.

// log2 of the side of the transform of the block that has this value.
fn log_at(at: u32) -> u32 {
    if !has_sizes() {
        return 3u;
    }
    return clamp(sizes[at / 64u], 2u, side_log);
}

fn load_blocks(at: u32, step: u32) {
    let sizes = vec2<i32>(4u * steps_of(step, plane));
    let levels = unpack_four(vec2(blocks[at / 2u], blocks[at / 2u + 1u]));
    let values = levels * vec4(select(sizes.x, sizes.y, at % 64u == 0u), sizes.xxx);
    let log = log_at(at);
    for (var item = 0u; item < 4u; item++) {
        coefficients[frequency_index(log, item)] = values[item];
    }
}

fn main(group: u32) {
    locate(group);
    let at = group * TILE + 4u * thread;
    let tile = min(tile_of(plane, at), params.tiles - 1u);
    let step = steps[packet_at(tile % params.across, tile / params.across)];
    load_blocks(at, step);
    let cell_start = (at >> (2u * side_log)) << (2u * side_log);
    let own_log = log_at(cell_start + 64u * block_at(within(side_log)));
    for (var log = side_log_of(group); log > select(3u, 2u, has_sizes()); log--) {
        workgroupBarrier();
        if own_log < log && all(within(log) == vec2(0u)) {
            haar(log);
        }
    }
    workgroupBarrier();
    let pairs = pack_four(transform(own_coefficients(), own_log, true));
    samples[at / 2u] = pairs.x;
    samples[at / 2u + 1u] = pairs.y;
}
