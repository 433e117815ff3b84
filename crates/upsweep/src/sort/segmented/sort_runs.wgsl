// One workgroup sorts the runs that start in one tile. Each key counts those of its run that go before it.

const SLOTS = ITEMS * WORKGROUP;

var<workgroup> ranks: array<Key, SLOTS>;
var<workgroup> most_rounds: atomic<u32>;

fn goes_before(other: u32, slot: u32, own: Key) -> u32 {
    return u32(select(is_below(ranks[other], own), !is_below(own, ranks[other]), other < slot));
}

fn keys_before(slot: u32, start: u32, end: u32) -> u32 {
    let own = ranks[slot];
    var before = 0u;
    var at = start;
    for (; at + 4u <= end; at += 4u) {
        before += goes_before(at, slot, own) + goes_before(at + 1u, slot, own) + goes_before(at + 2u, slot, own) + goes_before(at + 3u, slot, own);
    }
    for (; at < end; at++) {
        before += goes_before(at, slot, own);
    }
    return before;
}

fn main(tile: u32) {
    let first = tile * STARTS;
    let len = element_count();
    if thread == 0u {
        atomicStore(&most_rounds, 0u);
    }
    var held_keys: array<Key, ITEMS>;
    var held_values: array<Payload, ITEMS>;
    // Keys of runs that start in another tile may be changing. They are not used.
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let index = min(first + item * WORKGROUP + thread, max(len, 1u) - 1u);
        held_keys[item] = own_keys[params.own_keys_at + index];
        ranks[item * WORKGROUP + thread] = rank_of(held_keys[item]);
        if WITH_VALUES {
            held_values[item] = values[params.values_at + index];
        }
    }
    storageBarrier();
    workgroupBarrier();

    var rounds = 0u;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let slot = item * WORKGROUP + thread;
        if first + slot < len {
            let bounds = bounds_of(first + slot, tile + slot / STARTS);
            let start = first + slot - (first + slot - bounds.x) % RUN;
            let own_rounds = rounds_for(bounds.y - bounds.x);
            rounds = max(rounds, select(0u, own_rounds, slot < STARTS));
            if start - first < STARTS {
                let place = start + keys_before(slot, start - first, min(start + RUN, bounds.y) - first);
                put(own_rounds % 2u == 1u, place, held_keys[item], held_values[item]);
            }
        }
    }
    if rounds > 0u {
        atomicMax(&most_rounds, rounds);
    }
    workgroupBarrier();
    if thread == 0u {
        tile_rounds[tile] = atomicLoad(&most_rounds);
    }
    // Marks the rounds that have work. All who write a mark write the same.
    if thread < atomicLoad(&most_rounds) {
        firsts[MARKS + thread] = 1u;
    }
}
