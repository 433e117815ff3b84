// How a frame is cut up, and where its working values lie. `geometry.rs` is its twin.
//
// A buffer of working values holds one plane after another, in pairs of 16 bits. Each tile's part of a
// plane is together: as samples in rows, or as blocks.

fn halved(plane: u32) -> vec2<u32> {
    return select(vec2(0u), vec2(params.halved & 1u, params.halved >> 1u), plane - 1u < 2u);
}

fn is_alpha(plane: u32) -> bool {
    return plane % 2u == 1u && plane + 1u == params.components;
}

// log2 of a tile's width and height in a plane. The width is also the side of its cells.
fn tile_logs(plane: u32) -> vec2<u32> {
    return TILE_LOG - halved(plane);
}

fn area_log(plane: u32) -> u32 {
    return tile_logs(plane).x + tile_logs(plane).y;
}

fn has_sizes() -> bool {
    return TILE_LOG > 4u;
}

fn plane_start(plane: u32) -> u32 {
    return select(params.luma_len + (plane - 1u) * params.chroma_len, 0u, plane == 0u);
}

fn plane_of(at: u32) -> u32 {
    return u32(at >= plane_start(1u)) + u32(at >= plane_start(2u)) + u32(at >= plane_start(3u) && params.components > 3u);
}

fn tile_start(plane: u32, tile: u32) -> u32 {
    return plane_start(plane) + (tile << area_log(plane));
}

// Planes are padded, so this may be past the last tile.
fn tile_of(plane: u32, at: u32) -> u32 {
    return (at - plane_start(plane)) >> area_log(plane);
}

// A packet's first tile, and how many it has.
fn tiles_of(packet: u32) -> vec2<u32> {
    let per_strip = STRIP_ROWS * params.across;
    let strip = packet / params.strip_packets;
    let first = strip * per_strip + packet % params.strip_packets * params.per_packet;
    return vec2(first, min(first + params.per_packet, min((strip + 1u) * per_strip, params.tiles)) - first);
}

fn packet_at(column: u32, row: u32) -> u32 {
    return row / STRIP_ROWS * params.strip_packets + (row % STRIP_ROWS * params.across + column) / params.per_packet;
}

// The column and row of a block of a cell.
fn block_place(block: u32) -> vec2<u32> {
    let both = vec2(block, block >> 1u);
    return (both & vec2(1u)) | ((both >> vec2(1u)) & vec2(2u));
}

// The block of a cell that has this sample.
fn block_at(place: vec2<u32>) -> u32 {
    let spread = ((place >> vec2(3u)) & vec2(1u)) | ((place >> vec2(2u)) & vec2(4u));
    return spread.x | (spread.y << 1u);
}

// The low `bits` of each, as signed numbers.
fn wrapped(values: vec4<i32>, bits: u32) -> vec4<i32> {
    return (values << vec4(32u - bits)) >> vec4(32u - bits);
}

fn pack_four(values: vec4<i32>) -> vec2<u32> {
    let bits = vec4<u32>(values);
    return (bits.xz & vec2(0xffffu)) | (bits.yw << vec2(16u));
}

fn unpack_four(pairs: vec2<u32>) -> vec4<i32> {
    return vec4<i32>(pairs.xxyy << vec4(16u, 0u, 16u, 0u)) >> vec4(16u);
}

fn unpack_one(pair: u32, at: u32) -> i32 {
    return i32(pair << (16u - at % 2u * 16u)) >> 16u;
}

// Where the states of a packet of so many tiles start, in halves.
fn states_start(tiles: u32) -> u32 {
    return CLASSES_START + (tiles + 3u) / 4u;
}
