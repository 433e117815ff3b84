// One workgroup reduces the results of all the others, and writes the answer.
fn main(group: u32) {
    var own = identity();
    for (var at = thread * 4u; at < params.result_count * 4u; at += WORKGROUP * 4u) {
        own = combine(own, Value(results[at], results[at + 1u], results[at + 2u], results[at + 3u]));
    }
    let total = scan_workgroup(own).total;
    if thread == 0u {
        write_answer(total);
    }
}
