// Each of the first threads writes one word of an indirect call's arguments.

const DISPATCH = 0u;
const VERTICES = 1u;

fn divide_up(n: u32, by: u32) -> u32 {
    return n / by + u32(n % by != 0u);
}

fn main(group: u32) {
    let n = min(count[params.count_at], params.capacity);
    var words = array(params.size, n, 0u, 0u, 0u);
    if params.form == DISPATCH {
        let groups = divide_up(n, params.size);
        let rows = max(divide_up(groups, MAX_GROUPS), 1u);
        words = array(divide_up(groups, rows), rows, 1u, 0u, 0u);
    } else if params.form == VERTICES {
        words = array(n, 1u, 0u, 0u, 0u);
    }
    if thread < params.words {
        args[params.args_at + thread] = words[thread];
    }
}
