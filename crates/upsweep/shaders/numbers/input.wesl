// Reads the numbers of the block that is being encoded, as they are stored.

import upsweep_gpu::util::input_bytes::{input_start, open_input_bytes};
import package::compress::job::Job;
import package::numbers::areas::{WIDTH, place_block};
import package::numbers::keys::number_type;
import package::numbers::number::{CELL_WORDS, WIDE, Number, word_across, wrapped};
import kernel::input;

fn open_block(job: Job, type_code: u32) {
    place_block(job);
    open_input_bytes(job.content, job.len);
    number_type = type_code;
}

// The cell that starts so many cells after this byte of the block. Bytes outside the block mean nothing, and the kernel's
// bounds checks make it safe to load them.
fn load_stored(byte: i32, cells: u32, is_aligned: bool) -> Number {
    let first = input_start / 4u + u32((i32(input_start % 4u) + byte) >> 2u) + cells * CELL_WORDS;
    var words = Number(input[first], select(0u, input[first + u32(WIDE)], WIDE));
    if !is_aligned {
        let last = input[first + CELL_WORDS];
        let low = word_across(words.x, select(last, words.y, WIDE), input_start + u32(byte));
        words = Number(low, select(0u, word_across(words.y, last, input_start + u32(byte)), WIDE));
    }
    return words;
}

// Whether no number lies across two words that it need not. A loop that tests this once can keep many loads in flight.
fn numbers_are_aligned() -> bool {
    return input_start % min(WIDTH / 8u, 4u) == 0u;
}

fn load_number_if(index: u32, is_aligned: bool) -> Number {
    let byte = index * (WIDTH / 8u);
    let in_word = select(0u, (input_start + byte) % 4u * 8u, is_aligned && WIDTH < 32u);
    return wrapped(load_stored(i32(byte), 0u, is_aligned) >> Number(in_word));
}

fn load_number(index: u32) -> Number {
    return load_number_if(index, numbers_are_aligned());
}
