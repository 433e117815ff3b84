// The shape of a workgroup, and a thread's place in it.
//
// A workgroup, which CUDA calls a block, works on one tile of the input at a time. The host chooses both sizes for the
// device, so a kernel must not assume either.

// The threads in a workgroup.
const WORKGROUP: u32 = constants::WORKGROUP;
// The items that each thread holds.
const ITEMS: u32 = constants::ITEMS;
// The items in a tile.
const TILE = WORKGROUP * ITEMS;

// This thread's number, from 0 to WORKGROUP - 1. The block modules order their work by it, and it need not equal
// `local_invocation_index`.
var<private> thread: u32;

// The size of a subgroup, or 1 where subgroup operations cannot be used. Each aligned run of this many threads is one
// subgroup, in the order of its lanes.
var<private> lanes: u32 = 1u;
