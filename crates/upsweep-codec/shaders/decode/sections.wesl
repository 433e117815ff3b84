// What the decoder's kernels tell each other, in the bindings `steps` and `modes`.

import upsweep_gpu::util::dispatch::params;

// `steps` has a section for each of these, with a word for each packet. The first section has its step, or LOST.
//
// Where the packet starts in the coded frame, once its extension is passed over, and its halves from there to its CRC.
// It has none if it has no tokens.
const TOKENS_START = 1u;
const TOKENS_HALVES = 2u;
// A bit for each tile that is not intra, and so has no part in the chain of means.
const UNCHAINED = 3u;
// The step of its screen tiles, or 0 if it has none; and their usual background, two components to a word.
const SCREEN_STEP = 4u;
const BACKGROUND = 5u;
// In an inter stream, which entry of the index it has.
const ENTRY = 7u;
const PACKET_SECTIONS = 8u;

// These stand in for an entry: of a packet that is skipped, and of any packet of a frame whose index is damaged.
const SKIPPED = 0xffffffffu;
const UNKNOWN = 0xfffffffeu;

fn of_packet(section: u32, packet: u32) -> u32 {
    return section * params.band.packets + packet;
}

// `modes` starts with what holds for an inter stream's whole frame: how many frames there have been, the number of the
// next, whether this one followed the last, the entries of its index, and its global motion.
const FRAME_COUNT = 0u;
const NEXT_NUMBER = 1u;
const FOLLOWS = 2u;
const ENTRIES = 3u;
const GLOBAL = 4u;
const FRAME_WORDS = 6u;

// Then it has sections with a word for each tile. A screen tile's bytes start at this byte of the coded frame, and are
// so many.
const SCREEN_START = 0u;
const SCREEN_LEN = 1u;
// The ages, of even and of odd frames. They are inverted, so that all is in doubt in a new buffer.
const AGES = 2u;
// The modes. An inter stream keeps those of so many frames in a ring, for an encoder to follow a loss through.
const MODES = 4u;
const REMEMBERED_FRAMES = 16u;

const IN_DOUBT = 0xffffffffu;

fn of_tile(section: u32, tile: u32) -> u32 {
    return FRAME_WORDS + section * params.band.tiles + tile;
}

fn mode_at(frame: u32, tile: u32) -> u32 {
    return of_tile(MODES + frame % REMEMBERED_FRAMES, tile);
}

fn age_at(frame: u32, tile: u32) -> u32 {
    return of_tile(AGES + frame % 2u, tile);
}
