// What the encoder's kernels tell each other, in the bindings `tiles` and `extensions`.

import upsweep_gpu::util::dispatch::params;

// `tiles` has a section for each of these, with a word for each tile. The first section has its adaptation.
//
// Its evidence of being part of a screen, above a bit that says whether it is worth trying as a screen tile.
const LOOKS = 1u;
// The rest are an inter stream's. This is the mode with the vector that the search found.
const FOUND = 2u;
// The mode that it is to have unless it becomes a screen tile, and its state then.
const PLANNED_MODE = 3u;
const PLANNED_STATE = 4u;
// Its state once it has been coded.
const STATE = 5u;
// A bit for each earlier frame in which a reported loss had reached it.
const REACHED = 6u;
// The last section has only the two words of the global motion.
const GLOBAL_MOTION = 7u;

// A state is the step that the tile's picture was coded at, if it has not changed since, and 0 if it has no residual.
// Above that is whether the tile has let the second wave of refresh pass, and in a plan, whether its picture is as it
// was, even if it is intra.
const UNSETTLED = 0x10000u;
const DEFERRED = 0x20000u;
const STILL = 0x40000u;

fn in_tiles(section: u32, tile: u32) -> u32 {
    return section * params.band.tiles + tile;
}

// Whether a tile's residual is only the error of an earlier coding, which this step would hardly lessen.
fn is_settled(settled: u32, step: u32, is_exact: bool) -> bool {
    return settled == 0u || (settled < UNSETTLED && !is_exact && step >= settled - settled / 8u);
}

// Each packet has an area of `extensions`. It starts with the words that its extension has, with MAY_SKIP if that says
// no more than skipping the packet would. Then come a bit for each tile whose levels are dropped, a bit for each that
// is not intra, and the extension itself. All three are 0 if there is none.
const MAY_SKIP = 0x80000000u;
const DROPPED_TILES = 1u;
const UNCHAINED_TILES = 2u;
const EXTENSION = 3u;
