// One thread writes one of 0, step, 2 step and so on, which start again after `period`.
fn main(group: u32) {
    let at = group * WORKGROUP + thread;
    if at < params.elements {
        output[params.output_at + at] = at % params.period * params.step;
    }
}
