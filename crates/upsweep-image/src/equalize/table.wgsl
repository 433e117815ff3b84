// One thread finds the new level for one old one, from the cumulative counts of each channel.

fn total() -> u32 {
    return params.samples / params.step * params.colours;
}

fn up_to(level: u32) -> u32 {
    var count = 0u;
    for (var channel = 0u; channel < params.colours; channel++) {
        count += counts[channel * params.bins + level];
    }
    return select(total(), count, level < params.largest);
}

// The count of the lowest level that has any.
fn darkest() -> u32 {
    var level = 0u;
    for (var half = params.bins / 2u; half > 0u; half /= 2u) {
        level += select(0u, half, up_to(level + half - 1u) == 0u);
    }
    return up_to(level);
}

// part × span / whole, with ties to even. A float comes within one, and a remainder that wraps settles it.
fn scaled(part: u32, span: u32, whole: u32) -> u32 {
    var quotient = u32(f32(part) / f32(whole) * f32(span));
    let rest = i32(part * span - quotient * whole);
    quotient += u32(rest >= i32(whole)) - u32(rest < 0);
    return quotient + u32(2u * (part * span - quotient * whole) + quotient % 2u > whole);
}

fn main(group: u32) {
    let level = group * WORKGROUP + thread;
    let least = darkest();
    let spread = scaled(max(up_to(level), least) - least, params.white - params.black, max(total() - least, 1u));
    table[level] = select(params.black + spread, min(level, params.largest), least == total());
}
