// A frame with a cap on its size is coded in rounds, though mostly the first is enough. The host dispatches them all,
// without waiting to see a size. `search.wesl` leaves each round's step in the first word of the binding `search`, and
// once that is DONE the remaining rounds return at once.

import upsweep_gpu::block::thread::thread;
import upsweep_gpu::util::dispatch::params;
import kernel::search;

// As `params.step`, it says that the step is the search's.
const SEARCHED = 65537u;

// The bins in each of the survey's two histograms, and the step at which it measures.
const BINS = 192u;
const REFERENCE_STEP = 512u;

var<workgroup> step_of_round: u32;

// Returns this round's step, or DONE. Every thread must call it. FXC refuses a barrier after an early return, so it has
// none.
fn open_round() -> u32 {
    var step = params.step;
    if step == SEARCHED {
        if thread == 0u {
            step_of_round = search[0];
        }
        step = workgroupUniformLoad(&step_of_round);
    }
    return step;
}

// A base-2 logarithm in 1,024ths. It is in integers, so that the CPU gets the same.
fn logarithm(value: u32) -> i32 {
    let whole = firstLeadingBit(value);
    let fraction = ((value << (31u - whole)) >> 21u) - 1024u;
    return i32(1024u * whole + fraction + ((fraction * (1024u - fraction) * 355u) >> 20u));
}
