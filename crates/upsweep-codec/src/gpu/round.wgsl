// A frame with a cap is coded in rounds. `search.wgsl` leaves the next one's step in `search[0]`.

var<workgroup> step_of_round: u32;

// The step, or DONE. All threads call it. FXC refuses a barrier after an early return, so it has none.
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
