// Teams score the places in doubt from their samples alone, one at a time. A TEAM is a thread, or a workgroup.

// Terms that a thread adds before they join its total, which keeps long sums accurate.
const BATCH = 64u;

var<workgroup> doubt_count: u32;

// Of the distances from `centre`, in `unit`s: the sum for each channel; and over all channels, the sums of
// their magnitudes, of their squares, and of their products with the template.
fn gather(corner: u32, centre: vec4<f32>, unit: f32) -> mat2x4<f32> {
    let gain = 1.0 / unit;
    var totals = mat2x4<f32>();
    for (var start = thread % TEAM; start < params.area; start += BATCH * TEAM) {
        var sums = mat2x4<f32>();
        for (var index = start; index < min(start + BATCH * TEAM, params.area); index += TEAM) {
            let place = vec2(pixels[index] & 0xffffu, pixels[index] >> 16u);
            let away = (pixel(corner + place.y * params.width + place.x) - centre) * gain;
            let first = (place.y * params.template_width + place.x) * params.channels;
            var product = away.x * weights[first];
            if params.channels > 1u {
                let at = first + min(vec3(1u, 2u, 3u), vec3(params.channels - 1u));
                product += dot(away.yzw, vec3(weights[at.x], weights[at.y], weights[at.z]));
            }
            sums += mat2x4(away, vec4(dot(abs(away), vec4(1.0)), dot(away, away), product, 0.0));
        }
        totals += sums;
    }
    return team_total(totals);
}

fn repair(corner: u32) {
    let area = f32(params.area);
    let first = pixel(corner + (pixels[0] >> 16u) * params.width + (pixels[0] & 0xffffu));
    let rough = gather(corner, first, 1.0);
    let centre = first + rough[0] / area;
    let unit = max(rough[1].x / area, 1e-37);
    let fine = gather(corner, centre, unit);
    if thread % TEAM == 0u {
        let norm = sqrt(max(fine[1].y - dot(fine[0], fine[0]) / area, 0.0));
        let zncc = select(0.0, clamp(fine[1].z / max(norm, 1e-37), -1.0, 1.0), norm > 0.0);
        let at = corner - corner / params.width * (params.template_width - 1u);
        scores[params.scores_at + at] = score_of(centre + fine[0] / area * unit, norm / sqrt(area) * unit, zncc);
    }
}

fn main(group: u32) {
    if thread == 0u {
        doubt_count = atomicLoad(&doubts[0]);
    }
    let end = min(workgroupUniformLoad(&doubt_count), params.end_doubt);
    for (var doubt = params.first_doubt + team_of(group); doubt < end; doubt += params.groups * (WORKGROUP / TEAM)) {
        repair(atomicLoad(&doubts[1u + doubt]));
    }
}
