// The samples of the frame in `output`, from the working ones. `cpu/pixels.rs` and `cpu/conceal.rs` are
// its twins.

// A row of the plane, and the step of the packet that has it.
struct Source {
    y: u32,
    step: u32,
}

// In a lost tile, the nearest good rows of its strip. Otherwise the first is the word's own.
var<private> above: Source;
var<private> below: Source;

fn open_word(component: u32, place: vec2<u32>) -> bool {
    let logs = tile_logs(component);
    let tile = place >> logs;
    above = Source(place.y, steps[packet_at(tile.x, tile.y)]);
    below = Source(0u, LOST);
    if above.step != LOST {
        return true;
    }
    let first = tile.y - tile.y % STRIP_ROWS;
    for (var row = first; row < min(first + STRIP_ROWS, params.down); row++) {
        let step = steps[packet_at(tile.x, row)];
        if step != LOST && row < tile.y {
            above = Source(((row + 1u) << logs.y) - 1u, step);
        } else if step != LOST && below.step == LOST {
            below = Source(row << logs.y, step);
        }
    }
    return params.keeps == 0u;
}

fn working(plane: u32, place: vec2<u32>) -> i32 {
    let logs = tile_logs(plane);
    let tile = place >> logs;
    let within = place - (tile << logs);
    let at = tile_start(plane, tile.y * params.across + tile.x) + (within.y << logs.x) + within.x;
    return unpack_one(samples[at / 2u], at);
}

fn decoded(component: u32, x: u32, source: Source) -> u32 {
    let place = vec2(x, source.y);
    let lossless = source.step == LOSSLESS;
    var value: i32;
    if IS_RGB && component < 3u {
        let y = working(0u, place);
        let u = working(1u, place);
        let v = working(2u, place);
        let red = wrapped(vec4(y + u), params.depth).x;
        let blue = wrapped(vec4(v + ((red + y) >> 1u)), params.depth).x;
        value = select(vec3(y + u - v, y + v, y - u - v), vec3(red, y, blue), lossless)[component];
    } else {
        value = working(component, place);
    }
    let scale = select(WORKING_DEPTH - params.depth, 0u, lossless);
    let middle = 1 << (params.depth - 1u);
    return u32(clamp(((value + ((1 << scale) >> 1u)) >> scale) + middle, 0, 2 * middle - 1));
}

fn sample_out(component: u32, place: vec2<u32>) -> u32 {
    var sample = 1u << (params.depth - 1u);
    if above.step != LOST {
        sample = decoded(component, place.x, above);
    }
    if below.step == LOST {
        return sample;
    }
    let near = select(place.y - above.y, 1u, above.step == LOST);
    let far = select(below.y - place.y, 0u, above.step == LOST);
    return (sample * far + decoded(component, place.x, below) * near + (near + far) / 2u) / (near + far);
}
