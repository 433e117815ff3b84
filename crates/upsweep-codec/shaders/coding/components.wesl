// Reads a frame's components back from its working samples, in the kernel's binding `working`. A kernel that does so
// need not be compiled for each layout.

import package::coding::colour::{is_decorrelated, recorrelated, uncentred};
import package::coding::geometry::{plane_start, tile_logs, unpack_four};
import upsweep_gpu::util::dispatch::params;
import kernel::working;

// Where a place of a plane is among that plane's working samples.
fn among_tiles(plane: u32, place: vec2<u32>) -> u32 {
    let logs = tile_logs(plane);
    let tile = place >> logs;
    let within = place - (tile << logs);
    return ((((tile.y * params.band.across + tile.x) << logs.y) + within.y) << logs.x) + within.x;
}

fn working_four(plane: u32, at: u32) -> vec4<i32> {
    return unpack_four(working[(plane_start(plane) + at) / 4u]);
}

// The four samples of a row that include the one `at` that place of its plane.
fn component_four(component: u32, at: u32, lossless: bool) -> vec4<i32> {
    var values = working_four(component, at);
    if is_decorrelated(component) {
        values = recorrelated(component, working_four(0u, at), working_four(1u, at), working_four(2u, at), lossless);
    }
    return uncentred(values, lossless);
}
