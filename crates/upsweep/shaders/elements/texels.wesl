// The samples of a kernel that reads a texture. The caller's `transform` makes one of each texel.
//
// A texel's index counts along the rows. The size comes from the view, so any mip level will do.

import wrappers::transform_words;

// Whether the kernel reads this texture, in place of its binding `input`.
const FROM_TEXTURE: bool = constants::FROM_TEXTURE;

// It shares the bind group of the caller's own variables, at the last number that every device has.
@group(1) @binding(999) var upsweep_texture: texture_2d<f32>;

fn texel_count() -> u32 {
    let size = textureDimensions(upsweep_texture);
    return size.x * size.y;
}

fn texel_sample(index: u32) -> u32 {
    let width = textureDimensions(upsweep_texture).x;
    let place = vec2(index % width, index / width);
    let texel = bitcast<vec4<u32>>(textureLoad(upsweep_texture, place, 0));
    return transform_words(array(texel.x, texel.y, texel.z, texel.w), array(place.x, place.y))[0];
}
