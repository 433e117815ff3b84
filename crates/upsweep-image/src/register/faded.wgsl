// The part of a picture that the two share, or as much of its middle as a transform holds, faded out at its edges.

var<private> first: vec2<i32>;
// How far the first pixel is inside the part, and the part's sides.
var<private> inset: vec2<f32>;
var<private> extent: vec2<f32>;

fn open(plane: u32) {
    let so_far = shift_so_far();
    let size = vec2(f32(params.width), f32(params.height));
    extent = min(size - abs(so_far), vec2(f32(line_length()), f32(params.across)));
    let start = (size - so_far - extent - 1.0) / 2.0;
    let own_shift = select(vec2(0.0), so_far, params.is_moving != 0u);
    first = vec2<i32>(ceil(start) + round(own_shift));
    inset = (ceil(start) - start) + (round(own_shift) - own_shift);
}

fn load(place: vec2<u32>) -> vec2<f32> {
    let inward = vec2<f32>(place) + inset;
    let weights = smoothstep(vec2(0.0), vec2(1.0), min(inward, extent - inward) / (TAPER * extent));
    let own = min(vec2<u32>(max(first + vec2<i32>(place), vec2(0))), vec2(params.width, params.height) - 1u);
    return vec2(sharp[own.y * params.width + own.x] * weights.x * weights.y, 0.0);
}
