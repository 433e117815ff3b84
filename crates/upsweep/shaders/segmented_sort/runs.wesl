// What the two kernels of the segmented sort share. It is a merge sort.
//
// Each segment is cut into runs of RUN keys from its start. The runs are sorted, and then merged in rounds. Each round
// moves a segment between the caller's buffers and the spare ones, so a segment's sorted runs start in whichever of the
// two makes it end in the caller's. Short segments then need no round at all. The spare keys are never packed.

import upsweep_gpu::block::thread::TILE;
import upsweep_gpu::util::dispatch::params;
import package::elements::keys::Key;
import package::elements::payload::{WITH_VALUES, Payload};
import package::elements::stored_keys::store_sorted_key;
import package::segments::search::{element_count, offset_of, segment_of};
import kernel::{sorted_values, spare_keys, spare_values};

const RUN = 64u;
// The keys in a tile. A workgroup holds RUN more, so that the last run which starts in its tile still fits.
const TILE_KEYS = TILE - RUN;
// Each round merges 2 to this power of pieces into one.
const WAY_BITS: u32 = constants::WAY_BITS;

fn rounds_for(len: u32) -> u32 {
    let doublings = 32u - countLeadingZeros((max(len, 1u) - 1u) / RUN);
    return (doublings + WAY_BITS - 1u) / WAY_BITS;
}

// Where an element's segment starts and ends. An element that is in no segment counts as one by itself.
fn segment_bounds(index: u32, tile: u32) -> vec2<u32> {
    let segment = segment_of(index, tile);
    let bounds = vec2(offset_of(segment), min(offset_of(segment + 1u), element_count()));
    return select(vec2(index, index + 1u), bounds, bounds.x <= index && index < bounds.y);
}

fn store_pair(into_spare: bool, place: u32, key: Key, value: Payload) {
    if into_spare {
        spare_keys[place] = key;
        if WITH_VALUES {
            spare_values[place] = value;
        }
    } else {
        store_sorted_key(place, key);
        if WITH_VALUES {
            sorted_values[params.sorted_values_offset + place] = value;
        }
    }
}
