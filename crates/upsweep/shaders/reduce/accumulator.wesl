// What a reduction of 32-bit elements accumulates. It is always four words, so that one pair of kernels serves all:
//
//   a sum in the elements' type   the sum in `x`
//   a wide sum of integers        the low word in `x`, and the high word in `y`
//   a wide sum of floats          as `float_sum.wesl` has it
//   a minimum or a maximum        the best element's extreme key in `x`, and its first index in `y`
//
// All of these commute, since ties go to the lower index. So threads may take the elements in any order.

import package::elements::operators::{MAX, OP, SUM, VALUE_KIND, apply};
import package::elements::order::{FLOAT, SIGN, SIGNED, add_wide, extreme_key};
import package::reduce::float_sum::{add_float_sums, float_sum_of};

// Whether a sum has 64 bits.
const WIDE_SUM: bool = constants::WIDE_SUM;

alias Value = vec4<u32>;

// The index of the best of no elements.
const NOWHERE = 0xffffffffu;

fn identity() -> Value {
    return select(Value(), Value(NOWHERE, NOWHERE, 0u, 0u), OP != SUM);
}

fn value_of(element: u32, index: u32) -> Value {
    if OP != SUM {
        return Value(extreme_key(VALUE_KIND, OP == MAX, element), index, 0u, 0u);
    }
    if WIDE_SUM && VALUE_KIND == FLOAT {
        return float_sum_of(element);
    }
    return Value(element, select(0u, 0xffffffffu, WIDE_SUM && VALUE_KIND == SIGNED && element >= SIGN), 0u, 0u);
}

fn combine(a: Value, b: Value) -> Value {
    if OP != SUM {
        return select(a, b, b.x < a.x || (b.x == a.x && b.y < a.y));
    }
    if !WIDE_SUM {
        return Value(apply(a.x, b.x), 0u, 0u, 0u);
    }
    if VALUE_KIND == FLOAT {
        return add_float_sums(a, b);
    }
    return Value(add_wide(a.xy, b.xy), 0u, 0u);
}
