// What lies under a tile, less its anchor.

// It may be before the picture, and wraps.
var<private> origin: vec2<u32>;
var<private> anchor: vec4<f32>;

fn open_tile(tile: u32) {
    origin = corner_of(tile) + vec2(params.left, params.top);
    anchor = select(vec4(0.0), anchors[tile * params.centred], params.centred != 0u);
}

// Outside the picture, it is 0.
fn centred(offset: vec2<u32>, channel: u32, is_wanted: bool) -> f32 {
    let place = origin + offset;
    let is_inside = is_wanted && all(place < picture_size());
    let index = select(0u, (place.y * params.width + place.x) * params.channels + channel, is_inside);
    let pair = select(anchor.xy, anchor.zw, channel > 1u);
    return select(0.0, sample(index) - select(pair.x, pair.y, channel % 2u == 1u), is_inside);
}
