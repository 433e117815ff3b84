// What the sort's snippet and the rasteriser's kernels share.

struct Splat {
    position: vec3f,
    opacity: f32,
    // The standard deviations along its own axes.
    scale: vec3f,
    // A unit quaternion, with the real part first.
    rotation: vec4f,
    colour: vec3f,
}

// It looks along +z, with +y down, as the cameras of splat files do.
struct Camera {
    position: vec3f,
    // In pixels.
    focal: f32,
    size: vec2u,
    // The tiles across and down.
    tiles: vec2u,
}

// A splat as it lies on the screen.
struct Footprint {
    colour_and_opacity: vec4f,
    // The inverse of its covariance: xx, xy and yy.
    conic: vec3f,
    // The tiles that it touches are a rectangle, which has this many columns and starts at this tile.
    columns: u32,
    centre: vec2f,
    first_tile: vec2u,
}

@group(1) @binding(0) var<uniform> camera: Camera;
