// The built-in operators, which every reduction and scan shares. `Op::combine` in Rust is their twin.
//
// Of equal elements the earlier one wins a minimum or a maximum. -0 equals +0, so for floats these do not commute.

import package::elements::order::{FLOAT, add_wide, extreme_key, is_wide_below, wide_extreme_key};

const SUM = 0u;
const MIN = 1u;
const MAX = 2u;
// A sum of unsigned words that stops at the largest one, so that its prefixes never decrease.
const SATURATING_SUM = 3u;

// One of the above.
const OP: u32 = constants::OP;
// UNSIGNED, SIGNED or FLOAT.
const VALUE_KIND: u32 = constants::VALUE_KIND;

fn apply(earlier: u32, later: u32) -> u32 {
    if OP == SATURATING_SUM {
        return earlier + min(later, ~earlier);
    }
    if OP != SUM {
        let is_better = extreme_key(VALUE_KIND, OP == MAX, later) < extreme_key(VALUE_KIND, OP == MAX, earlier);
        return select(earlier, later, is_better);
    }
    if VALUE_KIND == FLOAT {
        return bitcast<u32>(bitcast<f32>(earlier) + bitcast<f32>(later));
    }
    return earlier + later;
}

// The same for 64 bits, except for a sum of floats, which needs the device's own f64.
fn apply_wide(earlier: vec2<u32>, later: vec2<u32>) -> vec2<u32> {
    if OP != SUM {
        let key = wide_extreme_key(VALUE_KIND, OP == MAX, later);
        return select(earlier, later, is_wide_below(key, wide_extreme_key(VALUE_KIND, OP == MAX, earlier)));
    }
    return add_wide(earlier, later);
}
