//! The decisions that a screen tile is coded as, and their contexts. Both directions run this same code: an encoder
//! gives what it wants coded, and a decoder gives zeros. `screen_model.wesl` is its twin.

use super::range_coder::Coder;
use crate::screen_tables::{
    COLUMN_CONTEXTS, EVEN_CONTEXT, FAINT_CONTEXTS, FAINT_SPAN, GROUP_CONTEXTS, NEGATIVE_CONTEXTS,
    SAME_CONTEXTS, SPLIT_CONTEXTS, ZERO_CONTEXTS,
};

/// The levels or samples of a column, in each plane of a group.
pub(super) type Column<T> = [[T; 8]; 4];

fn code_number(coder: &mut impl Coder, bits: u32, number: u32) -> u32 {
    let bit = |place: u32| u32::from(coder.code(EVEN_CONTEXT, number >> place & 1 == 1)) << place;
    (0..bits).map(bit).sum()
}

fn bits_for(highest: u32) -> u32 {
    u32::BITS - highest.leading_zeros()
}

/// The colours of one plane of a tile: even levels from its background, at 0, to its foreground, at `top`. Both of those
/// are exact, as a palette would have them, and the levels between are the smoothed edges of glyphs.
#[derive(Clone, Copy, Default)]
pub(super) struct Ramp {
    pub background: u32,
    /// From the background to the foreground.
    pub span: i32,
    pub top: i32,
    /// The lowest level, which is negative where a third colour lies on the background's other side.
    pub bottom: i32,
}

impl Ramp {
    /// The top level for a step in sixteenths of a sample's unit.
    pub fn top_of(span: i32, step: u32) -> i32 {
        ((16 * span.unsigned_abs() + step / 2) / step).max((span != 0).into()) as i32
    }

    /// From a level to the next, in 256ths.
    pub fn spacing(&self) -> i32 {
        (256 * self.span.abs() + self.top / 2) / self.top.max(1)
    }

    #[inline(always)]
    pub fn sample(&self, level: i32, spacing: i32, depth: u32) -> u16 {
        let offset = ((level.abs() * spacing + 128) >> 8) * level.signum() * self.span.signum();
        (self.background as i32 + offset).clamp(0, (1 << depth) - 1) as u16
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ColumnMode {
    /// It is all background.
    Flat,
    /// It is the column so far to its left.
    Copy(usize),
    Coded,
}

/// What the decisions of one group of planes depend on.
pub(super) struct Model {
    group: usize,
    pub ramps: [Ramp; 4],
    /// Those of the last column. A copy leaves zeros, since another thread may not have decoded its source yet.
    pub levels: Column<i32>,
    /// Those of the column before that.
    far_west: Column<i32>,
    /// The rows of the band in which the first plane has had more than background.
    inked_rows: u32,
    /// The last column's mode, or 3 at a band's start, and how many before it had the same, up to 2.
    last_mode: usize,
    run: usize,
    pub distance: usize,
}

impl Model {
    /// Codes the ramps of a group, which has as many planes as its packet's `background` is given for.
    pub fn start(
        coder: &mut impl Coder,
        group: usize,
        background: &[u32],
        [depth, step]: [u32; 2],
        mut ramps: [Ramp; 4],
    ) -> Self {
        let context = GROUP_CONTEXTS + 4 * group;
        let differs = ramps.iter().zip(background).any(|(ramp, &usual)| ramp.background != usual);
        let has_own = coder.code(context, differs);
        for (plane, (ramp, &usual)) in ramps.iter_mut().zip(background).enumerate() {
            let background =
                if has_own { code_number(coder, depth, ramp.background) } else { usual };
            let (mut span, mut bottom) = (0, 0);
            if coder.code(context + 1 + plane.min(1), ramp.span != 0) {
                let foreground = background.wrapping_add_signed(ramp.span);
                span = code_number(coder, depth, foreground) as i32 - background as i32;
            }
            let top = Ramp::top_of(span, step);
            if top > 0 && coder.code(context + 3, ramp.bottom < 0) {
                let below = code_number(coder, bits_for(top as u32), -ramp.bottom as u32);
                bottom = -top.min(below as i32);
            }
            *ramp = Ramp { background, span, top, bottom };
        }
        Self {
            group,
            ramps,
            levels: [[0; 8]; 4],
            far_west: [[0; 8]; 4],
            inked_rows: 0,
            last_mode: 3,
            run: 0,
            distance: 0,
        }
    }

    pub fn start_band(&mut self) {
        (self.levels, self.far_west, self.inked_rows) = ([[0; 8]; 4], [[0; 8]; 4], 0);
        (self.last_mode, self.run, self.distance) = (3, 0, 0);
    }

    pub fn follows_copy(&self) -> bool {
        self.last_mode == 1
    }

    /// Codes column `x` of the packet, and leaves its levels in [`Model::levels`].
    #[inline(always)]
    pub fn code_column(
        &mut self,
        coder: &mut impl Coder,
        x: usize,
        wanted: ColumnMode,
        levels: &Column<i32>,
    ) -> ColumnMode {
        if self.ramps.iter().all(|ramp| ramp.top == 0) {
            return ColumnMode::Flat;
        }
        let mode = self.code_mode(coder, x, wanted);
        let number = match mode {
            ColumnMode::Flat => 0,
            ColumnMode::Copy(_) => 1,
            ColumnMode::Coded => 2,
        };
        self.run = if number == self.last_mode { 2.min(self.run + 1) } else { 0 };
        self.last_mode = number;
        if mode != ColumnMode::Coded {
            self.far_west = std::mem::take(&mut self.levels);
            return mode;
        }
        let mut guide = None;
        for (plane, levels) in levels.iter().enumerate() {
            let west = self.levels[plane];
            match self.ramps[plane].span.abs() {
                0 => continue,
                ..=FAINT_SPAN => self.code_faint_levels(coder, plane, guide, levels),
                _ => self.code_levels(coder, plane, guide, levels),
            }
            (self.far_west[plane], guide) = (west, Some(plane));
        }
        mode
    }

    #[inline(always)]
    fn code_mode(&mut self, coder: &mut impl Coder, x: usize, wanted: ColumnMode) -> ColumnMode {
        let context = COLUMN_CONTEXTS + 3 * ((self.group * 4 + self.last_mode) * 3 + self.run);
        let distance = if let ColumnMode::Copy(distance) = wanted { distance } else { 0 };
        if self.distance > 0 && coder.code(context, distance == self.distance) {
            return ColumnMode::Copy(self.distance);
        }
        if coder.code(context + 1, wanted == ColumnMode::Flat) {
            return ColumnMode::Flat;
        }
        if x == 0 || !coder.code(context + 2, distance > 0) {
            return ColumnMode::Coded;
        }
        let coded = code_number(coder, bits_for(x as u32), distance as u32);
        self.distance = (coded as usize).clamp(1, x);
        ColumnMode::Copy(self.distance)
    }

    /// So faint a plane is mostly a dithered gradient, whose samples are like those two places away, and unlike the next.
    #[inline(always)]
    fn code_faint_levels(
        &mut self,
        coder: &mut impl Coder,
        plane: usize,
        guide: Option<usize>,
        wanted: &[i32; 8],
    ) {
        let Ramp { span, top, bottom, .. } = self.ramps[plane];
        let (mut north, mut far_north, mut north_west) = (0, 0, 0);
        for (y, &wanted) in wanted.iter().enumerate() {
            let (west, far) =
                (self.levels[plane][y], |y: usize| *self.far_west[plane].get(y).unwrap_or(&0));
            let (far_west, far_corners) = (far(y), far(y.wrapping_sub(2)) + far(y + 2));
            let south_west = self.levels[plane].get(y + 1).copied().unwrap_or(0);
            let given = guide.map_or(0, |guide| {
                self.levels[guide][y] * (span * self.ramps[guide].span).signum()
            });
            let near =
                [far_north + far_west, far_corners, north_west + south_west, north + west, given];
            let context = near
                .into_iter()
                .fold(0, |number, level| 3 * number + (level.signum() + 1) as usize);
            let mut level = 0;
            if coder.code(FAINT_CONTEXTS + context, wanted != 0) {
                let votes = near.into_iter().map(i32::signum).sum::<i32>();
                let is_negative = bottom < 0
                    && coder.code(FAINT_CONTEXTS + 243 + (votes + 5) as usize, wanted < 0);
                let (sign, most) = if is_negative { (-1, -bottom) } else { (1, top) };
                let is_high = |level: i32| {
                    [far_north, far_west, north, west]
                        .iter()
                        .filter(|near| near.abs() > level)
                        .count()
                };
                level = 1;
                while level < most
                    && coder.code(FAINT_CONTEXTS + 254 + is_high(level), wanted.abs() > level)
                {
                    level += 1;
                }
                level *= sign;
            }
            self.levels[plane][y] = level;
            (far_north, north, north_west) = (north, level, west);
        }
    }

    /// The first plane that is not flat is predicted from its neighbours, and each later one from the `guide` before it.
    #[inline(always)]
    fn code_levels(
        &mut self,
        coder: &mut impl Coder,
        plane: usize,
        guide: Option<usize>,
        wanted: &[i32; 8],
    ) {
        let Ramp { top, bottom, .. } = self.ramps[plane];
        let size = usize::from(top > 3) + usize::from(top > 12) + usize::from(top > 60);
        let shade = |level: i32| usize::from(level != 0) + usize::from(2 * level > top);
        let guide_top = self.ramps[guide.unwrap_or(plane)].top;
        let ratio = (4096 * top + guide_top / 2) / guide_top;
        let (mut north, mut far_north, mut north_west, mut guessed_right) = (0, 0, 0, false);
        for (y, &wanted) in wanted.iter().enumerate() {
            let west = self.levels[plane][y];
            let (guess, likeliest, zero_context, same_context);
            if let Some(guide) = guide {
                let given = self.levels[guide][y];
                guess = ((given * ratio + 2048) >> 12).clamp(bottom, top);
                let sureness = digits([given != 0, guess != 0, guess.abs() > 2], 1);
                likeliest = guess;
                zero_context = 180 + (sureness * 3 + shade(west)) * 3 + shade(north);
                same_context = 128 + 4 * size + digits([self.group > 0, guessed_right], 2);
            } else {
                let south_west = self.levels[plane].get(y + 1).copied().unwrap_or(0);
                let above = if y == 0 { 9 } else { 3 * shade(north) + shade(north_west) };
                let shades = (above * 3 + shade(west)) * 3 + shade(south_west);
                (guess, likeliest) = ((north + west - north_west).clamp(bottom, top), north);
                zero_context = 2 * shades + (self.inked_rows >> y & 1) as usize;
                let alike = [
                    west == north_west,
                    west == 0,
                    north == far_north,
                    north == top,
                    north == west,
                ];
                same_context = 32 * size + digits(alike, 2);
            }
            let level = if !coder.code(ZERO_CONTEXTS + zero_context, wanted != 0) {
                0
            } else if likeliest != 0
                && top - bottom > 1
                && coder.code(SAME_CONTEXTS + same_context, wanted == likeliest)
            {
                likeliest
            } else {
                let near = [guess, north, west];
                code_by_halving(coder, [bottom, top], near, guide.is_some(), wanted)
            };
            self.levels[plane][y] = level;
            self.inked_rows |= u32::from(level != 0 && guide.is_none()) << y;
            (far_north, north, north_west, guessed_right) = (north, level, west, level == guess);
        }
    }
}

/// The number that has these digits in `base`. In base 1 that is how many are set.
#[inline(always)]
fn digits<const N: usize>(flags: [bool; N], base: usize) -> usize {
    flags.into_iter().fold(0, |number, flag| number * base + usize::from(flag))
}

/// Codes a level that is not 0 by halving its range. A context says where its neighbours lie against each half, so the
/// same few serve every step and depth.
#[inline(always)]
fn code_by_halving(
    coder: &mut impl Coder,
    [bottom, top]: [i32; 2],
    [guess, north, west]: [i32; 3],
    is_guided: bool,
    wanted: i32,
) -> i32 {
    let context = NEGATIVE_CONTEXTS + digits([guess < 0, north < 0, west < 0], 2);
    let is_negative = bottom < 0 && coder.code(context, wanted < 0);
    let ((mut low, mut high), mut halvings) =
        (if is_negative { (bottom, -1) } else { (1, top) }, 0);
    while low < high {
        let middle = (low + high) >> 1;
        let side = |level: i32| digits([level >= low, level > middle, level > high], 1);
        let last = match (is_guided, (guess - middle).abs()) {
            (true, distance) => 4 + digits([distance > 1, distance > 8], 1),
            (false, _) => side(west),
        };
        let context = SPLIT_CONTEXTS + ((last * 4 + halvings) * 4 + side(guess)) * 4 + side(north);
        (low, high) =
            if coder.code(context, wanted > middle) { (middle + 1, high) } else { (low, middle) };
        halvings = 3.min(halvings + 1);
    }
    low
}
