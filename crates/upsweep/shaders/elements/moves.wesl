// Copies from the kernel's binding `input` to its binding `output`, in units of a word or of one 16-bit float.

import upsweep_gpu::util::output_bytes::store_bytes;
import package::elements::halves::half_in;
import kernel::{input, output};

// The element type of `output`. Another thread may be writing the other half of a word.
@if(!HALVES)
alias Word = u32;

@if(HALVES)
alias Word = atomic<u32>;

// Both places count from the start of their binding.
@if(!HALVES)
fn copy_unit(source: u32, destination: u32) {
    output[destination] = input[source];
}

@if(HALVES)
fn copy_unit(source: u32, destination: u32) {
    store_bytes(2u * destination, half_in(input[source / 2u], source), 2u);
}
