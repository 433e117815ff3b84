// Fast Fourier transforms of as many lines as fill workgroup memory, each of 2^n or 3 × 2^n complex values.
//
// A thread does one radix-8 butterfly in each stage, and every stage works in place. The forward transform decimates in
// frequency, which leaves the spectrum in digit-reversed order, and the way back decimates in time, which takes it so.
// A product of spectra needs no order, so nothing is ever permuted.
//
// The kernel has the binding `roots`, and its `Params` has `fft`.

import upsweep_gpu::block::thread::{TILE, WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import kernel::roots;

struct Transform {
    // A line has `factor` × 2^`log` values.
    @align(16) factor: u32,
    log: u32,
    // The length of the plane's other side.
    across: u32,
    // Only so many of a plane's top rows matter.
    rows: u32,
    // The complex planes in each tile.
    planes: u32,
}

// The length of a line if the kernel is compiled for one, and otherwise 0.
const FIXED_LENGTH: u32 = constants::FIXED_LENGTH;
// The entry of `roots` from which on they are for lines of 3 × 2^n values.
const THIRDS = 4096u;

var<workgroup> slots: array<vec2<f32>, TILE>;

// Where a slot is stored. This swizzle spreads every stride over the banks. For a and b with no bit in common, at(a +
// b) = at(a) ^ at(b), so a butterfly needs only one call for all its addresses.
fn swizzled(slot: u32) -> u32 {
    return slot ^ (((slot >> 3u) ^ (slot >> 7u)) & 15u);
}

fn line_length() -> u32 {
    return select(params.fft.factor << params.fft.log, FIXED_LENGTH, FIXED_LENGTH > 0u);
}

fn has_thirds() -> bool {
    return select(params.fft.factor == 3u, FIXED_LENGTH % 3u == 0u, FIXED_LENGTH > 0u);
}

fn length_log() -> u32 {
    return select(params.fft.log, countTrailingZeros(FIXED_LENGTH), FIXED_LENGTH > 0u);
}

// The base-2 logarithm of the number of lines that a workgroup holds.
fn line_count_log() -> u32 {
    return select(11u, 9u, has_thirds()) - length_log();
}

fn slots_used() -> u32 {
    return line_length() << line_count_log();
}

// A slot's place in its line, and that line.
fn place_of(slot: u32) -> vec2<u32> {
    let line = select(slot >> length_log(), (slot >> length_log()) / 3u, has_thirds());
    return vec2(slot - line * line_length(), line);
}

// The same for a transposed order, in which neighbouring threads take neighbouring lines.
fn place_across(index: u32) -> vec2<u32> {
    return vec2(index >> line_count_log(), index & ((1u << line_count_log()) - 1u));
}

// The product of two complex numbers.
fn times(a: vec2<f32>, b: vec2<f32>) -> vec2<f32> {
    return a.x * b + a.y * vec2(-b.y, b.x);
}

fn conjugate(a: vec2<f32>) -> vec2<f32> {
    return vec2(a.x, -a.y);
}

fn times_minus_i(a: vec2<f32>) -> vec2<f32> {
    return vec2(a.y, -a.x);
}

// exp(-2πi × part / whole), where `whole` is a power of two. The host makes the table, since WGSL's sine is promised
// only 11 good bits.
fn root(part: u32, whole: u32) -> vec2<f32> {
    return roots[whole + part];
}

fn dft4(a: vec2<f32>, b: vec2<f32>, c: vec2<f32>, d: vec2<f32>) -> mat4x2<f32> {
    let odd = times_minus_i(b - d);
    return mat4x2((a + c) + (b + d), (a - c) + odd, (a + c) - (b + d), (a - c) - odd);
}

fn twiddled(x: mat4x2<f32>, w1: vec2<f32>, w2: vec2<f32>) -> mat4x2<f32> {
    return mat4x2(x[0], times(x[1], w1), times(x[2], w2), times(x[3], times(w1, w2)));
}

fn all_times(x: mat4x2<f32>, w: vec2<f32>) -> mat4x2<f32> {
    return mat4x2(times(x[0], w), times(x[1], w), times(x[2], w), times(x[3], w));
}

fn load4(first: u32, one: u32, two: u32) -> mat4x2<f32> {
    return mat4x2(slots[first], slots[first ^ one], slots[first ^ two], slots[first ^ one ^ two]);
}

fn store4(first: u32, one: u32, two: u32, x: mat4x2<f32>) {
    slots[first] = x[0];
    slots[first ^ one] = x[1];
    slots[first ^ two] = x[2];
    slots[first ^ one ^ two] = x[3];
}

fn radix8(stride: u32, back: bool) {
    const HALF_ROOT = 0.70710678;
    workgroupBarrier();
    if 8u * thread >= slots_used() {
        return;
    }
    let part = thread & (stride - 1u);
    let first = swizzled(8u * (thread - part) + part);
    let steps = vec3(swizzled(stride), swizzled(2u * stride), swizzled(4u * stride));
    let w = mat3x2(root(part, 8u * stride), root(part, 4u * stride), root(part, 2u * stride));
    var low = load4(first, steps.x, steps.y);
    var high = load4(first ^ steps.z, steps.x, steps.y);
    if back && stride > 1u {
        low = twiddled(low, w[0], w[1]);
        high = twiddled(all_times(high, w[2]), w[0], w[1]);
    }
    let even = dft4(low[0], low[2], high[0], high[2]);
    var odd = dft4(low[1], low[3], high[1], high[3]);
    odd[1] = (times_minus_i(odd[1]) + odd[1]) * HALF_ROOT;
    odd[2] = times_minus_i(odd[2]);
    odd[3] = (times_minus_i(odd[3]) - odd[3]) * HALF_ROOT;
    low = even + odd;
    high = even - odd;
    if !back && stride > 1u {
        low = twiddled(low, w[0], w[1]);
        high = twiddled(all_times(high, w[2]), w[0], w[1]);
    }
    store4(first, steps.x, steps.y, low);
    store4(first ^ steps.z, steps.x, steps.y, high);
}

// The one stage of radix 2 or 4 that is left when a length is no power of 8.
fn radix2_or_4(back: bool) {
    let log = length_log() % 3u;
    let stride = 1u << (length_log() - log);
    let steps = vec2(swizzled(stride), swizzled(2u * stride));
    workgroupBarrier();
    for (var index = thread; index < (slots_used() >> log); index += WORKGROUP) {
        let part = index & (stride - 1u);
        let first = swizzled(((index - part) << log) + part);
        let half = root(part, 2u * stride);
        if log == 1u {
            let a = slots[first];
            let b = select(slots[first ^ steps.x], times(slots[first ^ steps.x], half), back);
            slots[first] = a + b;
            slots[first ^ steps.x] = select(times(a - b, half), a - b, back);
        } else {
            let quarter = root(part, 4u * stride);
            var x = load4(first, steps.x, steps.y);
            if back {
                x = twiddled(x, quarter, half);
            }
            x = dft4(x[0], x[1], x[2], x[3]);
            if !back {
                x = twiddled(x, quarter, half);
            }
            store4(first, steps.x, steps.y, x);
        }
    }
}

fn radix3(back: bool) {
    const SINE = 0.8660254;
    let stride = 1u << length_log();
    workgroupBarrier();
    for (var index = thread; index < 2u * WORKGROUP; index += WORKGROUP) {
        let part = index & (stride - 1u);
        let first = 3u * (index - part) + part;
        let places = vec3(swizzled(first), swizzled(first + stride), swizzled(first + 2u * stride));
        let w1 = roots[THIRDS + stride + part];
        let w2 = times(w1, w1);
        let a = slots[places.x];
        let b = select(slots[places.y], times(slots[places.y], w1), back);
        let c = select(slots[places.z], times(slots[places.z], w2), back);
        let middle = a - 0.5 * (b + c);
        let side = SINE * times_minus_i(b - c);
        slots[places.x] = a + (b + c);
        slots[places.y] = select(times(middle + side, w1), middle + side, back);
        slots[places.z] = select(times(middle - side, w2), middle - side, back);
    }
}

// Transforms every line. It starts and ends with a workgroup barrier.
fn transform() {
    if has_thirds() {
        radix3(false);
    }
    if length_log() % 3u > 0u {
        radix2_or_4(false);
    }
    for (var stage = length_log() / 3u; stage > 0u; stage--) {
        radix8(1u << (3u * stage - 3u), false);
    }
    workgroupBarrier();
}

// The same transform, from digit-reversed to natural order. Between two conjugations it is the inverse, without its
// scale.
fn transform_back() {
    for (var stage = 0u; stage < length_log() / 3u; stage++) {
        radix8(1u << (3u * stage), true);
    }
    if length_log() % 3u > 0u {
        radix2_or_4(true);
    }
    if has_thirds() {
        radix3(true);
    }
    workgroupBarrier();
}
