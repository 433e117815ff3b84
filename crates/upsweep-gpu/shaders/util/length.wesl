// The length of an input, which is either known to the host or written by an earlier dispatch. A length on the GPU is
// clamped to a bound from the host, so it can never lead a kernel out of its slices.

import package::util::dispatch::params;

struct Length {
    @align(16) bound: u32,
    is_on_gpu: u32,
    offset: u32,
}

// The lengths of two inputs. A browser cannot bind one block of a buffer twice, so where both words lie in the same
// block, the second is read through the first one's binding.
struct LengthPair {
    first: Length,
    second: Length,
    @size(16) shares_binding: u32,
}

// The two bindings below.
const LENGTH_BINDING = 14u;
const SECOND_LENGTH_BINDING = 13u;

@group(0) @binding(14) var<storage, read_write> length_word: array<u32>;
@group(0) @binding(13) var<storage, read_write> second_length_word: array<u32>;

fn read_length(given: Length) -> u32 {
    if given.is_on_gpu != 0u {
        return min(length_word[given.offset], given.bound);
    }
    return given.bound;
}

// For a kernel whose `Params` has `length: Length`.
fn input_length() -> u32 {
    return read_length(params.length);
}

// These two are for a kernel whose `Params` has `lengths: LengthPair`.
fn first_length() -> u32 {
    return read_length(params.lengths.first);
}

fn second_length() -> u32 {
    let given = params.lengths.second;
    if given.is_on_gpu != 0u && params.lengths.shares_binding == 0u {
        return min(second_length_word[given.offset], given.bound);
    }
    return read_length(given);
}
