// A bin for each key.

fn load_bins() {}

fn has_bin(key: u32) -> bool {
    return true;
}

fn bin_of(key: u32) -> u32 {
    return key;
}
