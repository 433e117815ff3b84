// Moves four samples of WIDTH bytes at a time. A pixel has LANES values, of which the last is alpha if
// colours are WEIGHTED. Where that is APART, it comes from `alpha`, and is not written.

// Samples are at most the largest of their depth. Past the end of the input they are anything.
fn load_samples(index: u32) -> vec4<f32> {
    let word = word_at(index * WIDTH);
    if WIDTH == 1u {
        return vec4<f32>((vec4(word) >> vec4(0u, 8u, 16u, 24u)) & vec4(0xffu));
    }
    let next = word_at(min(index * WIDTH + 4u, available - WIDTH));
    return vec4<f32>(min(vec4(word & 0xffffu, word >> 16u, next & 0xffffu, next >> 16u), vec4(params.largest)));
}

fn alpha_at(x: u32, y: u32) -> f32 {
    let index = (min(y, params.alpha_height - 1u) - (params.first_row << params.halved_down)) * params.alpha_width;
    var byte = (index + min(x, params.alpha_width - 1u)) * WIDTH;
    var word: u32;
    if params.alpha_in_input == 0u {
        byte += params.alpha_at;
        word = alpha[byte / 4u];
    } else {
        byte += params.input_at + params.alpha_in_input;
        word = input[byte / 4u];
    }
    return f32(min((word >> (byte % 4u * 8u)) & (0xffffu >> (16u - 8u * WIDTH)), params.largest));
}

fn alpha_under(x: u32, y: u32) -> f32 {
    let halved = vec2(params.halved_across, params.halved_down);
    let low = vec2(x, y) << halved;
    let high = low + halved;
    return (alpha_at(low.x, low.y) + alpha_at(high.x, low.y) + alpha_at(low.x, high.y) + alpha_at(high.x, high.y)) / 4.0;
}

fn is_alpha() -> vec4<bool> {
    return vec4(false, LANES == 2u, false, true);
}

fn alphas_of(values: vec4<f32>) -> vec4<f32> {
    return select(values.wwww, values.yyww, LANES == 2u);
}

// Four values of a row, with colours times their alpha.
fn load_values(quad: u32, y: u32) -> vec4<f32> {
    let row = (y - params.first_row) * params.old_samples;
    if APART {
        let colours = load_samples(row + 2u * quad).xy;
        let alphas = vec2(alpha_under(2u * quad, y), alpha_under(2u * quad + 1u, y));
        return vec4(colours * alphas, alphas).xzyw;
    }
    let values = load_samples(row + 4u * quad);
    return select(values, values * alphas_of(values), !is_alpha() & vec4(WEIGHTED));
}

fn unweighted(values: vec4<f32>) -> vec4<f32> {
    let alphas = alphas_of(values);
    let neutral = f32(params.neutral);
    return select(values, neutral + (values - neutral * alphas) / max(alphas, vec4(0.5)), !is_alpha() & vec4(WEIGHTED));
}

// `y` counts from the first row of the output.
fn store_samples(quad: u32, y: u32, samples: vec4<f32>) {
    if 4u * quad >= params.new_samples || y >= params.new_rows {
        return;
    }
    let levels = vec4<u32>(clamp(samples, vec4(0.0), vec4(f32(params.largest))) + 0.5);
    let byte = params.output_at + (y * params.new_samples + 4u * quad) * WIDTH;
    let count = min(params.new_samples - 4u * quad, 4u);
    if WIDTH == 1u {
        put_bytes(byte, dot(levels, vec4(1u, 1u << 8u, 1u << 16u, 1u << 24u)), count);
        return;
    }
    put_bytes(byte, levels.x | (levels.y << 16u), 2u * min(count, 2u));
    if count > 2u {
        put_bytes(byte + 4u, levels.z | (levels.w << 16u), 2u * count - 4u);
    }
}

fn open_input() {
    origin = params.input_at;
    available = (params.end_row - params.first_row) * params.old_samples * WIDTH;
}
