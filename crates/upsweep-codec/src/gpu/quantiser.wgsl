// The steps of a plane: the usual one, and that of a block's first place. `quantiser.rs` is its twin.
fn steps_of(step: u32, plane: u32) -> vec2<u32> {
    let usual = select(step * params.chroma_scale / 16u, step, plane == 0u || is_alpha(plane));
    let extra_bits = min(params.depth - 8u, 4u);
    let level = 16u >> extra_bits;
    return vec2(usual, min(usual, select(max(usual >> extra_bits, 8u * level), FINEST * level, is_alpha(plane))));
}
