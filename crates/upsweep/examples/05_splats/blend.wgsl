// Blends the splats of each tile from front to back, with a workgroup for a tile and a thread for a pixel.

@group(0) @binding(0) var<storage, read> footprints: array<Footprint>;
// Each pair of a splat and a tile is the footprint's index, and the tile's rank in its rectangle.
@group(0) @binding(1) var<storage, read> pairs: array<vec2u>;
@group(0) @binding(2) var<storage, read> pairs_by_tile: array<u32>;
@group(0) @binding(3) var<storage, read> tile_starts: array<u32>;
@group(0) @binding(4) var<storage, read_write> pixels: array<u32>;

const BATCH = 256u;

var<workgroup> batch: array<Footprint, BATCH>;
var<workgroup> range: vec2u;

@compute @workgroup_size(16, 16)
fn blend(
    @builtin(workgroup_id) tile: vec3u,
    @builtin(global_invocation_id) pixel: vec3u,
    @builtin(local_invocation_index) thread: u32,
) {
    if thread == 0u {
        let index = tile.y * camera.tiles.x + tile.x;
        range = vec2(tile_starts[index], tile_starts[index + 1u]);
    }
    let own = workgroupUniformLoad(&range);
    var colour = vec3(0.0);
    var transmittance = 1.0;
    for (var start = own.x; start < own.y; start += BATCH) {
        // Every pixel needs every splat, so each thread fetches one for all.
        batch[thread] = footprints[pairs[pairs_by_tile[min(start + thread, own.y - 1u)]].x];
        workgroupBarrier();
        for (var at = 0u; at < min(own.y - start, BATCH) && transmittance > 0.002; at++) {
            let offset = vec2f(pixel.xy) + 0.5 - batch[at].centre;
            let power = dot(batch[at].conic * vec3(0.5, 1.0, 0.5), offset.xxy * offset.xyy);
            let alpha = min(batch[at].colour_and_opacity.a * exp(-power), 0.99);
            colour += transmittance * alpha * batch[at].colour_and_opacity.rgb;
            transmittance *= 1.0 - alpha;
        }
        workgroupBarrier();
    }
    if all(pixel.xy < camera.size) {
        pixels[pixel.y * camera.size.x + pixel.x] = pack4x8unorm(vec4(colour, 1.0));
    }
}
