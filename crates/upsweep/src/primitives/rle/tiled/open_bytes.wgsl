// Points `bytes_in.wgsl` at the slice.
fn open_input(len: u32) {
    origin = params.input_at;
    available = len * WIDTH;
}
