// A frame with a cap on its size is coded in rounds, each with another quantiser step. The host dispatches them all,
// without waiting to see a size. `search.wesl` leaves the next round's step in the first word of the binding `search`,
// and once that is DONE the remaining rounds return at once.

import upsweep_gpu::block::thread::thread;
import upsweep_gpu::util::dispatch::params;
import kernel::search;

var<workgroup> step_of_round: u32;

// Returns this round's step, or DONE. The first round's is `params.step`. Every thread must call it. FXC refuses a
// barrier after an early return, so it has none.
fn open_round() -> u32 {
    var step = params.step;
    if params.round > 0u {
        if thread == 0u {
            step_of_round = search[0];
        }
        step = workgroupUniformLoad(&step_of_round);
    }
    return step;
}
