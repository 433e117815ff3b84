// Finishes the spectra of planes whose rows are transformed.

fn main(group: u32) {
    let own = columns_of(group);
    transform_columns(own.x, own.y);
    store_columns(own.x, own.y, line_length());
}
