// Where the samples of a frame lie in its buffer. `Format::planes` is its twin.
//
// A kernel is compiled for its frames' `Packing`, so the branches here cost nothing. Sizes are parameters.

struct Packing {
    components: u32,
    // The bits that a sample is stored in: 8 or 16, or 10 where three colours and alpha share a word.
    bits: u32,
    // Whether chroma is halved across, and down.
    halved: vec2<u32>,
    // How many components are interleaved in the first plane, and in each later one.
    steps: vec2<u32>,
}

struct Frame {
    @align(16) width: u32,
    height: u32,
    // The bits of a sample that count.
    depth: u32,
    // The bytes from one row to the next, or 0 if rows have no padding.
    pitch: u32,
}

fn subsampling(packing: Packing, component: u32) -> vec2<u32> {
    return select(vec2(0u), packing.halved, component - 1u < 2u);
}

fn plane_size(packing: Packing, frame: Frame, component: u32) -> vec2<u32> {
    return (vec2(frame.width, frame.height) + subsampling(packing, component)) >> subsampling(packing, component);
}

// How many components are interleaved with this one, itself included.
fn sample_step(packing: Packing, component: u32) -> u32 {
    return select(packing.steps.y, packing.steps.x, component < packing.steps.x);
}

// The byte of the frame at which a sample starts.
fn sample_byte(packing: Packing, frame: Frame, component: u32, place: vec2<u32>) -> u32 {
    let bytes = packing.bits / 8u;
    let step = sample_step(packing, component);
    let size = plane_size(packing, frame, component);
    var start = component;
    if component >= packing.steps.x {
        let chroma = plane_size(packing, frame, 1u);
        start = frame.width * frame.height + (component - 1u) * select(chroma.x * chroma.y, 1u, step > 1u);
    }
    return (start + place.x * step) * bytes + place.y * max(frame.pitch, size.x * step * bytes);
}
