// Where a coded packet waits until it is packed. Its size is not known until it has been coded, so each packet has an
// area of `params.staging_words` for its worst case.
//
// An area starts with four lengths, in halves: of the head, of the raw bits that the states carry, of the other raw
// bits, and of the rANS words. Then it has a word for each half of the head, a word for each rANS word, and a
// spare one for each lane. There is an area for every warp, even one past the last packet.

const STAGED_LENGTHS = 4u;
// The most halves in a packet's head.
const HEAD_HALVES = 75u;
