// Each workgroup finds the lowest and highest finite keys in its share of the samples, and widens
// the range in `table` to hold them.

var<private> own: vec2<u32>;
var<workgroup> found: array<atomic<u32>, 2>;

fn visit(key: u32, channel: u32) {
    if KIND != FLOAT || (key > SIGN - INFINITE && key < SIGN + INFINITE) {
        own = max(own, vec2(~key, key));
    }
}

fn main(group: u32) {
    if thread < 2u {
        atomicStore(&found[thread], 0u);
    }
    workgroupBarrier();
    visit_samples(group);
    atomicMax(&found[0], own.x);
    atomicMax(&found[1], own.y);
    workgroupBarrier();
    if thread < 2u {
        atomicMax(&table[INVERTED_LOW + thread], atomicLoad(&found[thread]));
    }
}
