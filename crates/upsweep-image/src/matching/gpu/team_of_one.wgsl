// Each thread repairs places by itself.

const TEAM = 1u;

fn team_of(group: u32) -> u32 {
    return group * WORKGROUP + thread;
}

fn team_total(own: mat2x4<f32>) -> mat2x4<f32> {
    return own;
}
