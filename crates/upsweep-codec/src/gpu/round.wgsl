// A frame with a cap is coded in rounds. `search.wgsl` leaves the next one's step in `search[0]`.

var<workgroup> step_of_round: u32;

// The step, or DONE. All threads call it.
fn open_round() -> u32 {
    if params.round == 0u {
        return params.step;
    }
    if thread == 0u {
        step_of_round = search[0];
    }
    return workgroupUniformLoad(&step_of_round);
}
