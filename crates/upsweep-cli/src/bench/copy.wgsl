// Each thread copies four words. Lengths are multiples of four.
fn main(group: u32) {
    if group * TILE + 4u * thread < params.len {
        set_output_quad(group * TILE, thread, input_quad(group * TILE, thread));
    }
}
