// The parameters of one dispatch. Each kernel declares them as its struct `Params`, of at most 128 bytes.
//
// Every `Params` has `groups`, the number of workgroups. A slice may start at any element, but a binding only at a
// multiple of 256 bytes, so a member `x_offset` says where the slice starts in the binding `x`.
//
// Every storage buffer is declared `read_write`, inputs too. wgpu tracks use by whole buffers, and would otherwise
// refuse an input and an output that are different slices of one buffer.

import kernel::Params;

// Whether the device has immediates, which Vulkan calls push constants.
const IMMEDIATES: bool = constants::IMMEDIATES;

// The binding below.
const PARAMS_BINDING = 15u;

@if(IMMEDIATES)
var<immediate> params: Params;

@if(!IMMEDIATES)
@group(0) @binding(15) var<uniform> params: Params;

// Keeps a compiler from regrouping float arithmetic across this word. DXC and Metal do so freely, and two copies of one
// sum could then round differently. The kernel's `Params` needs `zero`, which is 0, though no compiler can know that.
fn rounding_barrier(word: u32) -> u32 {
    return word | params.zero;
}

// Returns `count`, though no compiler can know that. FXC steps through each turn of a loop whose count it knows, even if
// it then leaves the loop rolled, so long loops within each other would take it many minutes.
fn hidden_count(count: u32) -> u32 {
    return count + u32(params.groups == 0u);
}
