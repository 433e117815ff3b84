// The decisions that a screen tile is coded as, and their contexts. One thread codes a tile. `cpu/screen/model.rs` is
// its twin, and explains the model.
//
// Both directions run this same code. The kernel supplies `code_bit(context, bit)`, which codes that bit or else reads
// one, and returns it. An encoder's `wanted_levels(plane)` gives those of the column at hand.
//
// The kernel's `Params` has `column_len`, which is always 8. Compilers would unroll a loop up to a constant, and its
// body is far too long for that.
//
// No array here is indexed by a variable. One that was would leave the registers, and every thread would then start by
// clearing it in memory, even in a packet that has no screen tiles.

import upsweep_gpu::util::dispatch::params;
import package::coding::tokens::Row;
import package::screen::groups::planes_in;
import kernel::{code_bit, wanted_levels};

// Where each kind of decision's contexts start.
const GROUP_CONTEXTS = 0u;
const COLUMN_CONTEXTS = 8u;
const ZERO_CONTEXTS = 80u;
const SAME_CONTEXTS = 296u;
const NEGATIVE_CONTEXTS = 440u;
const SPLIT_CONTEXTS = 448u;
const FAINT_CONTEXTS = 896u;
const EVEN_CONTEXT = 1155u;
// A plane whose foreground is so near its background is mostly a dithered gradient.
const FAINT_SPAN = 3u;

// A column's mode, and what stands for the last one at a band's start.
const FLAT = 0u;
const COPY = 1u;
const CODED = 2u;
const NO_MODE = 3u;
// Stands for the guide of the first plane that is not flat.
const NO_GUIDE = 4u;

// Even levels from a plane's background, at 0, to its foreground, at `top`.
struct Ramp {
    background: i32,
    // From the background to the foreground.
    span: i32,
    top: i32,
    // The lowest level, which is 0 or less.
    bottom: i32,
    // From a level to the next, in 256ths.
    spacing: i32,
}

var<private> own_group: u32;
var<private> ramps: array<Ramp, 4u>;
var<private> is_blank: bool;
// For each plane, the levels of the last column from the top.
var<private> levels: array<Row, 4u>;
// For each faint plane, those of the last column and of the one before, a nibble each.
var<private> faint_west: vec4<u32>;
var<private> faint_far_west: vec4<u32>;
// The rows of the band in which the first plane has had more than background.
var<private> inked_rows: u32;
var<private> last_mode: u32;
var<private> run: u32;
// How far to the left the last copy was from.
var<private> copy_distance: u32;

fn ramp_of(plane: u32) -> Ramp {
    var ramp = ramps[0];
    for (var at = 1u; at < 4u; at++) { // unroll
        if at == plane {
            ramp = ramps[at];
        }
    }
    return ramp;
}

fn set_ramp(plane: u32, ramp: Ramp) {
    for (var at = 0u; at < 4u; at++) { // unroll
        if at == plane {
            ramps[at] = ramp;
        }
    }
}

fn levels_of(plane: u32) -> Row {
    var column = levels[0];
    for (var at = 1u; at < 4u; at++) { // unroll
        if at == plane {
            column = levels[at];
        }
    }
    return column;
}

fn set_levels(plane: u32, column: Row) {
    for (var at = 0u; at < 4u; at++) { // unroll
        if at == plane {
            levels[at] = column;
        }
    }
}

// Moves a column up by a row, so that the row at hand is always its first.
fn moved_up(column: Row, last: i32) -> Row {
    return Row(vec4(column.left.yzw, column.right.x), vec4(column.right.yzw, last));
}

fn code_number(bits: u32, number: u32) -> u32 {
    var coded = 0u;
    for (var place = 0u; place < bits; place++) {
        coded |= u32(code_bit(EVEN_CONTEXT, ((number >> place) & 1u) != 0u)) << place;
    }
    return coded;
}

fn top_of(span: i32, step: u32) -> i32 {
    return i32(max((16u * u32(abs(span)) + step / 2u) / step, u32(span != 0)));
}

fn samples_of(ramp: Ramp, four: vec4<i32>) -> vec4<i32> {
    let offsets = ((abs(four) * ramp.spacing + 128) >> vec4(8u)) * sign(four) * sign(ramp.span);
    return clamp(ramp.background + offsets, vec4(0), vec4((1 << params.band.depth) - 1));
}

// Codes the `ramps` of a group. `usual` is its packet's background, and `step` is in sixteenths of a sample's unit.
fn start_group(group: u32, usual: vec4<i32>, step: u32) {
    own_group = group;
    let context = GROUP_CONTEXTS + 4u * group;
    var differs = false;
    for (var at = 0u; at < planes_in(group); at++) {
        differs = differs || ramp_of(at).background != usual[at];
    }
    let has_own = code_bit(context, differs);
    is_blank = true;
    for (var at = 0u; at < planes_in(group); at++) {
        let wanted = ramp_of(at);
        var ramp = Ramp(usual[at], 0, 0, 0, 0);
        if has_own {
            ramp.background = i32(code_number(params.band.depth, u32(wanted.background)));
        }
        if code_bit(context + 1u + min(at, 1u), wanted.span != 0) {
            ramp.span = i32(code_number(params.band.depth, u32(ramp.background + wanted.span))) - ramp.background;
        }
        ramp.top = top_of(ramp.span, step);
        if ramp.top > 0 {
            is_blank = false;
            ramp.spacing = i32(u32(256 * abs(ramp.span) + (ramp.top >> 1u)) / u32(ramp.top));
            if code_bit(context + 3u, wanted.bottom < 0) {
                let below = code_number(firstLeadingBit(u32(ramp.top)) + 1u, u32(-wanted.bottom));
                ramp.bottom = -min(ramp.top, i32(below));
            }
        }
        set_ramp(at, ramp);
    }
}

// Moves on by a column of zeros.
fn shift_in_zeros() {
    levels = array(Row(), Row(), Row(), Row());
    faint_far_west = faint_west;
    faint_west = vec4(0u);
}

fn start_band() {
    shift_in_zeros();
    faint_far_west = vec4(0u);
    inked_rows = 0u;
    last_mode = NO_MODE;
    run = 0u;
    copy_distance = 0u;
}

fn code_mode(x: u32, wanted: u32, distance: u32) -> u32 {
    let context = COLUMN_CONTEXTS + 3u * ((own_group * 4u + last_mode) * 3u + run);
    var mode = NO_MODE;
    if copy_distance > 0u {
        mode = select(NO_MODE, COPY, code_bit(context, wanted == COPY && distance == copy_distance));
    }
    if mode == NO_MODE {
        mode = select(CODED, FLAT, code_bit(context + 1u, wanted == FLAT));
    }
    if mode == CODED && x > 0u {
        if code_bit(context + 2u, wanted == COPY) {
            copy_distance = clamp(code_number(firstLeadingBit(x) + 1u, distance), 1u, x);
            mode = COPY;
        }
    }
    return mode;
}

fn count_of(flags: vec3<bool>) -> u32 {
    return dot(vec3<u32>(flags), vec3(1u));
}

// Codes a level that is not 0 by halving its range. `near` has its guess, its north and its west.
fn code_by_halving(ramp: Ramp, near: vec3<i32>, is_guided: bool, wanted: i32) -> i32 {
    var bounds = vec2(1, ramp.top);
    if ramp.bottom < 0 {
        if code_bit(NEGATIVE_CONTEXTS + dot(vec3<u32>(near < vec3(0)), vec3(4u, 2u, 1u)), wanted < 0) {
            bounds = vec2(ramp.bottom, -1);
        }
    }
    var halvings = 0u;
    // Two in a turn keep the deepest tiles within the turns that Debian 12's lavapipe allows a thread.
    while bounds.x < bounds.y {
        for (var half = 0u; half < 2u; half++) { // unroll
            if bounds.x < bounds.y {
                let middle = (bounds.x + bounds.y) >> 1u;
                let sides = vec3<u32>(near >= vec3(bounds.x)) + vec3<u32>(near > vec3(middle))
                    + vec3<u32>(near > vec3(bounds.y));
                let miss = abs(near.x - middle);
                let last = select(sides.z, 4u + u32(miss > 1) + u32(miss > 8), is_guided);
                let context = SPLIT_CONTEXTS + ((last * 4u + halvings) * 4u + sides.x) * 4u + sides.y;
                bounds = select(vec2(bounds.x, middle), vec2(middle + 1, bounds.y), code_bit(context, wanted > middle));
                halvings = min(halvings + 1u, 3u);
            }
        }
    }
    return bounds.x;
}

// The first plane that is not flat is predicted from its neighbours, and each later one from the `guide` before it.
fn code_levels(plane: u32, guide: u32) {
    let ramp = ramp_of(plane);
    let size = count_of(vec3(ramp.top) > vec3(3, 12, 60));
    let guide_top = max(ramp_of(guide).top, 1);
    let ratio = i32(u32(4096 * ramp.top + (guide_top >> 1u)) / u32(guide_top));
    // The last column leaves `column` at the top as this one enters it at the bottom.
    var column = levels_of(plane);
    var given = levels_of(guide);
    var wanted = wanted_levels(plane);
    var north = 0;
    var far_north = 0;
    var north_west = 0;
    var guessed_right = false;
    for (var y = 0u; y < params.column_len; y++) {
        let west = column.left.x;
        let near = vec4(north, north_west, west, select(0, column.left.y, y < 7u));
        let shades = vec4<u32>(near != vec4(0)) + vec4<u32>(2 * near > vec4(ramp.top));
        var guess = clamp(north + west - north_west, ramp.bottom, ramp.top);
        var likeliest = north;
        let above = select(3u * shades.x + shades.y, 9u, y == 0u);
        var zero_context = 2u * ((above * 3u + shades.z) * 3u + shades.w) + ((inked_rows >> y) & 1u);
        let alike = vec4<u32>(vec4(west, west, north, north) == vec4(north_west, 0, far_north, ramp.top));
        var same_context = 32u * size + dot(alike, vec4(16u, 8u, 4u, 2u)) + u32(north == west);
        if guide != NO_GUIDE {
            guess = clamp((given.left.x * ratio + 2048) >> 12u, ramp.bottom, ramp.top);
            likeliest = guess;
            let sureness = count_of(vec3(given.left.x != 0, guess != 0, abs(guess) > 2));
            zero_context = 180u + (sureness * 3u + shades.z) * 3u + shades.x;
            same_context = 128u + 4u * size + 2u * own_group + u32(guessed_right);
            given = moved_up(given, 0);
        }
        var level = 0;
        if code_bit(ZERO_CONTEXTS + zero_context, wanted.left.x != 0) {
            if likeliest != 0 && ramp.top - ramp.bottom > 1 {
                level = select(0, likeliest, code_bit(SAME_CONTEXTS + same_context, wanted.left.x == likeliest));
            }
            if level == 0 {
                level = code_by_halving(ramp, vec3(guess, north, west), guide != NO_GUIDE, wanted.left.x);
            }
        }
        column = moved_up(column, level);
        wanted = moved_up(wanted, 0);
        inked_rows |= u32(level != 0 && guide == NO_GUIDE) << y;
        guessed_right = level == guess;
        far_north = north;
        north = level;
        north_west = west;
    }
    set_levels(plane, column);
}

// Four levels of a faint column. Those outside it are 0.
fn faint_levels(nibbles: vec4<u32>, rows: vec4<u32>) -> vec4<i32> {
    return select(vec4(0), vec4<i32>(nibbles << (28u - rows % 8u * 4u)) >> vec4(28u), rows < vec4(8u));
}

// A dither's samples are like those two places away, and unlike the next.
fn code_faint_levels(plane: u32, guide: u32) {
    let ramp = ramp_of(plane);
    let polarity = select(sign(ramp.span * ramp_of(guide).span), 0, guide == NO_GUIDE);
    let wests = vec2(faint_west[plane], faint_far_west[plane]);
    var own = 0u;
    var column = Row();
    var given = levels_of(guide);
    var wanted = wanted_levels(plane);
    for (var y = 0u; y < params.column_len; y++) {
        // These are two places up, two to the left, one up and one to the left; and the far and the near corners.
        let sides = faint_levels(vec4(own, wests.y, own, wests.x), y - vec4(2u, 0u, 1u, 0u));
        let corners = faint_levels(wests.yyxx, y + vec4(0u, 4u, 1u, 3u) - 2u);
        let signs = sign(vec4(sides.x + sides.y, corners.xz + corners.yw, sides.z + sides.w));
        let hint = sign(given.left.x) * polarity;
        var level = 0;
        if code_bit(FAINT_CONTEXTS + u32(dot(signs, vec4(81, 27, 9, 3)) + hint + 121), wanted.left.x != 0) {
            var is_negative = false;
            if ramp.bottom < 0 {
                is_negative = code_bit(FAINT_CONTEXTS + u32(248 + dot(signs, vec4(1)) + hint), wanted.left.x < 0);
            }
            level = 1;
            for (var less = 1u; less < FAINT_SPAN; less++) { // unroll
                if level == i32(less) && level < select(ramp.top, -ramp.bottom, is_negative) {
                    let higher = dot(vec4<u32>(abs(sides) > vec4(level)), vec4(1u));
                    level += i32(code_bit(FAINT_CONTEXTS + 254u + higher, abs(wanted.left.x) > level));
                }
            }
            level = select(level, -level, is_negative);
        }
        own |= (u32(level) & 15u) << (4u * y);
        column = moved_up(column, level);
        given = moved_up(given, 0);
        wanted = moved_up(wanted, 0);
    }
    set_levels(plane, column);
    let is_own = vec4(0u, 1u, 2u, 3u) == vec4(plane);
    faint_far_west = select(faint_far_west, faint_west, is_own);
    faint_west = select(faint_west, vec4(own), is_own);
}

// Codes column `x` of the packet, and returns its mode. It leaves its `levels`, which for a copy are zeros.
fn code_column(x: u32, wanted: u32, distance: u32) -> u32 {
    var mode = FLAT;
    if !is_blank {
        mode = code_mode(x, wanted, distance);
        run = select(0u, min(run + 1u, 2u), mode == last_mode);
        last_mode = mode;
    }
    if mode == CODED {
        var guide = NO_GUIDE;
        for (var plane = 0u; plane < planes_in(own_group); plane++) {
            let span = u32(abs(ramp_of(plane).span));
            if span > FAINT_SPAN {
                code_levels(plane, guide);
            } else if span > 0u {
                code_faint_levels(plane, guide);
            }
            guide = select(guide, plane, span > 0u);
        }
    } else {
        shift_in_zeros();
    }
    return mode;
}
