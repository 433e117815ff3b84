// Decoding is a path with a step for each element written and a step for each run finished. Each
// thread finds how many of both lie before one tile of TILE steps, by bisection ("merge path").
fn main(group: u32) {
    let tile = group * WORKGROUP + thread;
    if tile > params.tiles {
        return;
    }
    let runs = given_length();
    var total = 0u;
    if runs > 0u {
        total = min(ends[runs - 1u], params.room);
    }
    let steps = min(tile * TILE, runs + total);

    var finished = 0u;
    var most = runs;
    while finished < most {
        let run = (finished + most) / 2u;
        if min(ends[run], total) + run < steps {
            finished = run + 1u;
        } else {
            most = run;
        }
    }
    cuts[2u * tile] = finished;
    cuts[2u * tile + 1u] = steps - finished;
}
