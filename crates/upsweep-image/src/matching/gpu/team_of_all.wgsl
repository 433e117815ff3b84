// A workgroup repairs each place together.

const TEAM = WORKGROUP;

fn team_of(group: u32) -> u32 {
    return group;
}

fn team_total(own: mat2x4<f32>) -> mat2x4<f32> {
    return mat2x4(sum_of_all(own[0]), sum_of_all(own[1]));
}
