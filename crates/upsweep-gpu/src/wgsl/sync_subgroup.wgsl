// A barrier among each aligned run of `width` threads, a power of two. All threads call it.
fn sync_lanes(width: u32) {
    if lanes >= width {
        subgroupBarrier();
    } else {
        workgroupBarrier();
    }
}
