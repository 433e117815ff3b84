// One workgroup fills one tile of the output, whatever the sizes of the records in it. Its segments are the kept records.
fn main(tile: u32) {
    let end = min((tile + 1u) * TILE, element_count()) * WORDS;
    for (var at = tile * TILE * WORDS + thread; at < end; at += WORKGROUP) {
        let record = segment_of(at / WORDS, tile);
        let start = old_offsets[params.old_offsets_at + kept[record]];
        output[params.output_at + at] = input[params.input_at + at + (start - offset_of(record)) * WORDS];
    }
}
