// A complex plane holds two channels: the real part of a correlation is then the sum of theirs.
// With one channel it holds two tiles, `params.twin` apart, which a real mask keeps separate.

var<private> channel: u32;

fn open(plane: u32) {
    open_tile(params.first_tile + plane / params.planes);
    channel = plane % params.planes * 2u;
}

fn load(place: vec2<u32>) -> vec2<f32> {
    let is_wanted = all(place < vec2(params.span, params.rows));
    let has_twin = params.twin > 0u;
    let second = select(channel + 1u, channel, has_twin);
    let twin = centred(place + vec2(params.twin, 0u), second, is_wanted && second < params.channels);
    return vec2(centred(place, channel, is_wanted), twin);
}
