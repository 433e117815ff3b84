// Scans one value per thread, in thread order. All threads call it, and it is a barrier.
fn scan_workgroup(value: Value) -> Scanned {
    return scan_in_memory(value);
}
