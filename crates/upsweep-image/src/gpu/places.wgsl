// Where the samples of a frame of `params.width` × `params.height` lie. `Format::planes` is its twin.

const SIDE_BYTES = SIDE_BITS / 8u;

fn side_halved(component: u32) -> vec2<u32> {
    return select(vec2(0u), SIDE_HALVED, component - 1u < 2u);
}

fn side_size(component: u32) -> vec2<u32> {
    return (vec2(params.width, params.height) + side_halved(component)) >> side_halved(component);
}

// How many components are stored next to each other, this one included.
fn side_step(component: u32) -> u32 {
    return select(SIDE_STEPS.y, SIDE_STEPS.x, component < SIDE_STEPS.x);
}

// The byte of the binding that a sample starts at, less that of the frame.
fn side_byte(component: u32, place: vec2<u32>) -> u32 {
    let step = side_step(component);
    let size = side_size(component);
    var start = component;
    if component >= SIDE_STEPS.x {
        let chroma = side_size(1u);
        start = params.width * params.height + (component - 1u) * select(chroma.x * chroma.y, 1u, step > 1u);
    }
    return (start + place.x * step) * SIDE_BYTES + place.y * max(params.side_pitch, size.x * step * SIDE_BYTES);
}
