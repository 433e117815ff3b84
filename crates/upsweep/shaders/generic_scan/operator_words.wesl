// The operator of the generic scan, on values that are arrays of words.
//
// `transform_words` makes a value of an element and its index, and `combine_words` joins two values. They come from the
// caller's snippet, or else from one of the cases below.
//
// Array types are spelt out everywhere. naga makes an alias of one a separate type in MSL and HLSL, which then do not
// compile.

import package::elements::arguments::ARGUMENT_WORDS;
import package::elements::operators::{MAX, OP, VALUE_KIND, apply, apply_wide};
import package::elements::order::{SIGN, SIGNED, is_wide_below, wide_extreme_key};
@if(SNIPPET) @publish import wrappers::combine_words;
@if(SNIPPET_TRANSFORMS) @publish import wrappers::transform_words;

@if(F64_SUM && NEEDS_F64_DIRECTIVE) enable wgpu_f64;

// The words of an element, and of a value.
const INPUT_WORDS: u32 = constants::INPUT_WORDS;
const VALUE_WORDS: u32 = constants::VALUE_WORDS;
const IDENTITY: array<u32, VALUE_WORDS> = constants::IDENTITY;
// Whether regrouping leaves every bit the same. That is not assumed of a snippet.
const EXACT: bool = constants::EXACT;

// Whether the snippet has a `transform`.
const SNIPPET_TRANSFORMS: bool = constants::SNIPPET_TRANSFORMS;
// Each element counts as 1 and is not read, which gives the lengths of runs.
const COUNT: bool = constants::COUNT;
// A sum of 64-bit integers, in four words.
const SUM_128: bool = constants::SUM_128;
// A sum in the device's own f64.
const F64_SUM: bool = constants::F64_SUM;
// naga 31 needs a directive for f64, and naga 30 refuses it.
const NEEDS_F64_DIRECTIVE: bool = constants::NEEDS_F64_DIRECTIVE;
// The first index of the best 64-bit element, and then its extreme key. The identity is all ones.
const ARG_EXTREME: bool = constants::ARG_EXTREME;

@if(!SNIPPET_TRANSFORMS && !COUNT && !SUM_128 && !ARG_EXTREME)
fn transform_words(
    element: array<u32, INPUT_WORDS>, index: array<u32, 1>, given: array<u32, ARGUMENT_WORDS>,
) -> array<u32, VALUE_WORDS> {
    return element;
}

@if(COUNT)
fn transform_words(element: array<u32, 1>, index: array<u32, 1>, given: array<u32, 1>) -> array<u32, 1> {
    return array(1u);
}

@if(SUM_128)
fn transform_words(element: array<u32, 2>, index: array<u32, 1>, given: array<u32, 1>) -> array<u32, 4> {
    let extension = select(0u, 0xffffffffu, VALUE_KIND == SIGNED && element[1] >= SIGN);
    return array(element[0], element[1], extension, extension);
}

@if(ARG_EXTREME)
fn transform_words(element: array<u32, 2>, index: array<u32, 1>, given: array<u32, 1>) -> array<u32, 3> {
    let key = wide_extreme_key(VALUE_KIND, OP == MAX, vec2(element[0], element[1]));
    return array(index[0], key.x, key.y);
}

// A built-in operator on one word or two.
@if(!SNIPPET && !SUM_128 && !F64_SUM && !ARG_EXTREME)
fn combine_words(earlier: array<u32, VALUE_WORDS>, later: array<u32, VALUE_WORDS>) -> array<u32, VALUE_WORDS> {
    const HIGH = VALUE_WORDS - 1u;
    var result = vec2(apply(earlier[0], later[0]));
    if VALUE_WORDS == 2u {
        result = apply_wide(vec2(earlier[0], earlier[HIGH]), vec2(later[0], later[HIGH]));
    }
    var words: array<u32, VALUE_WORDS>;
    words[HIGH] = result.y;
    words[0] = result.x;
    return words;
}

@if(SUM_128)
fn combine_words(earlier: array<u32, 4>, later: array<u32, 4>) -> array<u32, 4> {
    var sum: array<u32, 4>;
    var carry = 0u;
    for (var word = 0u; word < 4u; word++) { // unroll
        let partial = earlier[word] + later[word];
        sum[word] = partial + carry;
        carry = u32(partial < earlier[word] || sum[word] < partial);
    }
    return sum;
}

@if(F64_SUM)
fn combine_words(earlier: array<u32, 2>, later: array<u32, 2>) -> array<u32, 2> {
    let bits = bitcast<u64>(as_f64(earlier) + as_f64(later));
    return array(u32(bits), u32(bits >> 32u));
}

fn as_f64(words: array<u32, 2>) -> f64 {
    return bitcast<f64>((u64(words[1]) << 32u) | u64(words[0]));
}

@if(ARG_EXTREME)
fn combine_words(earlier: array<u32, 3>, later: array<u32, 3>) -> array<u32, 3> {
    let a = vec3(earlier[0], earlier[1], earlier[2]);
    let b = vec3(later[0], later[1], later[2]);
    let best = select(a, b, is_wide_below(b.yz, a.yz) || a.x == 0xffffffffu);
    return array(best.x, best.y, best.z);
}
