// A frame with a cap on its size is coded in rounds, though mostly the first is enough. The host dispatches them all,
// without waiting to see a size. `search.wesl` leaves each round's steps at the start of the binding `search`, and once
// they are DONE the remaining rounds return at once.

import upsweep_gpu::block::thread::thread;
import upsweep_gpu::util::dispatch::params;
import kernel::search;

// The step of the tiles before `split`, which is the first tile of a packet, and the step of all the others. Only a
// search's last resort has two. Every kernel of a round has one as `params.round`.
struct Round {
    @align(16) before: u32,
    split: u32,
    after: u32,
}

// In `params.round`, it says that the steps are the search's.
const SEARCHED = 65537u;

// After those steps, `search` has what an inter stream's last search found: its last step, and by how much the
// logarithm of the size was then above its estimate.
const LAST_STEP = 3u;
const LAST_ERROR = 4u;

// The bins in each of the survey's two histograms, and the step at which it measures.
const BINS = 192u;
const REFERENCE_STEP = 512u;

var<workgroup> searched: vec3<u32>;

// Returns this round's steps. Every thread must call it. FXC refuses a barrier after an early return, so it has none.
fn open_round() -> Round {
    var words = vec3(params.round.before, params.round.split, params.round.after);
    if params.round.after == SEARCHED {
        if thread == 0u {
            searched = vec3(search[0], search[1], search[2]);
        }
        words = workgroupUniformLoad(&searched);
    }
    return Round(words.x, words.y, words.z);
}

// A base-2 logarithm in 1,024ths. It is in integers, so that the CPU gets the same.
fn logarithm(value: u32) -> i32 {
    let whole = firstLeadingBit(value);
    let fraction = ((value << (31u - whole)) >> 21u) - 1024u;
    return i32(1024u * whole + fraction + ((fraction * (1024u - fraction) * 355u) >> 20u));
}
