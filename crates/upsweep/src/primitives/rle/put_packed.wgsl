// Writes elements of `width` bytes from `target_byte` on, and no more than `room` bytes.

var<private> width: u32;
var<private> target_byte: u32;
var<private> room: u32;

fn put_quad(index: u32, values: vec4<u32>, wanted: vec4<bool>) {
    let at = index * width;
    if all(wanted) && at + 4u * width <= room && width < 4u {
        if width == 1u {
            let bytes = (values & vec4(0xffu)) << vec4(0u, 8u, 16u, 24u);
            put_bytes(target_byte + at, bytes.x | bytes.y | bytes.z | bytes.w, 4u);
        } else {
            let words = (values.xz & vec2(0xffffu)) | (values.yw << vec2(16u));
            put_bytes(target_byte + at, words.x, 4u);
            put_bytes(target_byte + at + 4u, words.y, 4u);
        }
        return;
    }
    for (var word = 0u; word < QUAD; word++) { // unroll
        if wanted[word] {
            put_bytes(target_byte + at + word * width, values[word], min(width, room - at - word * width));
        }
    }
}

fn open_output(element_bytes: u32, start: u32, bytes: u32) {
    width = element_bytes;
    target_byte = params.output_at + start;
    room = bytes;
}
