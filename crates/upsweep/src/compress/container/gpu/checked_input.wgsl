// Takes the CRC of words that are already in `coded`. The `kind` of `crc_of` is where they start.

fn checked_word(start: u32, index: u32) -> u32 {
    return coded[params.coded_at + start + index];
}

fn take_word(index: u32, word: u32) {}
