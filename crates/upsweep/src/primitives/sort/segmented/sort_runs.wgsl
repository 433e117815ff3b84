// One workgroup sorts the runs that start in one tile. Each key counts those of its run that are below it.
// Equal keys then claim the same place, and only they count again, which halves the work of a comparison.

const SLOTS = ITEMS * WORKGROUP;

var<workgroup> ranks: array<Key, SLOTS>;
var<workgroup> claims: array<atomic<u32>, SLOTS>;
var<workgroup> most_rounds: atomic<u32>;

fn keys_below(own: Key, start: u32, end: u32) -> u32 {
    var below = 0u;
    var at = start;
    for (; at + AT_ONCE <= end; at += AT_ONCE) {
        for (var ahead = 0u; ahead < AT_ONCE; ahead++) { // unroll
            below += u32(is_below(ranks[at + ahead], own));
        }
    }
    for (; at < end; at++) {
        below += u32(is_below(ranks[at], own));
    }
    return below;
}

fn equal_keys_before(slot: u32, start: u32) -> u32 {
    let own = ranks[slot];
    var equal = 0u;
    for (var at = start; at < slot; at++) {
        equal += u32(all(ranks[at] == own));
    }
    return equal;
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
        atomicStore(&claims[item * WORKGROUP + thread], 0u);
        if WITH_VALUES {
            held_values[item] = values[params.values_at + index];
        }
    }
    storageBarrier();
    workgroupBarrier();

    var rounds = 0u;
    // Each key's run and claim, as slots. A run from STARTS on is another workgroup's.
    var starts: array<u32, ITEMS>;
    var claimed: array<u32, ITEMS>;
    var into_spare: array<bool, ITEMS>;
    for (var item = 0u; item < ITEMS; item++) { // unroll
        let slot = item * WORKGROUP + thread;
        starts[item] = STARTS;
        if first + slot < len {
            let bounds = bounds_of(first + slot, tile + slot / STARTS);
            let start = slot - (first + slot - bounds.x) % RUN;
            let own_rounds = rounds_for(bounds.y - bounds.x);
            rounds = max(rounds, select(0u, own_rounds, slot < STARTS));
            starts[item] = start;
            into_spare[item] = own_rounds % 2u == 1u;
            if start < STARTS {
                claimed[item] = start + keys_below(ranks[slot], start, min(start + RUN, bounds.y - first));
                atomicAdd(&claims[claimed[item]], 1u);
            }
        }
    }
    if rounds > 0u {
        atomicMax(&most_rounds, rounds);
    }
    workgroupBarrier();

    for (var item = 0u; item < ITEMS; item++) { // unroll
        if starts[item] < STARTS {
            var place = claimed[item];
            if atomicLoad(&claims[place]) > 1u {
                place += equal_keys_before(item * WORKGROUP + thread, starts[item]);
            }
            put(into_spare[item], first + place, held_keys[item], held_values[item]);
        }
    }
    if thread == 0u {
        tile_rounds[tile] = atomicLoad(&most_rounds);
    }
    // Marks the rounds that have work. All who write a mark write the same.
    if thread < atomicLoad(&most_rounds) {
        firsts[MARKS + thread] = 1u;
    }
}
