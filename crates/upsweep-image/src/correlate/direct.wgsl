// One workgroup correlates a tile of 64×32 outputs with the mask, a piece of 16×16 at a time.
// A thread has four neighbouring outputs in each of two rows, and slides a window along each.

const PIECE = 16u;
// In quads of samples.
const PITCH = (64u + PIECE) / 4u;
const LOWER = 16u * PITCH;

var<workgroup> samples: array<vec4<f32>, PITCH * (31u + PIECE)>;
var<workgroup> weights: array<vec4<f32>, PIECE * PIECE / 4u>;

fn weight(place: vec2<u32>, channel: u32) -> f32 {
    let is_inside = all(place < vec2(params.mask_width, params.mask_height));
    let index = select(0u, (place.y * params.mask_width + place.x) * params.channels + channel, is_inside);
    return select(0.0, mask[params.mask_at + index], is_inside);
}

fn load_piece(corner: vec2<u32>, size: vec2<u32>, channel: u32) {
    workgroupBarrier();
    for (var index = thread; index < PITCH * (31u + size.y); index += WORKGROUP) {
        var quad: vec4<f32>;
        for (var lane = 0u; lane < QUAD; lane++) { // unroll
            let place = vec2(index % PITCH * 4u + lane, index / PITCH);
            quad[lane] = centred(corner + place, channel, place.x < 63u + size.x);
        }
        samples[index] = quad;
    }
    if thread < PIECE * PIECE / 4u {
        var quad: vec4<f32>;
        for (var lane = 0u; lane < QUAD; lane++) { // unroll
            quad[lane] = weight(corner + vec2(thread % 4u * 4u + lane, thread / 4u), channel);
        }
        weights[thread] = quad;
    }
    workgroupBarrier();
}

fn slide(sums: vec4<f32>, left: vec4<f32>, right: vec4<f32>, by: vec4<f32>) -> vec4<f32> {
    let near = fma(vec4(left.yzw, right.x), by.yyyy, fma(left, by.xxxx, sums));
    return fma(vec4(left.w, right.xyz), by.wwww, fma(vec4(left.zw, right.xy), by.zzzz, near));
}

fn weigh_piece(own: vec2<u32>, size: vec2<u32>) -> mat2x4<f32> {
    var totals = mat2x4<f32>();
    for (var row = 0u; row < size.y; row++) {
        // Each row starts from 0, so few terms are rounded to the size of the total.
        var sums = mat2x4<f32>();
        let first = (own.y + row) * PITCH + own.x;
        var left = mat2x4(samples[first], samples[first + LOWER]);
        for (var quad = 0u; quad < QUAD; quad++) { // unroll
            if 4u * quad < size.x {
                let right = mat2x4(samples[first + quad + 1u], samples[first + quad + 1u + LOWER]);
                let by = weights[4u * row + quad];
                sums = mat2x4(slide(sums[0], left[0], right[0], by), slide(sums[1], left[1], right[1], by));
                left = right;
            }
        }
        totals += sums;
    }
    return totals;
}

fn store_quad(first: vec2<u32>, sums: vec4<f32>) {
    for (var lane = 0u; lane < QUAD; lane++) { // unroll
        if first.x + lane < params.outputs_across && first.y < params.outputs_down {
            output[params.output_at + first.y * params.outputs_across + first.x + lane] = sums[lane];
        }
    }
}

fn main(group: u32) {
    let tile = params.first_tile + group;
    let own = vec2(thread % 16u, thread / 16u);
    let mask_size = vec2(params.mask_width, params.mask_height);
    let pieces = (mask_size + PIECE - 1u) / PIECE;
    open_tile(tile);
    var sums = mat2x4<f32>();
    for (var channel = 0u; channel < params.channels; channel++) {
        for (var piece = 0u; piece < pieces.x * pieces.y; piece++) {
            let corner = vec2(piece % pieces.x, piece / pieces.x) * PIECE;
            let size = min(mask_size - corner, vec2(PIECE));
            load_piece(corner, size, channel);
            sums += weigh_piece(own, size);
        }
    }
    let first = corner_of(tile) + own * vec2(4u, 1u);
    store_quad(first, sums[0]);
    store_quad(first + vec2(0u, 16u), sums[1]);
}
