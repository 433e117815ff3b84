// Division by the quantiser's steps, as a multiplication and a shift. `cpu/levels.rs` is its twin.

import upsweep_gpu::block::thread::{WORKGROUP, thread};
import upsweep_gpu::util::dispatch::params;
import package::coding::geometry::{EMPTY, tile_of};
import package::coding::quantiser::{gain_of, low_step, matrix_of, steps_of};
import package::encode::rate_control::Round;
import kernel::adaptations;

// What is added to a magnitude before it is rounded down, in 64ths of a step. `quantiser.rs` gives the reason for each.
const PLAIN_ROUNDING = 23u;
const LOW_ROUNDING = 26u;
const MEAN_ROUNDING = 32u;

// For each matrix, a divisor for each place and then one for the low step. Each has its shift above its factor.
const DIVISORS = 3u * 65u;
// Those of a round's usual step come first, and then those of the tiles before its split.
var<workgroup> divisors: array<u32, 2u * DIVISORS>;
var<private> split: u32;

// Every thread must call it first. It is a workgroup barrier.
fn prepare_divisors(round: Round) {
    split = round.split;
    for (var at = thread; at < select(DIVISORS, 2u * DIVISORS, split > 0u); at += WORKGROUP) {
        let step = select(round.after, round.before, at >= DIVISORS);
        let matrix = at / 65u % 3u;
        let place = at % 65u;
        let usual = steps_of(step, matrix, place % 64u / 4u)[place % 4u];
        let size = select(usual, low_step(usual, matrix), place == 64u);
        let whole = firstLeadingBit(size);
        divisors[at] = select(((1u << (13u + whole)) + size / 2u) / size, 0u, step == EMPTY) | ((9u + whole) << 16u);
    }
    workgroupBarrier();
}

// What a thread needs to know of the tile and the plane that its values are in.
struct Quantiser {
    first_divisor: u32,
    // It takes the tile's gain off, and is in 8,192ths.
    inverse_gain: u32,
}

fn quantiser_at(plane: u32, at: u32) -> Quantiser {
    let tile = min(tile_of(plane, at), params.band.tiles - 1u);
    let gain = gain_of(matrix_of(plane), params.band.is_visual * adaptations[tile]);
    return Quantiser(65u * matrix_of(plane) + select(0u, DIVISORS, tile < split), ((1u << 15u) + gain / 2u) / gain);
}

// The magnitudes in 64ths of the steps of their places, with `more_bits` after the point.
fn measure(quantiser: Quantiser, values: vec4<i32>, places: vec4<u32>, more_bits: u32) -> vec4<i32> {
    let at = quantiser.first_divisor + places;
    let own = vec4(divisors[at.x], divisors[at.y], divisors[at.z], divisors[at.w]);
    let factors = ((own & vec4(0xffffu)) * quantiser.inverse_gain + (1u << 12u)) >> vec4(13u);
    return vec4<i32>((vec4<u32>(abs(values)) * factors) >> ((own >> vec4(16u)) - more_bits));
}

// The same in 64ths of the low step, which does not adapt.
fn measure_low(quantiser: Quantiser, values: vec4<i32>) -> vec4<i32> {
    let divisor = divisors[quantiser.first_divisor + 64u];
    return vec4<i32>((vec4<u32>(abs(values)) * (divisor & 0xffffu)) >> vec4(divisor >> 16u));
}

// The levels of `values`, from their measured magnitudes with the rounding added.
fn levels_of(values: vec4<i32>, magnitudes: vec4<i32>) -> vec4<i32> {
    return select(magnitudes >> vec4(6u), -(magnitudes >> vec4(6u)), values < vec4(0));
}
