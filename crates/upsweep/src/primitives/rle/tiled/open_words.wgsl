// Whole words need no opening.
fn open_input(len: u32) {}
