// Writes a tile's outputs, or adds them to those of earlier pieces of the mask.

var<private> corner: vec2<u32>;

fn open(tile: u32) {
    corner = corner_of(params.first_tile + tile);
}

fn put(place: vec2<u32>, value: f32) {
    if all(place < vec2(params.outputs_across, params.outputs_down)) {
        let index = params.output_at + place.y * params.outputs_across + place.x;
        var sum = value;
        if params.adds != 0u {
            sum += output[index];
        }
        output[index] = sum;
    }
}

fn store(place: vec2<u32>, values: vec2<f32>) {
    if place.x < params.tile_width - params.twin {
        put(corner + place, values.x);
        if params.twin > 0u {
            put(corner + place + vec2(params.twin, 0u), values.y);
        }
    }
}
